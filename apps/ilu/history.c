/* Keeps and writes residual histories. */
#include "history.h"

#include <math.h>
#include <stdlib.h>

#include "common/output.h"
#include "common/plot.h"
#include "common/progress.h"
#include "common/table.h"

void history_note(void *context, double iterations, double residual) {
  history *it = context;
  progress_update(fmax(-log10(residual), 0));
  it->is_incomplete = it->is_incomplete ||
                      !reserve(&it->iterations, &it->capacities[0], it->count + 1, sizeof(double)) ||
                      !reserve(&it->residuals, &it->capacities[1], it->count + 1, sizeof(double));
  if (it->is_incomplete) return;
  it->iterations[it->count] = iterations;
  it->residuals[it->count++] = residual;
}

static bool write_table(const history *systems, size_t count, const char *path) {
  output *file = output_open(path);
  if (!file) return false;
  row_writer row = {.stream = output_stream(file)};
  fputs("matrix,iteration,residual\n", row.stream);
  for (const history *it = systems; it < systems + count; it++) {
    for (size_t k = 0; k < it->count; k++) {
      row_text(&row, it->name);
      row_real(&row, it->iterations[k]);
      row_real(&row, it->residuals[k]);
      row_end(&row);
    }
  }
  return output_commit(file);
}

static bool write_plot(const history *systems, size_t count, const char *path) {
  plot_series *series = allocate(count, sizeof *series);
  if (!series) return false;
  plot_spec plot = {.x_label = "Iteration", .y_label = "Relative residual", .series = series};
  for (const history *it = systems; it < systems + count; it++) {
    if (!it->count) continue;
    series[plot.series_count++] = (plot_series){.label = it->name,
                                                .style = it->count > 1 ? PLOT_LINES : PLOT_POINTS,
                                                .count = it->count,
                                                .x = it->iterations,
                                                .y = it->residuals};
    plot.log_y |= it->residuals[0] > 0;
  }
  const bool done = plot.series_count ? plot_write(path, &plot) : complain("there is no residual to draw in %s", path);
  free(series);
  return done;
}

bool history_save(const history *systems, size_t count, const char *table_path, const char *plot_path) {
  for (size_t k = 0; k < count; k++)
    if (systems[k].is_incomplete) return false;
  return (!table_path || write_table(systems, count, table_path)) &&
         (!plot_path || write_plot(systems, count, plot_path));
}

void history_free(history *systems, size_t count) {
  for (size_t k = 0; systems && k < count; k++) {
    free(systems[k].name);
    free(systems[k].iterations);
    free(systems[k].residuals);
  }
  free(systems);
}
