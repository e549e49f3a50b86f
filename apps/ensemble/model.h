/* A model, and where each of its initial values and parameters comes from. */
#ifndef ENSEMBLE_MODEL_H
#define ENSEMBLE_MODEL_H

#include "common/dealing.h"
#include "common/names.h"
#include "common/stepper.h"
#include "kernels/ensemble/layout.h"

typedef enum { SOURCE_UNSET, SOURCE_CONSTANT, SOURCE_NORMAL, SOURCE_UNIFORM, SOURCE_SWEEP, SOURCE_COLUMN } source_kind;

typedef struct {
  source_kind kind;
  double numbers[2]; /* the constant; the mean and deviation; or the ends */
  int64_t count;     /* a column's rows, or a sweep's values; 0 until settled for a sweep over all samples */
  int64_t stride;    /* how many samples share each value of a sweep */
  double *column;
  char *path; /* of the column's file */
} source;

typedef struct {
  const char *name;
  weft_module *module;
  name_list names; /* the states, and then the parameters */
  size_t states;
  source *sources; /* one for each name */
  double end;      /* the model's own end time, or NaN */
} model;

/* Compiles a built-in model or a file, and takes its defaults. `has_times` asks for states before the end. */
bool model_load(model *system, stepper *engine, const char *name, bool has_times);
void model_free(model *system);

/* Applies "NAME=SOURCE". */
bool model_assign(model *system, const char *assignment);

/* Checks that every input has a source, and that they agree on the number of samples. If that is 0, they decide it. */
bool model_settle(model *system, int64_t *samples);

/* Queues filling one row with an input's values, for this rank's segments from the sample `first` on. */
bool model_draw(const model *system, weft_stream *stream, size_t input, int64_t seed, int64_t first, weft_span row);

/* How many samples of other ranks follow each of this one's segments. */
static inline int64_t skipped_samples(void) { return (int64_t)SEGMENT * (rank_count() - 1); }

#endif
