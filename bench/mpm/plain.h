/* The file in which `steps` hands a flow to `plain`: one header, then the particles in their sorted order. The grid
 * starts at 0, with a fixed floor and rollers elsewhere. */
#ifndef BENCH_PLAIN_H
#define BENCH_PLAIN_H

enum { PLAIN_VERSION = 1 };

typedef struct {
  double version, count, cells[3];
  double spacing, step, gravity;
  double bulk, shear, slope; /* a Drucker-Prager material with no cohesion or dilation */
} plain_header;

typedef struct {
  double position[3], velocity[3], mass, volume, stress[6];
} plain_particle;

#endif
