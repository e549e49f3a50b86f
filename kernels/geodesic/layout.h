/* The buffers that weft-geodesic's host code and its kernels share. */
#ifndef GEODESIC_LAYOUT_H
#define GEODESIC_LAYOUT_H

/* Where rays start: each as a table says, at the pixels of an image, or along a spiral that covers the disc. */
#define SCREEN_LIST 0
#define SCREEN_GRID 1
#define SCREEN_SPIRAL 2

/* An image's rays run down the columns of bands this high, so that those of a group are near neighbours.
 * Ranks take turns at the bands, and at runs of the spiral. */
enum { BAND_ROWS = 8, SPIRAL_RUN = 1024 };

typedef struct {
  int first;         /* the launch's first row of the image, or its first ray of the spiral */
  int stride;        /* 1 to take every band or run from there on, 2 for every second, and so on */
  int width, height; /* of the whole image */
  unsigned turn;     /* the spiral's angle from ray to ray, in 2^-32 of a circle */
} screen;

/* What the survey finds out about a black hole. */
enum {
  HOLE_STOP,    /* the radius where a falling ray is given up, just outside the horizon's innermost point */
  HOLE_CATCH,   /* it is also given up where g_theta_theta / (r^2 g_rr) falls to this */
  HOLE_HORIZON, /* the horizon's greatest radius; 0 if there is none */
  HOLE_ISCO,    /* 0 if there is none */
  HOLE_ISCO_ENERGY,
  HOLE_ISCO_MOMENTUM,
  HOLE_LAST_ORBIT,    /* without an ISCO, the least radius at which a circular orbit was found */
  HOLE_HAS_SIGNATURE, /* 1 if far away it is -+++ */
  HOLE_FIELDS
};

/* A black hole, its disc and its observer. A radius r is stored as w = 1 / r. A list has a scene for each ray. */
enum {
  SCENE_SPIN,
  SCENE_STOP_W,
  SCENE_CATCH,
  SCENE_INNER_W,
  SCENE_OUTER_W, /* infinite without a disc */
  SCENE_ISCO_W,
  SCENE_ISCO_ENERGY,
  SCENE_ISCO_MOMENTUM,
  SCENE_SINE, /* of the inclination; this and the rest matter only at a ray's start */
  SCENE_COSINE,
  SCENE_ALPHA, /* the ray, or the screen's centre */
  SCENE_BETA,
  SCENE_FIELDS
};

/* What all rays of a launch have in common. */
enum {
  SETUP_OBSERVER_W,
  SETUP_TOLERANCE,
  SETUP_MAX_STEP,
  SETUP_SPACING,     /* half a pixel, or the spiral's growth in asinh(radius) from ray to ray */
  SETUP_DIRECT_ONLY, /* 1 to drop a ray that misses the disc when it first meets the equator */
  SETUP_LENGTH,      /* GM / c^2 in cm */
  SETUP_FREQUENCY,   /* Hz */
  SETUP_METRIC       /* the metric's parameters follow */
};

/* The rows of the results. */
enum { HIT_RADIUS, HIT_REDSHIFT, HIT_INTENSITY, HIT_TIME, HIT_THETA, HIT_PHI, HIT_LENGTH, HIT_ROWS };
enum { PATH_TIME, PATH_RADIUS, PATH_THETA, PATH_PHI, PATH_FIELDS };

/* A ray's result is fate + FATE_CODES * steps. The fates from FATE_NO_RAY on are failures; that of a failed stepper is
 * FATE_STEPPER plus its status. */
enum { FATE_DISC, FATE_HORIZON, FATE_ESCAPE, FATE_NO_RAY, FATE_STEPPER = 2, FATE_CODES = 8 };

/* A line profile's bins are summed in windows of this many. */
enum { BIN_WINDOW = 1024 };

#endif
