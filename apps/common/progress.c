/* Draws the progress bar. */
#include "progress.h"

#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "program.h"

static const double FIRST_DRAW_SECONDS = 0.3, REDRAW_SECONDS = 0.1;
enum { BAR_CELLS = 24 };

static struct {
  const char *label;
  double total, start, next_draw;
  bool enabled;
  int drawn; /* columns that the bar takes on the screen now */
} bar;

void progress_begin(const char *label, double total) {
  progress_erase();
  bar.label = label;
  bar.total = total;
  bar.start = seconds_now();
  bar.next_draw = bar.start + FIRST_DRAW_SECONDS;
  bar.enabled = total > 0 && !is_silent() && isatty(STDERR_FILENO);
}

void progress_update(double done) {
  if (!bar.enabled) return;
  const double now = seconds_now();
  if (now < bar.next_draw) return;
  bar.next_draw = now + REDRAW_SECONDS;

  const double part = fmin(fmax(done / bar.total, 0), 1);
  char cells[BAR_CELLS + 1] = "", left[48] = "", line[160];
  for (int i = 0; i < BAR_CELLS; i++) cells[i] = i < (int)(part * BAR_CELLS) ? '#' : '.';
  if (part > 0) {
    const long seconds = lround(fmin((now - bar.start) * (1 - part) / part, 1e9));
    snprintf(left, sizeof left, "  %ld:%02ld:%02ld left", seconds / 3600, seconds / 60 % 60, seconds % 60);
  }
  snprintf(line, sizeof line, "%.60s [%s] %3d%%%s", bar.label, cells, (int)(100 * part), left);

  /* A line that wraps could not be overwritten. */
  struct winsize window = {0};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
  bar.drawn = fprintf(stderr, "\r%-*.*s", bar.drawn, window.ws_col ? window.ws_col - 1 : 79, line) - 1;
}

void progress_erase(void) {
  if (bar.drawn > 0) fprintf(stderr, "\r%*s\r", bar.drawn, "");
  bar.drawn = 0;
}
