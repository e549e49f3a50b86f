/* Sums up a system over the ranks, and prints that. */
#include "report.h"

#include "common/ranks.h"
#include "times.h"

json_t *report_result(const weft_ilu_result *result) {
  return json_pack("{s:b s:f s:o}", "converged", result->converged, "iterations", result->iterations, "residual",
                   json_from_real(result->residual));
}

static json_t *over_ranks(ranks_operation operation, int64_t mine) {
  ranks_reduce(operation, WEFT_I64, &mine, 1);
  return json_integer(mine);
}

static void add_analysis(json_t *report, const problem *system, const weft_ilu_info *info) {
  const int64_t row_bytes = system->a.block * (int64_t)weft_type_size(info->options.precision);
  json_object_set_new(report, "new_pattern", json_boolean(system->has_new_pattern));
  json_object_set_new(report, "schedule", json_string(schedule_names[info->options.schedule]));
  json_object_set_new(report, "row_levels", over_ranks(RANKS_MAX, info->row_levels));
  json_object_set_new(report, "levels", over_ranks(RANKS_MAX, info->levels));
  json_object_set_new(report, "tiles", over_ranks(RANKS_SUM, info->tiles));
  json_object_set_new(report, "colours", over_ranks(RANKS_MAX, info->colours));
  json_object_set_new(report, "matrix_bytes", over_ranks(RANKS_SUM, (int64_t)info->matrix_bytes));
  json_object_set_new(report, "preconditioner_bytes", over_ranks(RANKS_SUM, (int64_t)info->preconditioner_bytes));
  json_object_set_new(report, "halo_bytes", over_ranks(RANKS_MAX, system->others.outgoing * row_bytes));
}

json_t *report_system(const problem *system, const weft_ilu *ilu, const weft_ilu_result *result, const char *error,
                      json_t *times) {
  const block_matrix *a = &system->a;
  json_t *report = json_pack("{s:o s:I s:i s:o s:f s:o* s:O*}", "matrix", json_from_text(system->name), "rows",
                             (json_int_t)a->all_rows * a->block, "block", a->block, "blocks",
                             over_ranks(RANKS_SUM, a->starts[a->rows]), "read_seconds", system->read_seconds, "error",
                             error ? json_from_text(error) : NULL, "times", times);
  json_object_update_new(report, report_result(result));
  if (!ranks_any(!ilu)) add_analysis(report, system, weft_ilu_describe(ilu));
  return report;
}

void report_print(FILE *stream, const json_t *report, const request *asked, const weft_device *device) {
#define NUMBER(key) json_number_value(json_object_get(report, key))
#define TEXT(key) json_string_value(json_object_get(report, key))
  const json_t *times = json_object_get(report, "times");
  const bool converged = json_is_true(json_object_get(report, "converged"));
  if (converged)
    fprintf(stream, "%s: converged in %g iteration%s, residual %.3g\n", TEXT("matrix"), NUMBER("iterations"),
            NUMBER("iterations") == 1 ? "" : "s", NUMBER("residual"));
  if (!converged && !times) return;
  fprintf(stream, "  %.0f rows, %.0f blocks of %gx%g; %s with %s on %s, schedule %s\n", NUMBER("rows"),
          NUMBER("blocks"), NUMBER("block"), NUMBER("block"), solver_names[asked->settings.solver],
          method_names[asked->options.method], weft_device_traits(device)->info.spec, TEXT("schedule"));
  if (rank_count() > 1)
    fprintf(stream, "  block Jacobi on %d ranks, which each send up to %.3g kB for a product\n", rank_count(),
            1e-3 * NUMBER("halo_bytes"));
  if (times) {
    fprintf(stream, "  %.0f levels of rows, %.0f of tiles; the preconditioner takes %.3g MB, %.2f times the matrix\n",
            NUMBER("row_levels"), NUMBER("levels"), 1e-6 * NUMBER("preconditioner_bytes"),
            NUMBER("preconditioner_bytes") / NUMBER("matrix_bytes"));
    times_print(stream, times);
  }
  fflush(stream);
}
