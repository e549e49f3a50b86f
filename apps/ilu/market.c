/* Reads Matrix Market strictly: every entry that the header promises, and nothing else. */
#include "market.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>

#include "common/decimal.h"

enum { SHOWN = 40, MOST_TITLES = 10 };

/* ---- Words ---- */

void market_report(const char *path, int64_t line, const char *format, ...) {
  char message[512];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  /* A word from the file must not steer the terminal. */
  for (char *c = message; *c; c++)
    if (iscntrl((unsigned char)*c)) *c = '?';
  report_failure("%s, line %ld: %s", path, line, message);
}
#define reject(in, ...) market_reject((in)->file.path, (in)->next.line, __VA_ARGS__)

static bool is_blank(char c) { return c == ' ' || c == '\t'; }
static bool starts_comment(char c) { return c == '%' || c == '#'; }
static bool ends_line(char c) { return c == '\n' || c == '\0' || starts_comment(c); }
static bool ends_word(char c) { return is_blank(c) || ends_line(c); }
static int word_length(const char *at) { return (int)MIN(strcspn(at, " \t\n"), SHOWN); }

static void pass_over(market_reader *in, size_t length) {
  char *at = in->at + length;
  while (is_blank(*at)) at++;
  in->at = at;
}

/* Passes over blank lines, and perhaps comments. False at the end of the piece. */
static inline bool find_content(market_reader *in, bool skips_comments) {
  for (;; in->at++) {
    if (skips_comments && starts_comment(*in->at)) in->at = strchrnul(in->at, '\n');
    if (*in->at == '\n')
      in->next.line++;
    else if (!is_blank(*in->at))
      return *in->at;
  }
}

static void blank_out(char *from, const char *to, char separator) {
  for (; separator && from < to; from++)
    if (*from == separator) *from = ' ';
}

static bool next_piece(market_reader *in) {
  if (!pieces_next(&in->file)) return false;
  in->at = in->file.text;
  if (in->separator) blank_out(in->at, strchr(in->at, '\0'), in->separator);
  return true;
}

/* At the file's end: no line follows a last newline. */
static int64_t last_line(const market_reader *in) {
  return in->next.line - (in->at > in->file.text ? in->at[-1] == '\n' : in->next.line > 1);
}

static bool reject_word(const market_reader *in, const char *what) {
  const char *at = in->at;
  if (!*at) return reject(in, "the file is cut short: %s is missing", what);
  if (ends_line(*at)) return reject(in, "%s is missing", what);
  return reject(in, "'%.*s' is not %s%s", word_length(at), at, what,
                memchr(at, ',', (size_t)word_length(at)) ? "; write decimals with a point, and no thousands" : "");
}

static inline bool read_real(market_reader *in, const char *what, double *value) {
  const char *end = scan_decimal(in->at, value);
  if (!end || !ends_word(*end)) return reject_word(in, what);
  pass_over(in, (size_t)(end - in->at));
  return true;
}

/* Some programs write even indices as reals, 1.0e+00. */
static inline bool read_whole(market_reader *in, const char *what, int64_t *value) {
  const char *end = in->at;
  int64_t sum = 0;
  for (; *end >= '0' && *end <= '9' && sum < INT32_MAX; end++) sum = sum * 10 + (*end - '0');
  if (end == in->at || !ends_word(*end)) {
    double real;
    end = scan_decimal(in->at, &real);
    if (!end || !ends_word(*end) || real != trunc(real) || real < 0 || real > 0x1p62) return reject_word(in, what);
    sum = (int64_t)real;
  }
  *value = sum;
  pass_over(in, (size_t)(end - in->at));
  return true;
}

/* ---- The header ---- */

/* Passes over the next word if it is this one, in any letter case. */
static bool take_word(market_reader *in, const char *word) {
  const size_t length = strlen(word);
  if (strncasecmp(in->at, word, length) != 0 || !ends_word(in->at[length])) return false;
  pass_over(in, length);
  return true;
}

static bool read_banner(market_reader *in) {
  market_header *header = &in->header;
  header->has_banner = true;
  if (!take_word(in, "matrix") && !take_word(in, "vector")) return reject_word(in, "the word matrix");
  header->is_array = take_word(in, "array");
  if (!header->is_array && !take_word(in, "coordinate")) return reject_word(in, "a format (coordinate or array)");
  if (take_word(in, "complex")) return reject(in, "the numbers are complex, and only real ones can be solved");
  header->is_pattern = !header->is_array && take_word(in, "pattern");
  if (!header->is_pattern && !take_word(in, "real") && !take_word(in, "double") && !take_word(in, "integer") &&
      !take_word(in, "unsigned-integer"))
    return reject_word(in, "a field (real, integer or pattern)");
  if (take_word(in, "symmetric") || take_word(in, "hermitian"))
    header->mirror = MARKET_SYMMETRIC;
  else if (take_word(in, "skew-symmetric"))
    header->mirror = MARKET_SKEW;
  else if (!take_word(in, "general"))
    return reject_word(in, "a symmetry (general, symmetric or skew-symmetric)");
  return true;
}

/* The banner, Flow's comment, another comment, or a title. */
static bool read_remark(market_reader *in) {
  market_header *header = &in->header;
  char *end = strchrnul(in->at, '\n');
  for (const char *separator = ",;"; *separator; separator++) blank_out(in->at, end, *separator);
  in->at += strspn(in->at, "%# \t");
  if (!header->has_banner && take_word(in, "MatrixMarket") && !read_banner(in)) return false;
  if (take_word(in, "ISTL_STRUCT") && take_word(in, "blocked")) {
    header->block_line = in->next.line;
    if (!read_whole(in, "a block size", &header->block[0]) || !read_whole(in, "a block size", &header->block[1]))
      return false;
  }
  in->at = end;
  return true;
}

