/* A PNG of the particles on their ground: from the side in 2-D, and from above and to the side in 3-D. */
#ifndef MPM_PICTURE_H
#define MPM_PICTURE_H

#include "particles.h"

enum { SHOW_DISPLACEMENT, SHOW_SPEED, SHOW_PRESSURE, SHOW_PLASTIC_STRAIN, SHOW_MATERIAL };
extern const char *const picture_quantities[];

/* Sets `range` to the values at the ends of the colour bar. */
bool picture_write(const char *path, const particle_set *set, int quantity, double range[2]);

#endif
