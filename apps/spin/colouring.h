/* Colours for Monte Carlo, such that no bond joins two sites of one colour. */
#ifndef SPIN_COLOURING_H
#define SPIN_COLOURING_H

#include "model.h"

/* A colour for each site of this rank's window, from 0. The caller frees the array. A site's colour and their count do
 * not depend on the number of ranks. */
int *colour_sites(const model *system, int *count);

#endif
