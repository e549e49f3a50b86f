/* The commands of weft-geodesic. Each is a whole main(). */
#ifndef GEODESIC_COMMANDS_H
#define GEODESIC_COMMANDS_H

#include "common/benchmark.h"

int rays_command(int argc, char **argv);
int image_command(int argc, char **argv);
int line_command(int argc, char **argv);
int table_command(int argc, char **argv);

/* The cases of --bench. */
bool run_cases(benchmark *bench);

#endif
