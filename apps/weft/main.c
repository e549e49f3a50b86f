/* weft: tries kernels from the command line, with no host program. */
#include <signal.h>

#include "bench/basics.h"
#include "commands.h"
#include "common/options.h"

int main(int argc, char **argv) {
  static const subcommand commands[] = {
      {"devices", "list this machine's devices, and why a backend has none", devices_command},
      {"run", "run a kernel, with NumPy's .npy files in and out", run_command},
      {"compare", "run it on every device: do the outputs agree, and how fast is each?", compare_command},
      {"compile", "show its registers and spills on a GPU, or its SIMD on the CPU", compile_command},
      {"check", "look for bad indices, races and unportable code, with no GPU", check_command},
      {"bench", "compare the devices on a standard set of kernels and the applications", bench_command},
      {0}};
  /* If whatever started this program ignores that signal, a child's status would be lost. */
  signal(SIGCHLD, SIG_DFL);
  if (benchmark_wanted(argc, argv)) return benchmark_main(run_basics, NULL, NULL, argc, argv);
  return run_subcommand("Runs kernels on CUDA, HIP, OpenCL and the CPU's threads.",
                        "weft compare saxpy.weft saxpy --range 1e6 a=2 x=random:1e6 y=ones:1e6", commands, argc, argv);
}
