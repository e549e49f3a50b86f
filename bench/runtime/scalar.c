/* The ensembles as a plain loop in C. It is compiled twice, with KERR as 0 and as 1. */
#include <math.h>

#define FUNCTION static inline
#define CONSTANT static const
#define UNROLL _Pragma("GCC unroll 8")
#include "trajectory.h"

#if KERR
#define solve solve_rays
#else
#define solve solve_pendulums
#endif

void solve(int jobs, double *out) {
  for (int job = 0; job < jobs; job++) {
    double y[STATES], first[STATES], t = 0, dt = 0.01;
    const double parameter = start(y, job);
    slope(first, y, parameter);
    do attempt(y, first, &t, &dt, parameter);
    while (!HAS_ENDED(y, t));
    out[job] = OUTCOME(y);
  }
}
