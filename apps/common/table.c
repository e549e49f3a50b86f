/* Finds the header and the separator of a CSV file, reads its columns, and writes rows. */
#include "table.h"

#include <csv.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "numbers.h"
#include "text.h"

enum { MAX_TITLE_LINES = 1000, NUMBER_BYTES = 64 };

typedef struct {
  size_t first_cell, count, line;
} record;

struct table {
  char *path;
  char *pool;      /* every cell's text, each ended by a NUL */
  size_t *cells;   /* offsets into the pool */
  record *records; /* the header, then the rows */
  size_t pool_size, cell_count, record_count;
  size_t pool_capacity, cell_capacity, record_capacity;
  bool spaced;        /* runs of spaces separate the cells, so none is empty */
  bool decimal_comma; /* some cell can only be a number with a decimal comma */
};

static char *cell_of(const table *data, const record *row, size_t column) {
  return data->pool + data->cells[row->first_cell + column];
}

static int fold(char letter) { return letter == ' ' || letter == '-' ? '_' : tolower((unsigned char)letter); }

static bool same_name(const char *cell, const char *name) {
  while (*cell && fold(*cell) == fold(*name)) {
    cell++;
    name++;
  }
  return !*cell && !*name;
}

/* The first column from `start` on that has this name, or -1. */
static int find_in(const table *data, const record *row, const char *name, size_t start) {
  for (size_t column = start; column < row->count; column++)
    if (same_name(cell_of(data, row, column), name)) return (int)column;
  return -1;
}

/* ---- Splitting the text into records ---- */

typedef struct {
  table *data;
  const char *const *required;
  record current;
  size_t line;
  bool failed;
  /* The row that came closest to being the header, with any separator, for the message if none is. */
  size_t best_found, best_line;
  const char *best_missing;
} reader;

static void on_cell(void *text, size_t length, void *context) {
  reader *state = context;
  table *data = state->data;
  if (data->spaced && !length) return;
  state->failed = state->failed || !reserve(&data->pool, &data->pool_capacity, data->pool_size + length + 1, 1) ||
                  !reserve(&data->cells, &data->cell_capacity, data->cell_count + 1, sizeof *data->cells);
  if (state->failed) return;
  char *copy = data->pool + data->pool_size;
  if (length) memcpy(copy, text, length);
  copy[length] = '\0';
  data->cells[data->cell_count++] = (size_t)(trim(copy) - data->pool);
  data->pool_size += length + 1;
  state->current.count++;
}

static bool is_header(reader *state, record *row) {
  table *data = state->data;
  if (data->spaced && row->count > 1 && strcmp(cell_of(data, row, 0), "#") == 0)
    *row = (record){row->first_cell + 1, row->count - 1, row->line};
  data->cells[row->first_cell] += strspn(cell_of(data, row, 0), "# "); /* as numpy.savetxt writes it */
  size_t found = 0;
  const char *missing = NULL;
  for (const char *const *name = state->required; *name; name++) {
    if (find_in(data, row, *name, 0) >= 0)
      found++;
    else if (!missing)
      missing = *name;
  }
  if (missing && found > state->best_found) {
    state->best_found = found;
    state->best_line = row->line;
    state->best_missing = missing;
  }
  return !missing;
}

/* A first cell such as "#3" is a label, unless the row is too short to be data. "#N/A" must not hide a row either. */
static bool is_comment(const table *data, const record *row, size_t cells) {
  const char *first = cell_of(data, row, 0);
  return first[0] == '#' && (first[1] == ' ' || (data->spaced && !first[1]) || cells < data->records[0].count);
}

static void on_record(int ending, void *context) {
  (void)ending;
  reader *state = context;
  table *data = state->data;
  record row = state->current;
  state->current = (record){.first_cell = data->cell_count};
  if (state->failed) return;
  const size_t cells = row.count;
  while (row.count && !*cell_of(data, &row, row.count - 1)) row.count--;
  /* Any sentence can pass for a header of words, so that is only the row just above the data. */
  if (data->spaced && data->record_count == 1 && row.count && is_comment(data, &row, cells)) data->record_count = 0;
  if (!row.count || (data->record_count ? is_comment(data, &row, cells) : !is_header(state, &row))) return;
  state->failed = !reserve(&data->records, &data->record_capacity, data->record_count + 1, sizeof row);
  if (!state->failed) data->records[data->record_count++] = row;
}

