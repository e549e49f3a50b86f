/* Loads a model, and reads and draws its inputs. */
#include "model.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/numbers.h"
#include "common/table.h"

extern const weft_file ensemble_kernels[];

enum { DEFAULT_SAMPLES = 10000 };
static const double MOST_SAMPLES = 1e15;

static const char *after(const char *text, const char *prefix) {
  return strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

static bool read_column(source *from, const char *column) {
  table *file = table_read(from->path, (const char *[]){column, NULL});
  from->count = file ? (int64_t)table_rows(file) : 0;
  const bool read =
      file && (from->count || complain("%s has no rows", from->path)) && (from->column = table_numbers(file, column));
  table_free(file);
  return read;
}

/* "FILE" or "FILE:COLUMN". A file's own name may hold a colon. Rank 0 reads it, as only that has standard input. */
static bool take_column(source *from, const char *text, const char *input) {
  char *path = from->path = format_text("%s", text);
  if (!path) return false;
  char *colon = access(path, F_OK) == 0 ? NULL : strrchr(path, ':');
  if (colon) *colon = 0;
  from->kind = SOURCE_COLUMN;
  if (rank_is_first() && !read_column(from, colon ? colon + 1 : input)) return false;
  ranks_broadcast(&from->count, sizeof from->count);
  if (!rank_is_first() && !(from->column = allocate(from->count, sizeof *from->column))) return false;
  ranks_broadcast(from->column, from->count * sizeof *from->column);
  return true;
}

static bool parse_source(source *from, const char *assignment, const char *input) {
  const char *text = strchr(assignment, '=') + 1, *rest;
  double numbers[3] = {0};
  if ((rest = after(text, "csv:"))) return take_column(from, rest, input);
  if ((rest = after(text, "normal:"))) {
    from->kind = SOURCE_NORMAL;
    if (parse_reals(rest, ':', numbers, 2) != 2 || numbers[1] < 0)
      return complain("%s: expected normal:MEAN:DEVIATION, with numbers, and a deviation that is not negative",
                      assignment);
  } else if ((rest = after(text, "uniform:"))) {
    from->kind = SOURCE_UNIFORM;
    if (parse_reals(rest, ':', numbers, 2) != 2 || numbers[0] > numbers[1])
      return complain("%s: expected uniform:LOW:HIGH, with rising numbers", assignment);
  } else if ((rest = after(text, "sweep:"))) {
    from->kind = SOURCE_SWEEP;
    const int count = parse_reals(rest, ':', numbers, 3);
    if (count < 2 || (count == 3 && (numbers[2] < 1 || numbers[2] > MOST_SAMPLES || numbers[2] != floor(numbers[2]))))
      return complain("%s: expected sweep:FIRST:LAST or sweep:FIRST:LAST:COUNT, with numbers, and a whole count",
                      assignment);
    from->count = (int64_t)numbers[2];
  } else {
    from->kind = SOURCE_CONSTANT;
    if (!parse_real(text, numbers))
      return complain("%s: '%s' is not a number, nor normal:MEAN:DEVIATION, uniform:LOW:HIGH, sweep:FIRST:LAST[:COUNT] "
                      "or csv:FILE[:COLUMN]",
                      assignment, text);
  }
  memcpy(from->numbers, numbers, sizeof from->numbers);
  return true;
}

static void clear_source(source *from) {
  free(from->column);
  free(from->path);
  *from = (source){0};
}

bool model_assign(model *system, const char *assignment) {
  const int input = find_assigned(&system->names, assignment, system->name);
  if (input < 0) return false;
  source *from = &system->sources[input];
  clear_source(from);
  return parse_source(from, assignment, system->names.items[input]);
}

static bool take_defaults(model *system, weft_stream *stream) {
  char *text = read_kernel_text(stream, system->module, "list_defaults");
  bool taken = text;
  for (char *rest = text; taken && rest;) {
    const char *word = strsep(&rest, " \t\n"), *end = after(word, "t_end=");
    if (end)
      taken = parse_real(end, &system->end) || complain("%s: '%s' is not a number", word, end);
    else if (*word)
      taken = model_assign(system, word);
    if (!taken) notify("that is in the DEFAULTS of %s", system->name);
  }
  free(text);
  return taken;
}

static bool settle_method(const model *system, stepper *engine) {
  char *order = read_kernel_text(engine->stream, system->module, "list_order");
  const bool settled = order && stepper_settle_method(engine, *order == '2', "a model that defines SECOND_ORDER");
  free(order);
  return settled;
}

bool model_load(model *system, stepper *engine, const char *name, bool has_times) {
  *system = (model){.name = name, .end = NAN};
  weft_file file = {.name = "chosen-model", .path = name};
  if (strcmp(name, "pendulum") == 0) file.text = "#include \"models/pendulum.weft\"";
  if (strcmp(name, "lorenz") == 0) file.text = "#include \"models/lorenz.weft\"";
  if (!file.text && access(name, F_OK) != 0) return complain("the model %s is no file, nor pendulum or lorenz", name);
  system->module = stepper_module(engine, ensemble_kernels, (weft_file[]){file, {0}}, "solve.weft",
                                  has_times ? "-DODE_OUTPUTS=1" : "-DODE_OUTPUTS=0");
  if (!system->module || !read_names(engine->stream, system->module, "list_states", &system->names)) return false;
  system->states = system->names.count;
  return read_names(engine->stream, system->module, "list_parameters", &system->names) &&
         (system->sources = allocate(system->names.count, sizeof *system->sources)) &&
         take_defaults(system, engine->stream) && settle_method(system, engine);
}

void model_free(model *system) {
  for (size_t i = 0; system->sources && i < system->names.count; i++) clear_source(&system->sources[i]);
  free(system->sources);
  free_names(&system->names);
}

bool model_settle(model *system, int64_t *samples) {
  int64_t grid = 1, rows = 0;
  bool varies = false, has_grid = false;
  const char *first_column = NULL;
  for (size_t i = 0; i < system->names.count; i++) {
    source *from = &system->sources[i];
    const char *name = system->names.items[i];
    if (from->kind == SOURCE_UNSET) return complain("%s gives %s no default; add %s=VALUE", system->name, name, name);
    varies |= from->kind != SOURCE_CONSTANT;
    from->stride = from->count ? grid : 1;
    if (from->kind == SOURCE_SWEEP && from->count) {
      if ((double)grid * from->count > MOST_SAMPLES)
        return complain("the sweeps make more than %g samples", MOST_SAMPLES);
      grid *= from->count;
      has_grid = true;
    }
    if (from->kind != SOURCE_COLUMN) continue;
    if (rows && from->count != rows)
      return complain("the column for %s has %ld rows, but that for %s has %ld", name, (long)from->count, first_column,
                      (long)rows);
    rows = from->count;
    first_column = name;
  }
  if (!*samples) *samples = rows ? rows : has_grid ? grid : varies ? DEFAULT_SAMPLES : 1;
  for (size_t i = 0; i < system->names.count; i++)
    if (system->sources[i].kind == SOURCE_SWEEP && !system->sources[i].count) system->sources[i].count = *samples;
  if (rows && *samples > rows)
    return complain("--samples is %ld, but the column for %s has only %ld rows", (long)*samples, first_column,
                    (long)rows);
  return *samples % grid == 0 ||
         complain("%ld samples would cover the sweeps' grid of %ld points unevenly; use a multiple", (long)*samples,
                  (long)grid);
}

static bool write_column(weft_stream *stream, weft_span row, const double *column) {
  const size_t run = skipped_samples() ? SEGMENT : row.count;
  for (size_t at = 0; at < row.count; at += run) {
    const weft_span piece = weft_slice(row.buffer, row.offset + at, row.count - at < run ? row.count - at : run);
    if (!write_reals(stream, piece, column + at * rank_count())) return false;
  }
  return true;
}

bool model_draw(const model *system, weft_stream *stream, size_t input, int64_t seed, int64_t first, weft_span row) {
  const source *from = &system->sources[input];
  const weft_extent range = weft_range(row.count);
  weft_status status;
  if (from->kind == SOURCE_COLUMN) return !row.count || write_column(stream, row, from->column + first);
  if (from->kind == SOURCE_CONSTANT)
    status = weft_fill(stream, row, from->numbers[0]);
  else if (from->kind == SOURCE_SWEEP)
    status = weft_launch(stream, weft_module_kernel(system->module, "sweep"), range, row, first, skipped_samples(),
                         from->numbers[0], from->numbers[1], from->count, from->stride);
  else
    status = weft_launch(
        stream, weft_module_kernel(system->module, from->kind == SOURCE_NORMAL ? "draw_normal" : "draw_uniform"), range,
        row, first, skipped_samples(), from->numbers[0], from->numbers[1], seed, input);
  return status == WEFT_OK || complain("%s: %s", system->names.items[input], weft_error());
}
