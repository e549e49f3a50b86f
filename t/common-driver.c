/* A program made of apps/common alone, through which t/50-common.py and t/51-files.py use each part as a user would. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/image.h"
#include "common/interrupt.h"
#include "common/json.h"
#include "common/numbers.h"
#include "common/options.h"
#include "common/output.h"
#include "common/plot.h"
#include "common/progress.h"
#include "common/table.h"
#include "common/text.h"

static command_line parse(const option_spec *options, int argc, char **argv) {
  return parse_command(
      &(command_spec){.operands = "WORD...", .least = 1, .most = -1, .summary = "A test.", .options = options}, argc,
      argv);
}

static bool parse_pair(const char *text, void *target) { return parse_reals(text, ':', target, 2) == 2; }

static int show_options(int argc, char **argv) {
  int64_t samples = 1000;
  double spin = 0.5, end = NAN, disc[2] = {0};
  int method = 0;
  bool quiet = false, has_spin = false;
  text_list defines = {0};
  const option_spec shared[] = {{"spin", "A", "the spin", .real = &spin, .min = -1, .max = 1, .given = &has_spin}, {0}};
  const option_spec options[] = {
      {.table = shared},
      {"samples", "N", "how many", .integer = &samples, .positive = true},
      {"t-end", "T", "when to stop", .real = &end, .required = true},
      {"method", NULL, "the stepper", .choice = &method, .choices = (const char *[]){"tsit5", "vern7", NULL}},
      {"disc", "IN:OUT", "its radii", .parse = parse_pair, .target = disc},
      {"define", "NAME", "a macro", .texts = &defines, .letter = 'D'},
      {"quiet", NULL, "say less", .flag = &quiet},
      {0}};
  const command_line line = parse_command(&(command_spec){.operands = "MODEL",
                                                          .least = 1,
                                                          .most = 1,
                                                          .summary = "Shows what was parsed.",
                                                          .example = "common-driver options lorenz --t-end 1",
                                                          .options = options,
                                                          .has_precision = true},
                                          argc, argv);
  free(defines.items);
  return finish(print_json(json_pack(
      "{s:I s:f s:b s:f s:i s:o s:I s:b s:o s:b s:b s:o s:o}", "samples", (json_int_t)samples, "spin", spin, "has_spin",
      has_spin, "end", end, "method", method, "disc", json_from_reals(disc, 2), "defines", (json_int_t)defines.count,
      "quiet", quiet, "device", json_from_text(line.device), "json", line.json, "f32", line.precision == WEFT_F32,
      "model", json_from_text(line.operands[0]), "nan", json_from_real(NAN))));
}

/* Writes WORD to FILE, or stops half way until a signal comes. */
static int write_file(int argc, char **argv) {
  bool by_name = false, discard = false, stall = false, defer = false, stubborn = false;
  const command_line line = parse((option_spec[]){{"by-name", .flag = &by_name},
                                                  {"discard", .flag = &discard},
                                                  {"stall", .flag = &stall},
                                                  {"defer", .flag = &defer},
                                                  {"stubborn", .flag = &stubborn},
                                                  {0}},
                                  argc, argv);
  if (defer) interrupt_defer();
  const char *path = line.operands[0];
  output *file = !output_possible(path) ? NULL : by_name ? output_open_by_name(path) : output_open(path);
  if (!file) return finish(false);
  FILE *stream = by_name ? fopen(output_path(file), "wx") : output_stream(file);
  if (stream) fputs(line.operands[1], stream);
  if (stream && by_name) fclose(stream);
  if (stall) notify("ready");
  while (stall && (stubborn || !interrupted())) usleep(1000);
  if (!discard) return finish(output_commit(file));
  output_discard(file);
  return finish(true);
}

static int show_progress(int argc, char **argv) {
  const int steps = (int)strtol(parse(NULL, argc, argv).operands[0], NULL, 10);
  progress_begin("working", steps);
  for (int step = 1; step <= steps; step++) {
    usleep(10000);
    progress_update(step);
  }
  notify("done");
  return finish(true);
}

