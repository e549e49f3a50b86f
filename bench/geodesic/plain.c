/* The baseline for rays: Hamilton's equations in Boyer-Lindquist coordinates, for a spin of 0.9 seen at 75 degrees from
 * r = 1000. A job's inputs are alpha and beta, and its results r and g on the disc, or NaN. */
typedef double real;
enum { STATES = 4, INPUTS = 2 };
#include "../ensemble/plain.h"

#define SPIN 0.9
#define INCLINATION (75 * M_PI / 180)
#define ISCO 2.32088304176
#define STOP 1.45 /* just outside the horizon */

/* The states are r, theta, p_r and p_theta. */
DEVICE void derivative(real *rate, const real *y, real lambda) {
  const real r = y[0], sine = sin(y[1]), cosine = cos(y[1]), a = SPIN;
  const real delta = r * r - 2 * r + a * a, over_sigma = 1 / (r * r + a * a * cosine * cosine), over_sine = 1 / sine;
  const real radial = (r * r + a * a - a * lambda) / delta, polar = lambda * over_sine - a * sine;
  rate[0] = delta * y[2] * over_sigma;
  rate[1] = y[3] * over_sigma;
  rate[2] = (2 * r * radial - (r - 1) * (y[2] * y[2] + radial * radial)) * over_sigma;
  rate[3] = polar * cosine * (lambda * over_sine * over_sine + a) * over_sigma;
}

/* Tsitouras's interpolant of one state. */
DEVICE real between(const real *y, const real *z, real k[7][STATES], real h, int i, real x) {
  const real change = z[i] - y[i], first = h * k[0][i] - change, second = change - h * k[6][i] - first;
  const real bulge =
      h * (-1.0530884977290216 * k[0][i] + 0.1017 * k[1][i] + 2.490627285651253 * k[2][i] -
           16.548102889244902 * k[3][i] + 47.37952196281928 * k[4][i] - 34.87065786149661 * k[5][i] + 2.5 * k[6][i]);
  return y[i] + x * (change + (1 - x) * (first + x * (second + (1 - x) * bulge)));
}

/* The radius at which a step crosses the equator, by secants. */
DEVICE real crossing(const real *y, const real *z, real k[7][STATES], real h) {
  real last_x = 0, last = y[1] - M_PI_2, x = 1, value = z[1] - M_PI_2;
  for (int turn = 0; turn < 8 && fabs(value) > 1e-13 && value != last; turn++) {
    const real next = x - value * (x - last_x) / (value - last);
    last_x = x, last = value;
    x = next, value = between(y, z, k, h, 1, x) - M_PI_2;
  }
  return between(y, z, k, h, 0, x);
}

DEVICE void solve(real tolerance, const real *inputs, real *results) {
  const real a = SPIN, far = 1000, lambda = -inputs[0] * sin(INCLINATION), delta = far * far - 2 * far + a * a;
  const real radial = far * far + a * a - a * lambda, polar = -inputs[0] - a * sin(INCLINATION);
  const real inwards = -sqrt(radial * radial - delta * (polar * polar + inputs[1] * inputs[1])) / delta;
  real y[STATES] = {far, INCLINATION, inwards, -inputs[1]}, z[STATES], k[7][STATES], h = 10;
  derivative(k[0], y, lambda);
  results[0] = results[1] = NAN;
  for (int tries = 0; y[0] > STOP && y[0] <= far && tries < 20000; tries++) {
    const real step = h, error = attempt(y, k, z, step, tolerance, lambda);
    h = step * growth(error);
    if (!(error <= 1)) continue;
    const real r = (y[1] - M_PI_2) * (z[1] - M_PI_2) < 0 ? crossing(y, z, k, step) : 0;
    if (r >= ISCO && r <= 50) {
      const real root = r * sqrt(r);
      results[0] = r;
      results[1] = sqrt(root * (root - 3 * sqrt(r) + 2 * a)) / (root + a - lambda);
      return;
    }
    EACH(i) y[i] = z[i], k[0][i] = k[6][i];
  }
}