/* Even a line that starts with a number is a title if it has words, and stands right above the banner. */
static bool is_remark(const market_reader *in) {
  if (!strchr("0123456789+-.", *in->at)) return true;
  const char *end = in->at + strspn(in->at, "0123456789+-.eEdD,; \t"), *below = strchrnul(end, '\n');
  return !in->header.has_banner && !ends_line(*end) &&
         strncasecmp(below + strspn(below, "% \t\n"), "MatrixMarket", strlen("MatrixMarket")) == 0;
}

static bool read_sizes(market_reader *in) {
  market_header *header = &in->header;
  header->sizes_line = in->next.line;
  const char mark = in->at[strcspn(in->at, ",;%#\n")];
  if (mark == ',' || mark == ';') blank_out(in->at, strchr(in->at, '\0'), in->separator = mark);
  if (!read_whole(in, "a number of rows", &header->rows) || !read_whole(in, "a number of columns", &header->columns))
    return false;
  const int64_t rows = header->rows, columns = header->columns;
  if (!header->has_banner) header->is_array = ends_line(*in->at);
  if (!header->is_array && !read_whole(in, "a number of entries", &header->promised)) return false;
  if (!ends_line(*in->at))
    return reject(in, "there are too many sizes for %s", header->is_array ? "an array" : "a matrix");
  if (MIN(rows, columns) < 1 || MAX(rows, columns) > INT32_MAX)
    return reject(in, "the size is %ld x %ld, but each side must be 1 to %d", rows, columns, INT32_MAX);
  if (header->mirror && rows != columns)
    return reject(in, "a symmetric matrix of %ld x %ld is not square", rows, columns);
  if (header->is_array)
    header->promised = header->mirror ? rows * (rows + (header->mirror == MARKET_SKEW ? -1 : 1)) / 2 : rows * columns;
  in->next.row = header->mirror == MARKET_SKEW;
  return true;
}

bool market_open(market_reader *in, const char *path) {
  *in = (market_reader){.next = {.value = 1, .line = 1}};
  if (!pieces_open(&in->file, path)) return false;
  in->at = in->file.text;
  for (int titles = 0;;) {
    const bool has_content = find_content(in, false);
    if (has_content && !starts_comment(*in->at) && (!is_remark(in) || ++titles > MOST_TITLES)) return read_sizes(in);
    if (!has_content && in->file.is_last)
      return market_reject(path, last_line(in), "the file ends before the line with the sizes");
    if (!(has_content ? read_remark(in) : next_piece(in))) return false;
  }
}

void market_close(market_reader *in) { pieces_close(&in->file); }

/* ---- The entries ---- */

static inline bool read_index(market_reader *in, const char *what, int64_t limit, int32_t *index) {
  int64_t number;
  if (!read_whole(in, what, &number)) return false;
  if (number == 0) return reject(in, "%s is 0: the file is zero-based, but Matrix Market counts from 1", what);
  if (number > limit) return reject(in, "%s is %ld, beyond the size of %ld", what, number, limit);
  *index = (int32_t)(number - 1);
  return true;
}

/* An array runs down its columns, and if it is mirrored holds the lower triangle alone. */
static void step_through_array(const market_header *header, matrix_entry *entry) {
  if (++entry->row < header->rows) return;
  entry->column++;
  entry->row = header->mirror ? (int32_t)MIN(entry->column + (int64_t)(header->mirror == MARKET_SKEW), INT32_MAX) : 0;
}

static inline bool read_entry(market_reader *in, entry_list *entries) {
  const market_header *header = &in->header;
  matrix_entry *entry = &in->next;
  if (in->taken++ == header->promised)
    return reject(in, "there are more entries than the %ld that line %ld promises", header->promised,
                  header->sizes_line);
  if (!header->is_array && !(read_index(in, "a row index", header->rows, &entry->row) &&
                             read_index(in, "a column index", header->columns, &entry->column)))
    return false;
  if (!header->is_pattern && !read_real(in, "a finite number", &entry->value)) return false;
  if (!ends_line(*in->at))
    return reject(in, "'%.*s' follows a complete entry%s", word_length(in->at), in->at,
                  header->is_pattern ? " of a pattern" : "; complex numbers cannot be solved");
  if (header->mirror == MARKET_SKEW && entry->row == entry->column && entry->value != 0)
    return reject(in, "a skew-symmetric matrix has only zeros on its diagonal");
  if (entries->count + 2 > entries->capacity &&
      !reserve(&entries->items, &entries->capacity, entries->count + 2, sizeof *entry))
    return false;
  entries->items[entries->count++] = *entry;
  if (header->mirror && entry->row != entry->column)
    entries->items[entries->count++] = (matrix_entry){
        entry->column, entry->row, header->mirror == MARKET_SKEW ? -entry->value : entry->value, entry->line};
  if (header->is_array) step_through_array(header, entry);
  return true;
}

bool market_read_piece(market_reader *in, entry_list *entries) {
  while (find_content(in, true))
    if (!read_entry(in, entries)) return false;
  if (!(in->is_done = in->file.is_last)) return next_piece(in);
  return in->taken == in->header.promised ||
         market_reject(in->file.path, last_line(in),
                       "the file is cut short: it has %ld of the %ld entries that line %ld promises", in->taken,
                       in->header.promised, in->header.sizes_line);
}
