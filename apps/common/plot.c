/* Writes a gnuplot script with its data, and runs gnuplot from that to the output file. */
#include "plot.h"

#include <errno.h>
#include <math.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "output.h"
#include "program.h"

static const char *terminal_for(const char *path) {
  if (has_extension(path, ".svg")) return "svg size 960,640 background 'white'";
  if (has_extension(path, ".pdf")) return "pdfcairo size 6,4";
  if (has_extension(path, ".png") || !strchr(basename(path), '.')) return "pngcairo size 960,640";
  report_failure("cannot write %s: a plot's name must end in .png, .svg or .pdf", path);
  return NULL;
}

/* gnuplot runs what stands in backquotes, even inside a string. An octal escape is only ever a character. */
static void write_string(FILE *script, const char *text) {
  fputc('"', script);
  for (const unsigned char *c = (const unsigned char *)text; c && *c; c++)
    fprintf(script, "\\%04o", *c < ' ' ? ' ' : *c);
  fputc('"', script);
}

static void write_axis(FILE *script, char axis, const char *label, bool logarithmic, const double range[2]) {
  fprintf(script, "set %clabel ", axis);
  write_string(script, label);
  fputc('\n', script);
  if (logarithmic) fprintf(script, "set logscale %c\nset format %c '%%g'\n", axis, axis);
  if (range[0] != range[1]) fprintf(script, "set %crange [%.17e:%.17e]\n", axis, range[0], range[1]);
}

/* Returns how many points can be drawn. A blank line is gnuplot's gap. */
static size_t write_points(FILE *script, const plot_spec *plot, const plot_series *series) {
  size_t drawn = 0;
  bool in_curve = false;
  for (size_t i = 0; i < series->count; i++) {
    const double x = series->x[i], y = series->y[i], high = series->style == PLOT_BAND ? series->y_high[i] : y;
    const bool valid = isfinite(x) && isfinite(y) && isfinite(high) && (!plot->log_x || x > 0) &&
                       (!plot->log_y || (y > 0 && high > 0));
    if (valid) fprintf(script, "%.17g %.17g %.17g\n", x, y, high);
    if (!valid && in_curve) fputc('\n', script);
    in_curve = valid;
    drawn += valid;
  }
  fputs("e\n", script);
  return drawn;
}

static size_t write_script(FILE *script, const char *terminal, const plot_spec *plot) {
  static const char *const styles[] = {[PLOT_LINES] = "1:2 with lines linewidth 2",
                                       [PLOT_POINTS] = "1:2 with points pointtype 7 pointsize 0.6",
                                       [PLOT_BAND] =
                                           "1:2:3 with filledcurves fillstyle transparent solid 0.25 noborder"};
  fprintf(script, "set encoding utf8\nset terminal %s noenhanced\nset grid\nset title ", terminal);
  write_string(script, plot->title);
  fputs(plot->equal_axes ? "\nset size ratio -1\n" : "\n", script);
  write_axis(script, 'x', plot->x_label, plot->log_x, plot->x_range);
  write_axis(script, 'y', plot->y_label, plot->log_y, plot->y_range);
  for (size_t i = 0; i < plot->series_count; i++) {
    const plot_series *series = &plot->series[i];
    fprintf(script, "%s '-' using %s linecolor %d title ", i ? "," : "plot", styles[series->style],
            series->colour ? series->colour : (int)i + 1);
    write_string(script, series->label);
  }
  fputc('\n', script);
  size_t drawn = 0;
  for (size_t i = 0; i < plot->series_count; i++) drawn += write_points(script, plot, &plot->series[i]);
  return drawn;
}

/* gnuplot's warnings, about an empty range for example, are shown only if it fails. */
static bool run_gnuplot(const char *path, FILE *script, FILE *picture, FILE *messages) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int error = posix_spawn_file_actions_adddup2(&actions, fileno(script), STDIN_FILENO);
  if (!error) error = posix_spawn_file_actions_adddup2(&actions, fileno(picture), STDOUT_FILENO);
  if (!error) error = posix_spawn_file_actions_adddup2(&actions, fileno(messages), STDERR_FILENO);
  pid_t child;
  if (!error)
    error = posix_spawnp(&child, "gnuplot", &actions, NULL, (char *[]){"gnuplot", "--default-settings", NULL}, environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error)
    return complain("cannot draw %s: plots need the program gnuplot, which does not start: %s", path, strerror(error));
  int status = -1;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  if (status == 0) return true;
  char line[512], last[sizeof line] = "";
  rewind(messages);
  while (fgets(line, sizeof line, messages))
    if (line[0] != '\n') memcpy(last, line, sizeof last);
  return complain("cannot draw %s: gnuplot failed: %.*s", path, (int)strcspn(last, "\n"), last + strspn(last, " "));
}

/* With no plot, only tries the terminal. */
static bool draw(const char *path, const plot_spec *plot, FILE *picture) {
  const char *terminal = terminal_for(path);
  if (!terminal) return false;
  FILE *script = tmpfile(), *messages = tmpfile();
  bool done = (script && messages) || complain("cannot draw %s: no temporary file: %s", path, strerror(errno));
  if (done && !plot) fprintf(script, "set terminal %s\n", terminal);
  if (done && plot && !write_script(script, terminal, plot))
    done = complain("cannot draw %s: there is no point that its axes can show", path);
  if (done && (fseek(script, 0, SEEK_SET) != 0 || ferror(script)))
    done = complain("cannot draw %s: %s", path, strerror(errno));
  done = done && run_gnuplot(path, script, picture ? picture : messages, messages);
  if (script) fclose(script);
  if (messages) fclose(messages);
  return done;
}

bool plot_write(const char *path, const plot_spec *plot) {
  /* gnuplot does not notice a full disk, so its bytes go through a stream of ours. */
  FILE *picture = tmpfile();
  if (!picture) return complain("cannot draw %s: no temporary file: %s", path, strerror(errno));
  output *file = draw(path, plot, picture) ? output_open(path) : NULL;
  rewind(picture);
  for (int byte; file && (byte = getc(picture)) != EOF;) putc(byte, output_stream(file));
  fclose(picture);
  return output_commit(file);
}

bool plot_possible(const char *path) { return !path || (output_possible(path) && draw(path, NULL, NULL)); }
