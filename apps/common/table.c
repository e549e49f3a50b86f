/* Finds the header and the separator of a CSV file, reads its columns, and writes rows. */
#include "table.h"

#include <csv.h>
#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "lines.h"
#include "numbers.h"
#include "text.h"

enum { MAX_TITLE_LINES = 1000, NUMBER_BYTES = 64 };

typedef struct {
  size_t first_byte, first_cell, count, line;
} record;

/* A pass over the file. */
typedef struct {
  line_reader lines;
  struct csv_parser parser;
  record current;
  size_t line;
  bool failed, is_over;
  /* Each separator is tried on the same first lines, which a pipe gives only once. A NUL ends each. */
  char *head;
  size_t head_size, head_capacity, head_used;
  bool has_header;
  /* The row that came closest to being the header, with any separator, for the message if none is. */
  const char *const *required;
  size_t best_found, best_line;
  const char *best_missing;
} reader;

struct table {
  char *path;
  char *pool;      /* every cell's text, each ended by a NUL */
  size_t *cells;   /* offsets into the pool */
  record *records; /* the header, then the rows that are held */
  size_t pool_size, cell_count, record_count;
  size_t pool_capacity, cell_capacity, record_capacity;
  size_t row_count, first_held;
  size_t header_end;  /* its last line */
  char separator;     /* runs of spaces count as one, so then no cell is empty */
  bool decimal_comma; /* some cell can only be a number with a decimal comma */
  struct stat status; /* of the file, before its first pass */
  reader pass;
};

static bool is_spaced(const table *data) { return data->separator == ' '; }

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

