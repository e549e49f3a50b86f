/* The records that the host and the kernels share. */
#ifndef ILU_RECORDS_H
#define ILU_RECORDS_H

/* Rows that one group solves. Tiles are numbered so that a forward sweep needs only lower numbers, and a backward
 * sweep only higher ones. */
typedef struct {
  int first, count;         /* positions */
  int depth;                /* steps within the tile */
  int first_need, end_need; /* its part of the list of tiles that it reads from, in either sweep */
  int gates[2];             /* for each sweep a row that is solved two tiles before this one, or -1 */
  int unused;
} ilu_tile;

/* Why the kernels of an iteration do nothing. */
enum { ILU_RUNNING, ILU_CHECK, ILU_BROKEN, ILU_CONVERGED };

/* What the host sees of a solver. Kernels that need only `stop` take it as an int. */
typedef struct {
  int stop;
  int column;            /* GMRES: basis vectors in this cycle */
  int64_t halves;        /* half iterations */
  uint64_t residuals[2]; /* the bits of |r| / |b| after an even and an odd number of halves */
} ilu_progress;

/* The steps between a solver's vector operations. */
enum { ILU_SCALE, ILU_START, ILU_ALPHA, ILU_HALF, ILU_OMEGA, ILU_WHOLE, ILU_ARNOLDI, ILU_COMBINE };

/* Places in a solver's array of scalars. */
enum { ILU_AT_SCALE, ILU_AT_RHS_NORM, ILU_AT_NORM, ILU_AT_RHO, ILU_AT_ALPHA, ILU_AT_OMEGA, ILU_AT_BETA, ILU_SCALARS };

/* GMRES keeps rows of restart + 1 numbers: these, and then the columns of the Hessenberg matrix. */
enum { ILU_WEIGHTS, ILU_COSINES, ILU_SINES, ILU_REDUCED_RHS, ILU_HESSENBERG };

#endif