static int show_lines(int argc, char **argv) {
  char *text = read_text(parse(NULL, argc, argv).operands[0], NULL);
  const bool read = text != NULL;
  for (char *rest = text, *line; (line = next_line(&rest));) printf("[%s]", trim(line));
  free(text);
  return finish(read);
}

/* Writes FILE again, with the named columns first and as numbers. */
static int copy_table(int argc, char **argv) {
  const command_line line = parse(NULL, argc, argv);
  const char *const *names = (const char *const *)line.operands + 1;
  const int count = line.operand_count - 1;
  table *data = table_read(line.operands[0], names);
  double *numbers[8] = {0};
  bool read = data != NULL, is_number[64] = {0};
  for (int i = 0; read && i < count; i++) {
    numbers[i] = table_numbers(data, names[i]);
    read = numbers[i] != NULL;
    if (read) is_number[table_find(data, names[i])] = true;
  }
  row_writer out = {.stream = stdout};
  for (size_t row = 0; read && row <= table_rows(data); row++) {
    for (int i = 0; i < count; i++) row ? row_real(&out, numbers[i][row - 1]) : row_text(&out, names[i]);
    for (size_t column = 0; column < table_columns(data); column++)
      if (!is_number[column]) row_text(&out, row ? table_cell(data, row - 1, column) : table_name(data, column));
    row_end(&out);
  }
  for (int i = 0; i < count; i++) free(numbers[i]);
  table_free(data);
  return finish(read);
}

/* Two rows: a ramp, and NaN. */
static int draw_image(int argc, char **argv) {
  enum { WIDTH = 256 };
  image_style style = {0};
  bool diverging = false;
  const command_line line = parse((option_spec[]){{"diverging", .flag = &diverging},
                                                  {"log", .flag = &style.logarithmic},
                                                  {"bottom-up", .flag = &style.bottom_up},
                                                  {"high", .real = &style.high},
                                                  {0}},
                                  argc, argv);
  style.map = diverging ? COLOURS_DIVERGING : COLOURS_HEAT;
  double values[2 * WIDTH];
  for (int x = 0; x < WIDTH; x++) {
    values[x] = style.logarithmic ? exp(x) : x;
    values[WIDTH + x] = NAN;
  }
  return finish(image_write(line.operands[0], values, WIDTH, 2, style));
}

static int draw_plot(int argc, char **argv) {
  plot_spec plot = {.series_count = 3};
  int64_t count = 5;
  const command_line line = parse((option_spec[]){{"title", .text = &plot.title},
                                                  {"log", .flag = &plot.log_y},
                                                  {"count", .integer = &count, .min = 0, .max = 5},
                                                  {0}},
                                  argc, argv);
  const double x[] = {1, 2, 3, 4, 5}, y[] = {1, 10, NAN, 100, 1000}, high[] = {2, 20, 50, 200, 2000};
  plot.x_label = plot.title;
  plot.series = (plot_series[]){{"spread", PLOT_BAND, (size_t)count, x, y, high, 1},
                                {plot.title, PLOT_LINES, (size_t)count, x, y, NULL, 1},
                                {NULL, PLOT_POINTS, (size_t)count, x, high, NULL, 0}};
  return finish(plot_possible(line.operands[0]) && plot_write(line.operands[0], &plot));
}

int main(int argc, char **argv) {
  static const subcommand commands[] = {{"options", "parse a command line", show_options},
                                        {"write", "write a file safely", write_file},
                                        {"progress", "show a progress bar", show_progress},
                                        {"lines", "read a text file", show_lines},
                                        {"table", "copy a CSV file", copy_table},
                                        {"image", "write a PNG file", draw_image},
                                        {"plot", "draw a plot", draw_plot},
                                        {0}};
  return run_subcommand("Drives apps/common for its tests.", "common-driver lines FILE", commands, argc, argv);
}
