/* Prints the final totals and the speed, as sentences or as JSON. */
#include "summary.h"

#include "common/json.h"
#include "common/ranks.h"
#include "history.h"

static double rate_of(const run_summary *run) { return run->set->total * run->steps / run->seconds; }

void summary_print(const run_summary *run, FILE *to) {
  const int dimensions = run->set->scene->dimensions;
  const totals end = totals_of(run->set);
  if (!rank_is_first()) return;
  fprintf(to, "%zu particles reached t = %.9g s in %.0f steps\n", run->set->total, end.time, end.steps);
  fprintf(to, "%.2f s on %s", run->seconds, weft_device_traits(run->device)->info.spec);
  if (rank_count() > 1) fprintf(to, " with %d ranks", rank_count());
  fprintf(to, ", %.1f million particle-steps a second\ncentroid", rate_of(run) / 1e6);
  for (int a = 0; a < dimensions; a++) fprintf(to, " %.4f", end.centroid[a]);
  fprintf(to, " m, kinetic energy %.4g %s\n", end.kinetic, dimensions == 3 ? "J" : "J/m");
}

static json_t *over_ranks(ranks_operation operation, size_t mine) {
  int64_t all = (int64_t)mine;
  ranks_reduce(operation, WEFT_I64, &all, 1);
  return json_integer(all);
}

bool summary_print_json(const run_summary *run) {
  const int dimensions = run->set->scene->dimensions;
  const totals end = totals_of(run->set);
  const solver_figures *own = &run->figures;
  json_t *all = json_pack(
      "{s:s s:I s:I s:I s:I s:o s:o s:o s:o s:o s:o s:o s:o s:o}", "device", weft_device_traits(run->device)->info.spec,
      "particles", (json_int_t)run->set->total, "steps", (json_int_t)end.steps, "sorts", (json_int_t)own->batches,
      "cuts", (json_int_t)own->cuts, "time", json_from_real(end.time), "mass", json_from_real(end.mass), "momentum",
      json_from_reals(end.momentum, dimensions), "centroid", json_from_reals(end.centroid, dimensions),
      "kinetic_energy", json_from_real(end.kinetic), "potential_energy", json_from_real(end.potential),
      "elastic_energy", json_from_real(end.elastic), "seconds", json_from_real(run->seconds),
      "particle_steps_per_second", json_from_real(rate_of(run)));
  json_object_set_new(all, "nodes", over_ranks(RANKS_SUM, own->nodes));
  json_object_set_new(all, "migrations", over_ranks(RANKS_SUM, own->migrants));
  json_object_set_new(all, "device_bytes", over_ranks(RANKS_MAX, own->bytes));
  json_object_set_new(all, "halo_bytes", over_ranks(RANKS_MAX, own->halo_bytes));
  json_object_set_new(all, "ranks", ranks_json(run->device, "particles", (int64_t)run->set->count));
  return print_json(all);
}
