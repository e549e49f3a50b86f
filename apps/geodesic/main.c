/* weft-geodesic: traces light around black holes. */
#include "commands.h"
#include "common/ranks.h"

int main(int argc, char **argv) {
  static const subcommand commands[] = {
      {"rays", "trace the rays of a CSV file: their fates, hits and paths", rays_command},
      {"image", "render the shadow, a thin disc or a glowing medium, as PNG or FITS", image_command},
      {"line", "compute a disc's relativistic line profile", line_command},
      {"table", "tabulate line profiles over spin and inclination, for XSPEC", table_command},
      {0}};
  if (benchmark_wanted(argc, argv)) return benchmark_main(run_cases, NULL, NULL, argc, argv);
  ranks_start(argc, argv);
  return run_subcommand("Traces light around black holes, in units of G = c = M = 1.",
                        "weft-geodesic image --spin 0.998 --inclination 80 --output hole.png\n"
                        "weft-geodesic --bench small",
                        commands, argc, argv);
}