static void on_cell(void *text, size_t length, void *context) {
  table *data = context;
  reader *state = &data->pass;
  if (is_spaced(data) && !length) return;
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

static bool is_header(table *data, record *row) {
  reader *state = &data->pass;
  if (is_spaced(data) && row->count > 1 && strcmp(cell_of(data, row, 0), "#") == 0) row->first_cell++, row->count--;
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
  return first[0] == '#' && (first[1] == ' ' || (is_spaced(data) && !first[1]) || cells < data->records[0].count);
}

static void free_from(table *data, const record *row) {
  data->pool_size = row->first_byte;
  data->cell_count = row->first_cell;
}

static void on_record(int ending, void *context) {
  (void)ending;
  table *data = context;
  reader *state = &data->pass;
  record row = state->current;
  if (state->failed) return;
  const size_t cells = row.count;
  while (row.count && !*cell_of(data, &row, row.count - 1)) row.count--;
  /* Any sentence can pass for a header of words, so that is only the row just above the data. */
  if (is_spaced(data) && !state->has_header && data->record_count && row.count && is_comment(data, &row, cells))
    data->record_count = 0;
  if (!row.count || (data->record_count ? is_comment(data, &row, cells) : !is_header(data, &row))) {
    free_from(data, &state->current);
    return;
  }
  if (!data->record_count) data->header_end = state->line;
  state->failed = !reserve(&data->records, &data->record_capacity, data->record_count + 1, sizeof row);
  if (!state->failed) data->records[data->record_count++] = row;
}

static const char *take_line(reader *state) {
  const bool is_known = state->head_used < state->head_size;
  const char *line = is_known ? state->head + state->head_used : lines_next(&state->lines);
  state->failed = state->lines.failed;
  if (!line || (state->has_header && !is_known)) return line;
  const size_t size = strlen(line) + 1;
  if (!is_known) {
    state->failed = !reserve(&state->head, &state->head_capacity, state->head_size + size, 1);
    if (state->failed) return NULL;
    memcpy(state->head + state->head_size, line, size);
    state->head_size += size;
  }
  state->head_used += size;
  return line;
}

static void parse(table *data, const char *text) {
  reader *state = &data->pass;
  const size_t length = strlen(text);
  if (csv_parse(&state->parser, text, length, on_cell, on_record, data) != length && !state->failed)
    state->failed = !complain("%s, line %zu: %s", data->path, state->line, csv_strerror(csv_error(&state->parser)));
}

/* Adds at most one record. It gives false at the end of the file, or at a failure. */
static bool split_line(table *data) {
  reader *state = &data->pass;
  const char *line = state->failed ? NULL : take_line(state);
  state->is_over = !line;
  if (line) {
    state->line++;
    if (!state->parser.quoted) state->current = (record){data->pool_size, data->cell_count, 0, state->line};
    parse(data, line);
    parse(data, "\n");
  } else if (state->parser.quoted && data->record_count && !state->failed) {
    state->failed = !complain("%s, line %zu: a quotation mark is never closed", data->path, state->current.line);
  }
  return line && !state->failed;
}

static void start_splitting(table *data) {
  reader *state = &data->pass;
  csv_free(&state->parser);
  csv_init(&state->parser, 0);
  csv_set_delim(&state->parser, (unsigned char)data->separator);
  state->line = state->head_used = 0;
}

/* Reads up to the first row, which settles the header. */
static bool find_header(table *data, const char *const *required) {
  reader *state = &data->pass;
  state->required = required;
  for (const char *separator = ",;\t| "; *separator && !data->record_count && !state->failed; separator++) {
    data->separator = *separator;
    data->pool_size = data->cell_count = 0;
    start_splitting(data);
    while ((data->record_count ? data->record_count < 2 : state->line < MAX_TITLE_LINES) && split_line(data)) continue;
  }
  state->has_header = data->record_count;
  if (state->failed || state->has_header) return !state->failed;
  if (state->best_found)
    return complain("%s, line %zu: the header has no column %s", data->path, state->best_line, state->best_missing);
  bool is_blank = state->is_over;
  for (size_t i = 0; i < state->head_size; i++) is_blank = is_blank && strchr(" \t", state->head[i]);
  if (is_blank) return complain("%s is empty", data->path);
  return complain("%s has no header row with a column %s", data->path, required[0]);
}

static void end_pass(table *data) {
  lines_close(&data->pass.lines);
  csv_free(&data->pass.parser);
  free(data->pass.head);
  data->pass = (reader){0};
}

/* Whether the row is held, once the file has been read on to it. Unless `keeps`, the rows before it are dropped. */
static bool read_row(table *data, size_t row, bool keeps) {
  while (data->first_held + data->record_count - 1 <= row) {
    if (!keeps && data->record_count > 1) {
      free_from(data, &data->records[1]);
      data->first_held++;
      data->record_count = 1;
    }
    if (!split_line(data)) return false;
  }
  return true;
}

static const record *record_of(const table *data, size_t row) { return &data->records[1 + row - data->first_held]; }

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

static bool check_row(table *data, const record *row) {
  const size_t columns = table_columns(data);
  if (row->count > columns || (is_spaced(data) && row->count < columns))
    return complain("%s, line %zu: the row has %zu cells, but the header has %zu", data->path, row->line, row->count,
                    columns);
  for (size_t column = 0; column < row->count && !data->decimal_comma; column++) {
    const char *cell = cell_of(data, row, column);
    data->decimal_comma = parse_with_comma(cell, &(double){0}) && !could_be_grouped(cell, ',');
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

bool table_number(const table *data, size_t row, size_t column, double *value) {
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

int table_find_once(const table *data, const char *name) {
  const int column = table_find(data, name);
  if (column >= 0 && find_in(data, data->records, name, (size_t)column + 1) < 0) return column;
  report_failure("%s, line %zu: the header has %s column %s", data->path, data->records[0].line,
                 column < 0 ? "no" : "more than one", name);
  return -1;
}

double *table_numbers(const table *data, const char *name) {
  const int column = table_find_once(data, name);
  double *values = column < 0 ? NULL : allocate(table_rows(data), sizeof *values);
  for (size_t row = 0; values && row < table_rows(data); row++) {
    if (table_number(data, row, (size_t)column, &values[row])) continue;
    free(values);
    return NULL;
  }
  return values;
}

/* ---- The table ---- */

static bool check_rows(table *data, bool keeps) {
  for (; read_row(data, data->row_count, keeps); data->row_count++)
    if (!check_row(data, record_of(data, data->row_count))) return false;
  return !data->pass.failed;
}

/* Only a regular file can be read again, so any other keeps its rows. */
static table *first_pass(const char *path, const char *const *required, bool keeps) {
  table *data = allocate(1, sizeof *data);
  if (!data) return NULL;
  keeps = keeps || strcmp(path, "-") == 0 || stat(path, &data->status) != 0 || !S_ISREG(data->status.st_mode);
  data->path = format_text("%s", path);
  if (data->path && lines_open(&data->pass.lines, data->path) && find_header(data, required) &&
      check_rows(data, keeps)) {
    end_pass(data);
    return data;
  }
  table_free(data);
  return NULL;
}

table *table_read(const char *path, const char *const *required) { return first_pass(path, required, true); }

table *table_scan(const char *path, const char *const *required) { return first_pass(path, required, false); }

static bool complain_of_change(const table *data) { return complain("%s changed while it was read", data->path); }

static bool is_unchanged(const table *data) {
  struct stat now;
  return fstat(fileno(data->pass.lines.file), &now) == 0 && now.st_size == data->status.st_size &&
         now.st_mtim.tv_sec == data->status.st_mtim.tv_sec && now.st_mtim.tv_nsec == data->status.st_mtim.tv_nsec;
}

/* The header is known, so this starts on the line below it. */
static bool start_again(table *data) {
  reader *state = &data->pass;
  end_pass(data);
  if (data->record_count > 1) free_from(data, &data->records[1]);
  data->record_count = 1;
  state->has_header = true;
  data->first_held = 0;
  start_splitting(data);
  lines_open(&state->lines, data->path);
  while (state->line < data->header_end && lines_next(&state->lines)) state->line++;
  return !state->lines.failed && (is_unchanged(data) || complain_of_change(data));
}

bool table_seek(table *data, size_t row) {
  if (row < data->first_held && !start_again(data)) return false;
  if (read_row(data, row, false)) return true;
  return !data->pass.failed && complain_of_change(data);
}

void table_free(table *data) {
  if (!data) return;
  end_pass(data);
  free(data->path);
  free(data->pool);
  free(data->cells);
  free(data->records);
  free(data);
}

size_t table_rows(const table *data) { return data->row_count; }

size_t table_columns(const table *data) { return data->records[0].count; }

int table_find(const table *data, const char *name) { return find_in(data, data->records, name, 0); }

const char *table_name(const table *data, size_t column) { return cell_of(data, data->records, column); }

const char *table_cell(const table *data, size_t row, size_t column) {
  const record *found = record_of(data, row);
  return column < found->count ? cell_of(data, found, column) : "";
}

bool table_complain(const table *data, size_t row, const char *name, const char *format, ...) {
  char cause[512];
  va_list values;
  va_start(values, format);
  vsnprintf(cause, sizeof cause, format, values);
  va_end(values);
  return complain("%s, line %zu, column %s: %s", data->path, record_of(data, row)->line, name, cause);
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
