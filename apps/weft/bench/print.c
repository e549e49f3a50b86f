/* A sheet as a table for the terminal, and as CSV. */
#include <math.h>
#include <string.h>

#include "common/table.h"
#include "sheet.h"

enum { CASE_WIDTH = 30, CELL_WIDTH = 21 };

static void print_device(FILE *stream, size_t number, const column *device) {
  fprintf(stream, "%zu  %s on %s: %s", number, device->spec, device->machine, device->name);
  if (device->units) fprintf(stream, ", %d units", device->units);
  fputs(device->portable ? ", portable\n" : "\n", stream);
  if (!device->bandwidth) return;
  fprintf(stream, "   roofline: %s", show_rate(device->bandwidth, "B").text);
  if (device->peak_f32) fprintf(stream, ", %s in f32", show_rate(device->peak_f32, "FLOP").text);
  if (device->peak_f64) fprintf(stream, ", %s in f64", show_rate(device->peak_f64, "FLOP").text);
  fputc('\n', stream);
}

static void print_cell(FILE *stream, const column *device, const result *it) {
  if (!is_timed(it)) {
    fprintf(stream, " %9s%*s", it ? outcome_names[it->status] : "-", CELL_WIDTH - 9, "");
    return;
  }
  char spread[16], share[16] = "";
  snprintf(spread, sizeof spread, "+-%.0f%%", 100 * it->spread);
  if (!isnan(roofline_share(device, it))) snprintf(share, sizeof share, "%.0f%%", 100 * roofline_share(device, it));
  fprintf(stream, " %9s %-5s %5s", show_time(it->seconds).text, spread, share);
}

static void print_heading(FILE *stream, const sheet *all, const char *program) {
  fprintf(stream, "\n%-*s", CASE_WIDTH, program);
  for (size_t i = 0; i < all->column_count; i++)
    fprintf(stream, " %3zu %-*.*s", i + 1, CELL_WIDTH - 4, CELL_WIDTH - 4, all->columns[i].spec);
  fputc('\n', stream);
}

static void print_reasons(FILE *stream, size_t number, const column *device) {
  for (const result *it = device->results; it < device->results + device->count; it++)
    if (it->status != RIGHT && it->status != SKIPPED)
      fprintf(stream, "%zu  %s: %s %s, %s %s: %s: %s\n", number, device->spec, it->program, it->name, it->precision,
              it->size, outcome_names[it->status], it->reason);
}

void sheet_print(const sheet *all, FILE *stream) {
  for (size_t i = 0; i < all->column_count; i++) print_device(stream, i + 1, &all->columns[i]);
  for (const sheet_row *row = all->rows; row && row < all->rows + all->row_count; row++) {
    const result *key = row->key;
    if (row == all->rows || strcmp(key->program, row[-1].key->program) != 0) print_heading(stream, all, key->program);
    fprintf(stream, "  %-*s %-3s %-5s", CASE_WIDTH - 12, key->name, key->precision, key->size);
    for (size_t i = 0; i < all->column_count; i++) print_cell(stream, &all->columns[i], row->cells[i]);
    fputc('\n', stream);
  }
  fputs("\nEach cell has the median time, its spread, and the share of the device's roofline.\n", stream);
  for (size_t i = 0; i < all->column_count; i++) print_reasons(stream, i + 1, &all->columns[i]);
}

static void write_result(row_writer *row, const column *device, const result *it) {
  const char *const texts[] = {device->machine,
                               device->date,
                               device->spec,
                               device->name,
                               device->portable ? "yes" : "no",
                               it->program,
                               it->name,
                               it->precision,
                               it->size,
                               it->problem,
                               it->variant,
                               outcome_names[it->status],
                               it->reason,
                               it->unit};
  const double figures[] = {
      it->items, it->bytes, it->operations, it->seconds, is_timed(it) ? it->spread : NAN, roofline_share(device, it)};
  for (size_t i = 0; i < COUNT_OF(texts); i++) row_text(row, texts[i]);
  for (size_t i = 0; i < COUNT_OF(figures); i++) {
    if (isnan(figures[i]))
      row_text(row, "");
    else
      row_real(row, figures[i]);
  }
  row_end(row);
}

void sheet_write_csv(const sheet *all, FILE *stream) {
  fputs("machine,date,spec,device,portable,program,case,precision,size,problem,variant,status,reason,unit,"
        "items,bytes,operations,seconds,spread,roofline_share\n",
        stream);
  row_writer row = {.stream = stream};
  for (const column *device = all->columns; device < all->columns + all->column_count; device++)
    for (size_t i = 0; i < device->count; i++) write_result(&row, device, &device->results[i]);
}
