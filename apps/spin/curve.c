/* Fits a Curie curve by least squares, and draws each program's curve. */
#include "curve.h"

#include <math.h>
#include <stdlib.h>

#include "common/plot.h"
#include "common/program.h"
#include "programs.h"

enum { SEARCH_STEPS = 40, FITTED_POINTS = 500, PARTS = 4 };

curve_point curve_point_of(const model *system, const row *at) {
  const run_settings *run = &system->all->run;
  const tally *whole = at->tallies;
  if (run->program == PROGRAM_HYSTERESIS) return (curve_point){at->field, 0, {whole->mean[M_ALONG_FIELD]}};
  if (run->program != PROGRAM_CURIE) {
    const double *now = whole->now;
    return (curve_point){
        time_at(run, at->step), 0, {now[M_REDUCED], now[M_REDUCED + 1], now[M_REDUCED + 2], now[M_LENGTH]}};
  }
  curve_point point = {at->temperature, 0, {whole->mean[M_LENGTH]}};
  for (const tally *part = whole + 1; part < whole + tally_count(system); part++)
    if (part->atoms) point.order += part->mean[M_LENGTH] * part->saturation / whole->saturation;
  return point;
}

/* ---- The fit ---- */

static double fitted(const curie_fit *fit, double temperature) {
  return temperature < fit->temperature ? pow(1 - temperature / fit->temperature, fit->exponent) : 0;
}

typedef struct {
  const curve_point *points;
  size_t count;
  curie_fit *fit;
} fitting;

/* Below this length a finite system's rounding takes over, and would draw the fit to the right. At 0 K the curve is 1
 * whatever its parameters. */
static bool is_fitted(const curve_point *point) { return point->order > 0.3 && point->x > 0; }

static double misfit(const fitting *it) {
  double sum = 0;
  for (size_t i = 0; i < it->count; i++)
    if (is_fitted(&it->points[i])) sum += pow(it->points[i].order - fitted(it->fit, it->points[i].x), 2);
  return sum;
}

/* A golden-section search, which leaves `parameter` at the least cost and returns that. */
static double minimise(const fitting *it, double (*cost)(const fitting *), double *parameter, double low, double high) {
  const double golden = (sqrt(5) - 1) / 2;
  double inner = high - golden * (high - low);
  *parameter = inner;
  double least = cost(it);
  for (int step = 0; step < SEARCH_STEPS; step++) {
    const double probe = *parameter = low + golden * (high - low), value = cost(it);
    if (value < least) {
      low = inner;
      inner = probe;
      least = value;
    } else {
      high = low;
      low = probe;
    }
  }
  *parameter = inner;
  return cost(it);
}

static double misfit_at_best_exponent(const fitting *it) { return minimise(it, misfit, &it->fit->exponent, 0.05, 2); }

/* From the covariance matrix: the inverse of J'J, times the variance about the curve. */
static void find_errors(const fitting *it, size_t used) {
  curie_fit *fit = it->fit;
  double tt = 0, te = 0, ee = 0;
  for (const curve_point *point = it->points; point < it->points + it->count; point++) {
    if (!is_fitted(point)) continue;
    const double m = fitted(fit, point->x), by_exponent = m * log(1 - point->x / fit->temperature);
    const double by_temperature = m * fit->exponent * point->x / (fit->temperature * (fit->temperature - point->x));
    tt += by_temperature * by_temperature;
    te += by_temperature * by_exponent;
    ee += by_exponent * by_exponent;
  }
  const double scale = misfit(it) / (double)(used - 2) / (tt * ee - te * te);
  fit->temperature_error = sqrt(scale * ee);
  fit->exponent_error = sqrt(scale * tt);
}

bool curie_fit_find(const curve_point *points, size_t count, curie_fit *fit) {
  const fitting it = {points, count, fit};
  size_t used = 0;
  double hottest = 0;
  for (size_t i = 0; i < count; i++) {
    used += is_fitted(&points[i]);
    if (is_fitted(&points[i])) hottest = points[i].x;
  }
  if (used < 3 || points[count - 1].order > 0.5) return false;
  *fit = (curie_fit){0};
  minimise(&it, misfit_at_best_exponent, &fit->temperature, hottest, 2 * hottest);
  find_errors(&it, used);
  return isfinite(fit->temperature_error);
}

