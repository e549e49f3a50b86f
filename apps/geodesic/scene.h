/* The black hole, its disc and its observer: from the command line to the numbers that the kernels read. */
#ifndef GEODESIC_SCENE_H
#define GEODESIC_SCENE_H

#include "common/names.h"
#include "common/stepper.h"
#include "kernels/geodesic/layout.h"

extern const weft_file geodesic_kernels[];

typedef struct {
  bool present, given;
  double inner; /* 0 for the ISCO */
  double outer;
} disc_extent;

typedef struct {
  const char *metric; /* a built-in name or a file */
  text_list settings; /* NAME=VALUE, for the metric's parameters */
  bool general;       /* no fast path, even for Kerr */
  bool has_medium;
  disc_extent disc;
  double distance;
  stepper engine;
  option_spec options[7];

  weft_file file; /* the entry that the kernels include as the metric */
  bool separable;
  name_list names;
  double *values; /* of the parameters */
  weft_kernel *survey;
} world;

/* One way to look at one black hole of the world. */
typedef struct {
  double spin, inclination; /* degrees */
  double hole[HOLE_FIELDS]; /* set by world_survey */
} viewpoint;

/* Clears a world, and gives the options that all commands share. */
const option_spec *world_options(world *place);

/* Opens the device, compiles the metric, and reads its parameters. */
bool world_open(world *place, const command_line *line);
void world_close(world *place);

static inline bool world_is_fast(const world *place) { return place->separable && !place->general; }

/* Finds the horizon and the ISCO of each viewpoint. */
bool world_survey(const world *place, viewpoint *views, size_t count);

/* Why no rays can be traced from a surveyed viewpoint, or NULL if they can. The text lasts until the next call. */
const char *view_problem(const world *place, const viewpoint *view);

/* Surveys one viewpoint, and reports its problem. */
bool view_prepare(const world *place, viewpoint *view);

double disc_inner_radius(const world *place, const viewpoint *view);

/* Fills SCENE_FIELDS numbers. */
void scene_fill(const world *place, const viewpoint *view, double alpha, double beta, double *scene);

/* The settings as a new JSON object. `view` may be NULL. */
json_t *world_json(const world *place, const viewpoint *view);

/* --spin and --inclination, for a table of options. A spin of NaN is one that the command has yet to choose. */
#define VIEW_OPTIONS(view)                                                                                             \
  {"spin", "A", "a / M; a negative one opposes the disc (default 0.9)", .real = &(view)->spin, .min = -1, .max = 1}, { \
    "inclination", "DEGREES", "the observer's angle from the axis", .real = &(view)->inclination, .min = 0, .max = 180 \
  }

#endif
