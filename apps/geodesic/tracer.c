/* Compiles and launches the kernel that traces rays. */
#include "tracer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In a ray's own time, crossings of the equator are at least pi apart: no step can hold two. */
static const double LONGEST_STEP = 1;

bool tracer_open(tracer *rays) {
  const world *place = rays->place;
  const stepper *engine = &place->engine;
  if (engine->step > LONGEST_STEP)
    usage_error("--step %g could jump over the disc; the most is %g", engine->step, LONGEST_STEP);
  /* A ray carries its number as a real. */
  if (engine->precision == WEFT_F32 && rays->capacity > 1 << 24)
    return complain("in f32 a launch has at most %d rays", 1 << 24);
  char *defines = format_text("-DSCREEN=%d -DSEPARABLE=%d -DMEDIUM=%d -DPATHS=%d %s", rays->kind, world_is_fast(place),
                              rays->medium.name != NULL, rays->path_points > 0, rays->defines ? rays->defines : "");
  if (defines)
    rays->module =
        stepper_module(engine, geodesic_kernels, (weft_file[]){place->file, rays->medium, {0}}, "trace.weft", defines);
  free(defines);
  if (!rays->module) return false;

  rays->setup[SETUP_OBSERVER_W] = 1 / place->distance;
  rays->setup[SETUP_TOLERANCE] = engine->tolerance;
  if (rays->setup[SETUP_MAX_STEP] == 0) rays->setup[SETUP_MAX_STEP] = LONGEST_STEP;
  if (!isnan(engine->step)) rays->setup[SETUP_MAX_STEP] = engine->step;

  const bool listed = rays->kind == SCREEN_LIST;
  const size_t rows = listed ? HIT_ROWS : rays->medium.name ? HIT_INTENSITY + 1 : HIT_REDSHIFT + 1;
  weft_device *device = engine->device;
  rays->shared = weft_buffer_create(device, engine->precision, SETUP_METRIC + place->names.count + 1);
  rays->scenes = weft_buffer_create(device, engine->precision, (listed ? rays->capacity : 1) * SCENE_FIELDS);
  rays->fates = weft_buffer_create(device, WEFT_I32, rays->capacity);
  rays->hits = weft_buffer_create(device, engine->precision, rays->capacity * rows);
  rays->paths = weft_buffer_create(device, engine->precision, rays->capacity * rays->path_points * PATH_FIELDS);
  return (rays->shared && rays->scenes && rays->fates && rays->hits && rays->paths) || complain_weft();
}

bool tracer_aim(tracer *rays, const double *scenes, size_t count) {
  const world *place = rays->place;
  weft_stream *stream = place->engine.stream;
  return write_reals(stream, weft_slice(rays->shared, 0, SETUP_METRIC), rays->setup) &&
         write_reals(stream, weft_slice(rays->shared, SETUP_METRIC, place->names.count), place->values) &&
         write_reals(stream, weft_slice(rays->scenes, 0, count * SCENE_FIELDS), scenes);
}

void tracer_queue(const tracer *rays, screen view, size_t count, bool paths) {
  const stepper *engine = &rays->place->engine;
  weft_kernel *trace = weft_module_kernel(rays->module, "trace");
  const weft_extent range = stepper_prepare(engine, trace, count);
  weft_launch(engine->stream, trace, range, rays->shared, rays->scenes, weft_struct(&view), count, rays->capacity,
              paths ? rays->path_points : 0, engine->max_steps, engine->counter, rays->fates, rays->hits, rays->paths);
}

bool tracer_launch(tracer *rays, screen view, size_t count, bool paths) {
  const double start = seconds_now();
  tracer_queue(rays, view, count, paths);
  const bool done = weft_stream_wait(rays->place->engine.stream) == WEFT_OK || complain_weft();
  rays->seconds += seconds_now() - start;
  if (!paths) rays->traced += (int64_t)count;
  return done;
}

bool tracer_fates(tracer *rays, size_t count, int *fates) {
  if (weft_read(rays->place->engine.stream, rays->fates, fates, count * sizeof *fates) != WEFT_OK)
    return complain_weft();
  for (size_t i = 0; i < count; i++) {
    rays->steps += fates[i] / FATE_CODES;
    fates[i] %= FATE_CODES;
    rays->counts[fates[i]]++;
  }
  return true;
}

bool tracer_hits(const tracer *rays, int row, size_t count, double *values) {
  return read_reals(rays->place->engine.stream, weft_slice(rays->hits, row * rays->capacity, count), values);
}

const char *fate_name(int fate) {
  static const char *const names[] = {"disc", "horizon", "escape", "no_ray"};
  return fate <= FATE_NO_RAY ? names[fate] : stepper_status_name(fate - FATE_STEPPER);
}

enum { FATES = FATE_STEPPER + ODE_STATUSES };

typedef struct {
  int64_t counts[FATES], steps, failed;
} totals;

static totals of_all_ranks(const tracer *rays) {
  totals all = {.steps = rays->steps};
  memcpy(all.counts, rays->counts, sizeof all.counts);
  for (int fate = FATE_NO_RAY; fate < FATES; fate++) all.failed += all.counts[fate];
  ranks_reduce(RANKS_SUM, WEFT_I64, &all, sizeof all / sizeof(int64_t));
  return all;
}

json_t *tracer_json(const tracer *rays, json_t *document) {
  /* A spiral's rays never come to the host, and only their failures are counted. */
  const bool counted = rays->kind != SCREEN_SPIRAL;
  const totals all = of_all_ranks(rays);
  json_object_set_new(document, "failed", json_integer(all.failed));
  json_object_update_new(document, stepper_work_json(&rays->place->engine, rays->seconds, "rays", rays->traced,
                                                     counted ? rays->steps : -1));
  if (!counted) return document;
  json_t *fates = json_object();
  for (int fate = 0; fate < FATES; fate++) json_object_set_new(fates, fate_name(fate), json_integer(all.counts[fate]));
  json_object_update_new(document, json_pack("{s:o s:I}", "fates", fates, "steps", (json_int_t)all.steps));
  return document;
}

bool tracer_succeeded(const tracer *rays, const char *consequence) {
  const totals all = of_all_ranks(rays);
  if (!all.failed || !rank_is_first()) return true;
  char list[256] = "";
  for (int fate = FATE_NO_RAY; fate < FATES; fate++)
    if (all.counts[fate])
      snprintf(list + strlen(list), sizeof list - strlen(list), "%s%ld %s", *list ? ", " : "", (long)all.counts[fate],
               fate_name(fate));
  if (all.counts[FATE_NO_RAY])
    notify("no ray can reach an observer at --distance %g from so far off the screen's centre", rays->place->distance);
  return complain("%ld of the rays failed (%s); %s", (long)all.failed, list, consequence);
}
