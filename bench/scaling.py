"""A model, not a measurement, of how the applications scale to 1,024 GPUs. It prints the table in docs/clusters.md.

Each of N GPUs keeps the load that was measured on one. With the symbols of Load and Network, a step then takes

    seconds + max(0, exchanges latency + halo_bytes / bandwidth - hidden seconds)
            + sums hop log2(N) + (N - 1) gathered_bytes / bandwidth
"""

import argparse
import math
from dataclasses import dataclass


@dataclass
class Load:
    """One step of one rank that has neighbours on both sides."""

    name: str
    seconds: float  # measured on one H100, with no other ranks
    halo_bytes: float = 0  # sent to all neighbours, in all of the step's exchanges
    exchanges: float = 0  # one after another
    hidden: float = 0  # the part of `seconds` during which halos can travel
    sums: float = 0  # over all ranks
    gathered_bytes: float = 0  # sent to rank 0


@dataclass
class Network:
    """These are assumed."""

    latency: float  # seconds for an exchange, with its copies from and to the device
    hop: float  # seconds for each level of a sum's tree
    bandwidth: float  # bytes a second, for each rank


# Each application's section of docs/clusters.md says how its rows were measured.
LOADS: list[Load] = [
    # weft-geodesic and weft-ensemble
    Load("weft-ensemble, 1.4 million pendulums", 22.8e-3, sums=2, gathered_bytes=347 * 64),
    Load("weft-geodesic, a line of 1 million rays", 0.60e-3, sums=3),
    Load("weft-geodesic, 512^2 pixels of a medium", 11.0e-3, sums=4, gathered_bytes=512 * 512 * 32),
    #
    # weft-spin
    Load("weft-spin, 2 million atoms of a bar", 102e-6, halo_bytes=960e3, exchanges=2, hidden=0.98),
    Load(
        "weft-spin, 100 million atoms of a cube", 5.2e-3, halo_bytes=2 * 24 * 4 * 3719 * 116, exchanges=2, hidden=0.96
    ),
    #
    # weft-mpm
    Load("weft-mpm, 2 million particles of a layer", 11.8e-3 / 18, halo_bytes=80 * 16 * 67**2, exchanges=2, sums=1),
    #
    # weft-ilu
    Load("weft-ilu, BiCGSTAB on 100^3 cells of 3x3", 1.58e-3, halo_bytes=2 * 480e3, exchanges=2 + 4, sums=4),
]
COUNTS = [2, 8, 64, 1024]


def step_seconds(load: Load, network: Network, gpus: int) -> float:
    halo = load.exchanges * network.latency + load.halo_bytes / network.bandwidth
    return (
        load.seconds
        + max(0, halo - load.hidden * load.seconds)
        + load.sums * network.hop * math.log2(gpus)
        + (gpus - 1) * load.gathered_bytes / network.bandwidth
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--latency", type=float, default=25, help="of an exchange, in microseconds")
    parser.add_argument("--hop", type=float, default=2, help="of each level of a sum, in microseconds")
    parser.add_argument("--bandwidth", type=float, default=20, help="of each rank, in GB/s")
    options = parser.parse_args()
    network = Network(1e-6 * options.latency, 1e-6 * options.hop, 1e9 * options.bandwidth)
    print("| Load on each GPU | Step, ms | Halo, kB | To rank 0, kB |", " | ".join(f"{n:,} GPUs" for n in COUNTS), "|")
    print("|---" * (4 + len(COUNTS)) + "|")
    for load in LOADS:
        given = [
            f"{float(f'{x:.3g}'):,g}" for x in (1e3 * load.seconds, load.halo_bytes / 1e3, load.gathered_bytes / 1e3)
        ]
        shares = [f"{load.seconds / step_seconds(load, network, gpus):.0%}" for gpus in COUNTS]
        print("|", " | ".join([load.name, *given, *shares]), "|")


if __name__ == "__main__":
    main()
