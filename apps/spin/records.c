/* Sends each row to the output file, the screen, the curve and the snapshots. Rank 0 writes them all. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "common/program.h"
#include "common/progress.h"
#include "common/ranks.h"
#include "run.h"

/* Scripts skip VAMPIRE's header by its eight lines, so a line break in a name must not make a ninth. */
static void print_field(FILE *out, const char *name, const char *text) {
  fprintf(out, "#   %-10s : ", name);
  for (text = text ? text : ""; *text; text++) fputc((unsigned char)*text < ' ' ? '?' : *text, out);
  fputc('\n', out);
}

static void print_header(FILE *out, const run *it) {
  static const char rule[] = "#-------------------------------------------------------------------------------\n";
  char date[32] = "", host[256] = "", *folder = getcwd(NULL, 0);
  struct tm parts;
  if (localtime_r(&(time_t){time(NULL)}, &parts)) strftime(date, sizeof date, "%F %T", &parts);
  gethostname(host, sizeof host - 1);
  fprintf(out, "%s# Output file of weft-spin, in VAMPIRE's format\n", rule);
  print_field(out, "time", date);
  print_field(out, "host name", host);
  print_field(out, "path", folder);
  print_field(out, "version", weft_version());
  print_field(out, "input", it->options->input);
  fputs(rule, out);
  if (it->system->all->format.headers) columns_print(out, it->system, &it->system->all->file_columns, NULL);
  free(folder);
}

/* The header and a resumed run's earlier rows replace the old file in one step. Later rows are appended, so that the
 * file can be watched. */
static bool open_table(run *it) {
  const char *path = it->options->output;
  struct stat status;
  output *file = output_open(path);
  if (!file) return false;
  print_header(output_stream(file), it);
  if (it->history.size) fwrite(it->history.text, 1, it->history.size, output_stream(file));
  it->written = it->history.size;
  if (output_is_stdout(path) || (stat(path, &status) == 0 && !S_ISREG(status.st_mode))) {
    it->table = output_stream(it->special = file);
    return true;
  }
  if (!output_commit(file)) return false;
  if (!(it->table = fopen(path, "ae"))) return complain("%s: %s", path, strerror(errno));
  setbuf(it->table, NULL);
  return true;
}

bool records_open(run *it) {
  return !rank_is_first() || ((!it->options->snapshots || snapshots_open(it)) && open_table(it));
}

static bool write_row(run *it, const row *values) {
  const settings *all = it->system->all;
  if (values->step % all->format.rate == 0) {
    columns_print(it->history.stream, it->system, &all->file_columns, values);
    if (all->screen_columns.count) progress_erase();
    columns_print(it->options->screen, it->system, &all->screen_columns, values);
  }
  if (it->options->plot || it->options->checkpoint || all->run.program == PROGRAM_CURIE) {
    if (!reserve(&it->curve, &it->curve_capacity, it->curve_count + 1, sizeof *it->curve)) return false;
    it->curve[it->curve_count++] = curve_point_of(it->system, values);
  }
  return true;
}

bool records_add(run *it, int replica, const row *values, bool is_last) {
  const bool is_due = wants_snapshot(it, it->at.rows++) || (it->options->snapshots && is_last);
  return (!rank_is_first() || write_row(it, values)) && (!is_due || snapshot_add(it, replica, values->step));
}

/* The new rows go in one write, and are taken back if the disk fills: a row that is cut short would read as numbers. */
bool records_flush(run *it) {
  if (!it->table) return true;
  fflush(it->options->screen);
  if (!memory_flush(&it->history)) return false;
  const size_t first = it->written, count = it->history.size - first;
  if (!it->options->checkpoint) it->history.size = 0;
  it->written = it->history.size;
  const off_t length = it->special ? -1 : lseek(fileno(it->table), 0, SEEK_END);
  if (!count || (fwrite(it->history.text + first, 1, count, it->table) == count && fflush(it->table) == 0)) return true;
  report_failure("%s: %s", it->options->output, strerror(errno));
  if (length >= 0 && ftruncate(fileno(it->table), length) != 0) notify("its last row may be incomplete");
  return false;
}

bool records_close(run *it) {
  const bool flushed = records_flush(it), closed = hdf_series_close(it->snapshots) && flushed;
  if (it->special) return output_commit(it->special) && closed;
  return (!it->table || fclose(it->table) == 0 || complain("%s: %s", it->options->output, strerror(errno))) && closed;
}