/* ---- The plot ---- */

typedef struct {
  double *x, *order, *parts[PARTS];
  size_t count;
} plot_columns;

static bool plot_curie(const char *path, const curve_point *points, const plot_columns *data) {
  double x[FITTED_POINTS], y[FITTED_POINTS];
  char label[96];
  bool differs = false;
  for (size_t i = 0; i < data->count; i++) differs |= fabs(data->order[i] - data->parts[0][i]) > 0.05;
  plot_series series[3] = {{"whole system", PLOT_POINTS, data->count, data->x, data->parts[0], NULL, 0}};
  plot_spec plot = {.x_label = "Temperature (K)",
                    .y_label = "Mean magnetisation, M / Ms",
                    .y_range = {0, 1.05},
                    .series_count = 1,
                    .series = series};
  if (differs)
    series[plot.series_count++] =
        (plot_series){"mean of the materials", PLOT_POINTS, data->count, data->x, data->order, NULL, 0};
  curie_fit fit;
  if (curie_fit_find(points, data->count, &fit)) {
    for (int i = 0; i < FITTED_POINTS; i++) {
      x[i] = fit.temperature - (fit.temperature - data->x[0]) * pow(1 - i / (FITTED_POINTS - 1.0), 3);
      y[i] = fitted(&fit, x[i]);
    }
    snprintf(label, sizeof label, "fit: Tc = %.1f +- %.1f K, exponent %.3f", fit.temperature, fit.temperature_error,
             fit.exponent);
    series[plot.series_count++] = (plot_series){label, PLOT_LINES, FITTED_POINTS, x, y, NULL, 0};
  }
  return plot_write(path, &plot);
}

static bool plot_loop(const char *path, const plot_columns *data) {
  const size_t half = (data->count + 1) / 2;
  const plot_series series[] = {
      {"falling field", PLOT_LINES, half, data->x, data->parts[0], NULL, 0},
      {"rising field", PLOT_LINES, data->count - half, data->x + half, data->parts[0] + half, NULL, 0}};
  return plot_write(path, &(plot_spec){.x_label = "Applied field (T)",
                                       .y_label = "Magnetisation along the field, M / Ms",
                                       .y_range = {-1.1, 1.4},
                                       .series_count = 2,
                                       .series = series});
}

static bool plot_history(const char *path, const run_settings *run, const plot_columns *data) {
  static const char *const labels[PARTS] = {"x", "y", "z", "length"};
  plot_series series[PARTS];
  for (int part = 0; part < PARTS; part++)
    series[part] = (plot_series){labels[part], PLOT_LINES, data->count, data->x, data->parts[part], NULL, 0};
  return plot_write(path, &(plot_spec){.x_label = run->method == METHOD_HEUN ? "Time (ps)" : "Monte Carlo steps",
                                       .y_label = "Magnetisation, M / Ms",
                                       .series_count = PARTS,
                                       .series = series});
}

bool curve_plot(const char *path, const run_settings *run, const curve_point *points, size_t count) {
  plot_columns data = {.x = allocate(count, sizeof *points), .count = count};
  if (!data.x) return false;
  data.order = data.x + count;
  for (int part = 0; part < PARTS; part++) data.parts[part] = data.order + (part + 1) * count;
  for (size_t i = 0; i < count; i++) {
    data.x[i] = points[i].x;
    data.order[i] = points[i].order;
    for (int part = 0; part < PARTS; part++) data.parts[part][i] = points[i].magnetism[part];
  }
  const bool drawn = run->program == PROGRAM_CURIE        ? plot_curie(path, points, &data)
                     : run->program == PROGRAM_HYSTERESIS ? plot_loop(path, &data)
                                                          : plot_history(path, run, &data);
  free(data.x);
  return drawn;
}
