/* Tries combinations of defines, and remembers the fastest right one in the cache. */
#include <math.h>

#include "core.h"

enum { MOST_COMBINATIONS = 4096, MOST_RUNS = 20 };
static const double ENOUGH_SECONDS = 0.1;

size_t weft_sweep(const char *sweep, size_t index, char *options, size_t size) {
  size_t count = 1, length = 0;
  if (size) *options = 0;
  for (const char *word = sweep ? sweep : ""; *(word += strspn(word, " \t\n"));) {
    const size_t whole = strcspn(word, " \t\n"), name = strcspn(word, "= \t\n");
    const char *value = word + name + 1, *end = word + whole;
    size_t values = 1;
    for (const char *c = value; c < end; c++) values += *c == ',';
    if (!name || value >= end || *value == ',' || end[-1] == ',' || memmem(word, whole, ",,", 2)) {
      weft_fail(WEFT_INVALID, "a sweep has words such as TILE=8,16,32, and not \"%.*s\"", (int)whole, word);
      return 0;
    }
    for (size_t skip = index / count % values; skip; skip--) value = strchr(value, ',') + 1;
    if (size)
      length += (size_t)snprintf(options + length, size - length, "%s-D%.*s=%.*s", length ? " " : "", (int)name, word,
                                 (int)strcspn(value, ", \t\n"), value);
    if ((count *= values) > MOST_COMBINATIONS || (size && length >= size)) {
      weft_fail(WEFT_INVALID, "the sweep is too long, or has more than %d combinations", MOST_COMBINATIONS);
      return 0;
    }
    word = end;
  }
  return count;
}

static weft_module *load(weft_device *device, const weft_tuning *job, const char *defines) {
  char *options = weft_format("%s %s", job->options ? job->options : "", defines);
  weft_module *module = !options     ? NULL
                        : job->files ? weft_module_from_files(device, job->files, job->name, options)
                                     : weft_module_load(device, job->name, options);
  free(options);
  return module;
}

/* The least time of a few runs, after one that is checked. */
static weft_status measure(weft_stream *stream, const weft_tuning *job, weft_module *module, weft_event *const marks[2],
                           double *least) {
  job->run(stream, module, job->context);
  WEFT_TRY(weft_stream_wait(stream));
  if (job->check && !job->check(stream, job->context)) return weft_fail(WEFT_INVALID, "its result is wrong");
  double spent = 0, seconds;
  for (int run = 0; run < MOST_RUNS && (run < 2 || spent < ENOUGH_SECONDS); run++) {
    weft_event_record(marks[0], stream);
    job->run(stream, module, job->context);
    weft_event_record(marks[1], stream);
    WEFT_TRY(weft_stream_wait(stream));
    WEFT_TRY(weft_event_elapsed(marks[0], marks[1], &seconds));
    *least = fmin(*least, seconds);
    spent += seconds;
  }
  return WEFT_OK;
}

/* A combination that does not compile, fails or is wrong is passed over. */
static weft_status search(weft_stream *stream, const weft_tuning *job, size_t count, size_t *winner) {
  weft_device *device = stream->object.device;
  weft_event *const marks[] = {weft_event_create(device), weft_event_create(device)};
  weft_failure before = {0};
  weft_failure_keep(&before);
  double best = INFINITY;
  char defines[WEFT_SWEEP_BYTES];
  for (size_t i = 0; i < count && weft_sweep(job->sweep, i, defines, sizeof defines); i++) {
    weft_module *module = load(device, job, defines);
    double seconds = INFINITY;
    if (module && measure(stream, job, module, marks, &seconds) == WEFT_OK && seconds < best) {
      best = seconds;
      *winner = i;
    }
    weft_module_destroy(module);
  }
  weft_event_destroy(marks[0]);
  weft_event_destroy(marks[1]);
  if (best < INFINITY) {
    weft_failure_restore(&before);
    return WEFT_OK;
  }
  weft_failure_clear(&before);
  return weft_fail(weft_error_status(), "no combination works for %s; with %s: %s", job->name, defines, weft_error());
}

/* The winner belongs to the source, the sweep, the label and the very device. */
static weft_status key_for(const weft_device *device, const weft_tuning *job, weft_hash *key) {
  const weft_file *file = job->files ? weft_find_file(job->files, job->name) : &(weft_file){job->name, NULL, job->name};
  if (!file) return WEFT_UNAVAILABLE;
  const weft_traits *traits = &device->target.traits;
  weft_source source;
  const weft_status status =
      weft_source_create(&device->target, device->prelude, file, job->files, job->options, &source);
  const char *const parts[] = {source.text, job->options, job->sweep, job->label, traits->info.name};
  *key = weft_hash_bytes(device->prelude->hash, &traits->units, sizeof traits->units);
  for (size_t i = 0; i < WEFT_LENGTH(parts); i++)
    *key = weft_hash_bytes(*key, parts[i], parts[i] ? strlen(parts[i]) : 0);
  free((void *)source.text);
  return status;
}

static weft_status choose(weft_stream *stream, const weft_tuning *job, size_t *winner) {
  WEFT_TRY(weft_stream_wait(stream));
  if (!job || !job->name || !job->run) return weft_fail(WEFT_INVALID, "a tuning needs a name and a function to run");
  const weft_device *device = stream->object.device;
  const size_t count = weft_sweep(job->sweep, 0, NULL, 0);
  weft_hash key;
  WEFT_TRY(count ? key_for(device, job, &key) : WEFT_INVALID);
  weft_binary kept = {0};
  if (weft_cache_read(key, device->target.compiler, &kept)) {
    memcpy(winner, kept.bytes, sizeof *winner);
  } else {
    WEFT_TRY(search(stream, job, count, winner));
    kept = (weft_binary){.bytes = (char *)winner, .size = sizeof *winner};
    weft_cache_write(key, device->target.compiler, &kept);
    kept.bytes = NULL;
  }
  weft_binary_free(&kept);
  return WEFT_OK;
}

weft_module *weft_module_tune(weft_stream *stream, const weft_tuning *job, char winner[WEFT_SWEEP_BYTES]) {
  char defines[WEFT_SWEEP_BYTES];
  size_t index = 0;
  if (choose(stream, job, &index) != WEFT_OK || !weft_sweep(job->sweep, index, defines, sizeof defines)) return NULL;
  if (winner) memcpy(winner, defines, sizeof defines);
  return load(stream->object.device, job, defines);
}
