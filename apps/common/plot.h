/* Plots, drawn by the gnuplot program. Labels and file names may hold any text: none of it is ever run. */
#ifndef COMMON_PLOT_H
#define COMMON_PLOT_H

#include <stdbool.h>
#include <stddef.h>

typedef enum { PLOT_LINES, PLOT_POINTS, PLOT_BAND } plot_style;

/* A point that is not finite leaves a gap, so one series can hold many curves. */
typedef struct {
  const char *label; /* NULL keeps it out of the legend */
  plot_style style;
  size_t count;
  const double *x, *y;
  const double *y_high; /* a band fills from y to y_high */
  int colour;           /* 1 to 8, to give a line and its band the same; 0 for the series' own */
} plot_series;

typedef struct {
  const char *title, *x_label, *y_label; /* each may be NULL */
  bool log_x, log_y;
  bool equal_axes;               /* a circle looks round */
  double x_range[2], y_range[2]; /* if the ends are equal, the data decide */
  size_t series_count;
  const plot_series *series; /* drawn in this order */
} plot_spec;

/* Writes a .png, .svg or .pdf file, by its name; a name with no extension gets PNG. Whole or not at all. */
bool plot_write(const char *path, const plot_spec *plot);

/* Whether the name, the folder and gnuplot allow that, to fail before long work and not after. NULL passes. */
bool plot_possible(const char *path);

#endif
