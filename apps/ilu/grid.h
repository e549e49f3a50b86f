/* Generated systems, of any size. */
#ifndef ILU_GRID_H
#define ILU_GRID_H

#include "matrix.h"

/* This rank's rows of convection and diffusion of `block` coupled unknowns on a 7-point grid, with uneven coefficients.
 * The same sizes give the same matrix everywhere. It complains if it fails; free the matrix then too. */
bool grid_generate(block_matrix *a, const int64_t cells[3], int32_t block);

#endif
