#!/bin/bash
# Runs any of Weft's applications with one rank for each GPU:
#   sbatch --nodes 8 job.slurm weft-mpm landslide.ini --output run.vtkhdf
# Set the three counts below to suit a node, and add your site's account and partition.
#SBATCH --job-name=weft
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --time=01:00:00
# Two minutes before the limit the ranks get SIGTERM, so that a run with checkpoints can write its last.
#SBATCH --signal=TERM@120
set -eu

# Some versions of srun do not inherit --cpus-per-task. `srun --mpi=list` shows what a site has in place of pmix.
srun --mpi="${SLURM_MPI_TYPE:-pmix}" --cpus-per-task="$SLURM_CPUS_PER_TASK" --kill-on-bad-exit=1 "$@"
