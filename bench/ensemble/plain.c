/* The baseline for pendulums to t = 100. A job's inputs are theta, omega, g and the length. */
#ifdef SINGLE
typedef float real;
#else
typedef double real;
#endif
enum { STATES = 2, INPUTS = 4 };
#include "plain.h"

DEVICE void derivative(real *rate, const real *y, real parameter) {
  rate[0] = y[1];
  rate[1] = -parameter * sin(y[0]);
}

DEVICE void solve(real tolerance, const real *inputs, real *results) {
  const real stiffness = inputs[2] / inputs[3], end = 100;
  real y[STATES] = {inputs[0], inputs[1]}, z[STATES], k[7][STATES], t = 0, h = R(0.01);
  derivative(k[0], y, stiffness);
  for (int tries = 0; t < end && tries < 100000; tries++) {
    /* A step that the time can hold exactly, or in f32 its rounding would outweigh the solver's error. */
    const real next = fmin(t + h, end), step = next - t, error = attempt(y, k, z, step, tolerance, stiffness);
    h = step * growth(error);
    if (error > 1) continue;
    t = next;
    EACH(i) y[i] = z[i], k[0][i] = k[6][i];
  }
  EACH(i) results[i] = y[i];
}
