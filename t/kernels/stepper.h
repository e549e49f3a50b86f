/* What t/60-stepper.c and its kernel share. A job is a kind and a number n; each starts from x = 1,
 * and all but FORCED at rest. */
enum {
  SPRING,    /* x'' = -n^2 x */
  COUNTED,   /* the same, with an event that changes nothing where x falls below 0 */
  LEVELS,    /* x'' = -x, stopped where x falls below 1/2 or below n */
  BALL,      /* x'' = -2, bouncing back from 0 with n times its speed */
  DRIVEN,    /* x' = x^2 cos(t) / 2, so x = 2 / (2 - sin(t)) */
  FORCED,    /* its derivative, x'' = x^2 (x cos^2(t) - sin(t)) / 2, from x' = 1/2 */
  DAMPED,    /* x'' = -x - x' */
  SINGULAR,  /* x' = x^2, so x = 1 / (1 - t) */
  UNDEFINED, /* x' = sqrt(n - t) */
};
enum { END_CALLS, END_STATUS, END_STEPS, END_EVENTS, END_OUTPUTS, END_CROSSINGS, END_T, END_X, END_FIELDS };
enum { OUTPUTS = 38, MOST_STEPS = 5000 };