/* Leaves no records if this separator gives no header. */
static bool split(reader *state, const char *text, char separator) {
  table *data = state->data;
  data->pool_size = data->cell_count = 0;
  data->spaced = separator == ' ';
  state->current = (record){0};
  struct csv_parser parser;
  csv_init(&parser, 0);
  csv_set_delim(&parser, (unsigned char)separator);
  for (size_t line = 1; *text && !state->failed && (data->record_count || line <= MAX_TITLE_LINES); line++) {
    size_t length = strcspn(text, "\n");
    length += text[length] == '\n';
    if (!state->current.line || (!state->current.count && !parser.quoted)) state->current.line = line;
    if (csv_parse(&parser, text, length, on_cell, on_record, state) != length)
      state->failed = !complain("%s, line %zu: %s", data->path, line, csv_strerror(csv_error(&parser)));
    text += length;
  }
  csv_set_opts(&parser, CSV_STRICT | CSV_STRICT_FINI);
  if (csv_fini(&parser, on_cell, on_record, state) != 0 && data->record_count && !state->failed)
    state->failed = !complain("%s, line %zu: a quotation mark is never closed", data->path, state->current.line);
  csv_free(&parser);
  return !state->failed;
}

static bool find_header(table *data, const char *text, const char *const *required) {
  reader state = {.data = data, .required = required};
  for (const char *separator = ",;\t| "; *separator && !data->record_count; separator++)
    if (!split(&state, text, *separator)) return false;
  if (data->record_count) return true;
  if (state.best_found)
    return complain("%s, line %zu: the header has no column %s", data->path, state.best_line, state.best_missing);
  if (!text[strspn(text, " \t\n")]) return complain("%s is empty", data->path);
  return complain("%s has no header row with a column %s", data->path, required[0]);
}

/* ---- Numbers ---- */

/* Whether `mark` could be a separator of thousands, as in "1,234" and not in "0,234" or "1,23". */
static bool could_be_grouped(const char *cell, char mark) {
  cell += *cell == '-' || *cell == '+';
  const size_t digits = strspn(cell, "0123456789");
  if (digits < 1 || digits > 3 || *cell == '0' || cell[digits] != mark) return false;
  return strspn(cell + digits + 1, "0123456789") == 3 && cell[digits + 4] == '\0';
}

static bool parse_with_comma(const char *cell, double *value) {
  char copy[NUMBER_BYTES];
  const char *comma = strchr(cell, ',');
  if (!comma || snprintf(copy, sizeof copy, "%s", cell) >= (int)sizeof copy) return false;
  copy[comma - cell] = '.';
  return parse_real(copy, value);
}

static bool check_rows(table *data) {
  const size_t columns = table_columns(data);
  for (const record *row = data->records + 1; row < data->records + data->record_count; row++) {
    if (row->count > columns || (data->spaced && row->count < columns))
      return complain("%s, line %zu: the row has %zu cells, but the header has %zu", data->path, row->line, row->count,
                      columns);
    for (size_t column = 0; column < row->count && !data->decimal_comma; column++) {
      const char *cell = cell_of(data, row, column);
      data->decimal_comma = parse_with_comma(cell, &(double){0}) && !could_be_grouped(cell, ',');
    }
  }
  return true;
}

/* Whether the number has both marks, as in "1,234.5" or "1.234,5", with all its thousands in place. */
static bool has_both_marks(const char *text) {
  text += *text == '-' || *text == '+';
  const size_t digits = strspn(text, "0123456789");
  const char mark = text[digits];
  if (digits < 1 || digits > 3 || (mark != ',' && mark != '.')) return false;
  for (text += digits; *text == mark && strspn(text + 1, "0123456789") == 3;) text += 4;
  return *text == (mark == ',' ? '.' : ',');
}

/* Gives a cell without what only typesetting adds, and has one reading: a true minus sign, and such thousands. */
static const char *without_typesetting(const char *cell, char plain[NUMBER_BYTES]) {
  static const char minus[] = "\u2212";
  const bool negative = strncmp(cell, minus, strlen(minus)) == 0;
  if (strlen(cell) >= NUMBER_BYTES || !(negative || has_both_marks(cell))) return cell;
  const char *from = negative ? cell + strlen(minus) - 1 : cell;
  memcpy(plain, from, strlen(from) + 1);
  if (negative) *plain = '-';
  if (!has_both_marks(plain)) return plain;
  char *mark = strpbrk(plain, ",.");
  for (const char thousands = *mark; *mark == thousands; mark += 3) memmove(mark, mark + 1, strlen(mark));
  *mark = '.';
  return plain;
}

