/* Results of `weft bench`, from this machine or from files, as a table with a column for each device. */
#ifndef TOOL_BENCH_SHEET_H
#define TOOL_BENCH_SHEET_H

#include <stdio.h>

#include "../devices.h"
#include "common/benchmark.h"

enum { MOST_CASES = 2000 };

typedef enum { RIGHT, WRONG, FAILED, CRASHED, HUNG, SKIPPED } outcome;
extern const char *const outcome_names[];

/* The tool's large cases that give a device's roofline, and NULL. The first measures arithmetic. */
extern const char *const roofline_cases[];

/* No text is NULL or has a control character. */
typedef struct {
  const char *program, *name, *precision, *size, *problem;
  const char *variant, *unit, *reason;
  outcome status;
  double seconds; /* NaN unless it is right and was timed */
  double spread, bytes, operations, items;
} result;

typedef struct {
  const char *machine, *date, *spec, *name;
  int units;
  bool portable;
  double bandwidth, peak_f32, peak_f64; /* the roofline, in bytes and operations a second; 0 if not measured */
  result *results;
  size_t count;
} column;

typedef struct {
  const result *key;                 /* the first of its cells that names the problem */
  const result *cells[MOST_DEVICES]; /* NULL where it was not run */
} sheet_row;

typedef struct {
  json_t *devices; /* owns the texts */
  column columns[MOST_DEVICES];
  size_t column_count;
  sheet_row *rows; /* by program, then by case */
  size_t row_count, row_capacity;
} sheet;

/* Each adds devices to a sheet, which starts as zeros. `origin` is what messages call the entry, which is taken over.
 */
bool sheet_add(sheet *all, json_t *device, const char *origin);
bool sheet_read(sheet *all, const char *path);
void sheet_free(sheet *all);

/* A new document that sheet_read takes. */
json_t *sheet_json(const sheet *all);

/* Reads one entry of a list of results. On failure it prints nothing, and gives the reason. */
const char *result_parse(result *to, json_t *entry);

const sheet_row *sheet_find(const sheet *all, const result *like);
bool sheet_all_right(const sheet *all);
static inline bool is_timed(const result *it) { return it && it->seconds > 0; }

/* The least time that the device's roofline allows, over the time taken; NaN if that is not known. */
double roofline_share(const column *device, const result *it);

/* Its items, or else whichever of bytes and operations limits it, in a second. */
figure_text show_main_rate(const column *device, const result *it);

/* ---- Ways to show one ---- */

void sheet_print(const sheet *all, FILE *stream);
void sheet_write_csv(const sheet *all, FILE *stream);
void sheet_write_html(const sheet *all, FILE *stream);

/* Holds each device against itself in an earlier sheet. It fails if a case is no longer right, or slower by more than
 * `threshold`, a fraction, beyond the spreads. `changes` is a JSON array that gets what differs. */
bool sheet_compare(const sheet *all, const sheet *earlier, double threshold, FILE *stream, json_t *changes);

#endif
