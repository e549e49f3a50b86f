/* Two ensembles and one adaptive step of Tsitouras's 5(4) pair, for both the kernel and the scalar loop in C.
 * With KERR they are photons around a black hole, in Hamiltonian form; otherwise pendulums. */
#if KERR
enum { STATES = 4 }; /* r, theta and their momenta */
#define TOLERANCE 1e-8
#define END_TIME 1e5
#define SPIN 0.9

FUNCTION void slope(double *d, const double *y, double momentum) {
  const double r = y[0], s = sin(y[1]), c = cos(y[1]), delta = r * r - 2 * r + SPIN * SPIN;
  const double by_delta = 1 / delta, by_sigma = 1 / (r * r + SPIN * SPIN * c * c), by_s = 1 / s;
  const double p = (r * r + SPIN * SPIN - SPIN * momentum) * by_delta;
  d[0] = delta * y[2] * by_sigma;
  d[1] = y[3] * by_sigma;
  d[2] = (2 * r * p - (r - 1) * (y[2] * y[2] + p * p)) * by_sigma;
  d[3] = (momentum * by_s - SPIN * s) * c * (momentum * by_s * by_s + SPIN) * by_sigma;
}

/* Returns the trajectory's parameter. */
FUNCTION double start(double *y, int job) {
  const double alpha = (job % 128 + 0.5) / 128 * 30 - 15, beta = (job / 128 % 128 + 0.5) / 128 * 30 - 15;
  const double r = 1000, momentum = -alpha * sin(1.3), delta = r * r - 2 * r + SPIN * SPIN;
  const double p = r * r + SPIN * SPIN - SPIN * momentum, q = alpha + SPIN * sin(1.3);
  y[0] = r;
  y[1] = 1.3;
  y[2] = -sqrt(p * p - delta * (q * q + beta * beta)) / delta;
  y[3] = -beta;
  return momentum;
}
#define HAS_ENDED(y, t) ((y[0] < 1.45) | (y[0] > 1001))
#define OUTCOME(y) (y[0] > 1000)
#else
enum { STATES = 2 };
#define TOLERANCE 1e-6
#define END_TIME 100.0

FUNCTION void slope(double *d, const double *y, double gravity) {
  d[0] = y[1];
  d[1] = -gravity * sin(y[0]);
}

FUNCTION double start(double *y, int job) {
  y[0] = 0;
  y[1] = M_PI / 3 + 0.04 * (job * 7919 % 1000 - 500) / 500;
  return 9.79 + 0.2 * (job % 997 - 498) / 498;
}
#define HAS_ENDED(y, t) (t >= END_TIME)
#define OUTCOME(y) y[1]
#endif

#define EACH_STATE UNROLL for (int d = 0; d < STATES; d++)

/* The last row is the weights of the error. */
CONSTANT double tableau[7][7] = {
    {0.161},
    {-0.008480655492356989, 0.335480655492357},
    {2.8971530571054935, -6.359448489975075, 4.3622954328695815},
    {5.325864828439257, -11.748883564062828, 7.4955393428898365, -0.09249506636175525},
    {5.86145544294642, -12.92096931784711, 8.159367898576159, -0.071584973281401, -0.028269050394068383},
    {0.09646076681806523, 0.01, 0.4798896504144996, 1.379008574103742, -3.290069515436081, 2.324710524099774},
    {-0.00178001105222577714, -0.0008164344596567469, 0.007880878010261995, -0.1447110071732629, 0.5823571654525552,
     -0.45808210592918697, 0.015151515151515152}};

/* `first` is the slope at y, before and after. */
FUNCTION void attempt(double *y, double *first, double *t, double *dt, double parameter) {
  const double h = *dt < END_TIME - *t ? *dt : END_TIME - *t;
  double k[7][STATES], z[STATES], error = 0;
  EACH_STATE k[0][d] = first[d];
  UNROLL for (int stage = 0; stage < 7; stage++) {
    EACH_STATE {
      double sum = tableau[stage][0] * k[0][d];
      UNROLL for (int j = 1; j < 7; j++) if (j <= stage) sum += tableau[stage][j] * k[j][d];
      const double scaled = h * sum / (TOLERANCE + TOLERANCE * fabs(stage < 6 ? 0 : z[d]));
      if (stage < 6) z[d] = y[d] + h * sum;
      if (stage == 6) error += scaled * scaled;
    }
    if (stage < 6) slope(k[stage + 1], z, parameter);
  }
  const int accepted = error <= STATES;
  const float growth = 0.9F * powf((float)(error / STATES) + 1e-20F, -0.1F);
  *dt = h * (growth < 0.2F ? 0.2F : growth > 5 ? 5 : growth);
  *t = accepted ? *t + h : *t;
  EACH_STATE {
    const double old_y = y[d], new_y = z[d], old_slope = k[0][d], new_slope = k[6][d];
    y[d] = accepted ? new_y : old_y;
    first[d] = accepted ? new_slope : old_slope;
  }
}