static bool read_number(table *data, size_t row, size_t column, double *value) {
  const char *name = table_name(data, column), *cell = table_cell(data, row, column);
  if (!*cell) return table_complain(data, row, name, "the cell is empty");
  char room[NUMBER_BYTES];
  const char *plain = without_typesetting(cell, room);
  const bool has_comma = parse_with_comma(plain, value);
  if (!has_comma && !parse_real(plain, value)) return table_complain(data, row, name, "'%.80s' is not a number", cell);
  if (has_comma != data->decimal_comma && could_be_grouped(plain, has_comma ? ',' : '.'))
    return table_complain(data, row, name,
                          "'%s' may be a decimal or thousands: save the file with decimal points and no separators",
                          cell);
  return true;
}

double *table_numbers(table *data, const char *name) {
  const int column = table_find(data, name);
  const bool unique = column >= 0 && find_in(data, data->records, name, (size_t)column + 1) < 0;
  if (!unique) {
    report_failure("%s, line %zu: the header has %s column %s", data->path, data->records[0].line,
                   column < 0 ? "no" : "more than one", name);
    return NULL;
  }
  double *values = allocate(table_rows(data), sizeof *values);
  for (size_t row = 0; values && row < table_rows(data); row++) {
    if (read_number(data, row, (size_t)column, &values[row])) continue;
    free(values);
    return NULL;
  }
  return values;
}

/* ---- The table ---- */

table *table_read(const char *path, const char *const *required) {
  char *text = read_text(path, NULL);
  table *data = text ? allocate(1, sizeof *data) : NULL;
  if (data) data->path = format_text("%s", path);
  if (!data || !data->path || !find_header(data, text, required) || !check_rows(data)) {
    table_free(data);
    data = NULL;
  }
  free(text);
  return data;
}

void table_free(table *data) {
  if (!data) return;
  free(data->path);
  free(data->pool);
  free(data->cells);
  free(data->records);
  free(data);
}

size_t table_rows(const table *data) { return data->record_count - 1; }

size_t table_columns(const table *data) { return data->records[0].count; }

int table_find(const table *data, const char *name) { return find_in(data, data->records, name, 0); }

const char *table_name(const table *data, size_t column) { return cell_of(data, data->records, column); }

const char *table_cell(const table *data, size_t row, size_t column) {
  const record *found = &data->records[row + 1];
  return column < found->count ? cell_of(data, found, column) : "";
}

bool table_complain(const table *data, size_t row, const char *name, const char *format, ...) {
  char cause[512];
  va_list values;
  va_start(values, format);
  vsnprintf(cause, sizeof cause, format, values);
  va_end(values);
  return complain("%s, line %zu, column %s: %s", data->path, data->records[row + 1].line, name, cause);
}

/* ---- Writing ---- */

static FILE *next_cell(row_writer *row) {
  if (row->started) fputc(',', row->stream);
  row->started = true;
  return row->stream;
}

static bool is_formula(const char *text) {
  return text[0] && strchr("=+-@", text[0]) && text[1] && !parse_real(text, &(double){0}) &&
         !parse_with_comma(text, &(double){0}) && strcasecmp(text + 1, "inf") != 0;
}

void row_text(row_writer *row, const char *text) {
  FILE *stream = next_cell(row);
  const bool quoted = strpbrk(text, ",;\t\"\r\n") != NULL;
  if (quoted) fputc('"', stream);
  if (is_formula(text)) fputc('\'', stream);
  for (; *text; text++) {
    if (*text == '"') fputc('"', stream);
    fputc(*text, stream);
  }
  if (quoted) fputc('"', stream);
}

void row_real(row_writer *row, double value) { fputs(show_real(value).text, next_cell(row)); }

void row_float(row_writer *row, float value) { fputs(show_float(value).text, next_cell(row)); }

void row_integer(row_writer *row, int64_t value) { fprintf(next_cell(row), "%" PRId64, value); }

void row_end(row_writer *row) {
  fputc('\n', row->stream);
  row->started = false;
}
