/* Reads Matrix Market strictly: every entry that the header promises, each once, and nothing else. */
#include "market.h"

#include <ctype.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#define ZLIB_CONST
#include <zlib.h>

#include "common/output.h"
#include "common/program.h"
#include "common/text.h"
#include "decimal.h"
#include "weft-ilu.h"

enum { SHOWN = 40, GZIP_WINDOW = 16 + MAX_WBITS };

typedef enum { GENERAL, SYMMETRIC, SKEW } symmetry;

typedef struct {
  const char *path;
  char *text;
  const char *at, *body; /* the cursor; the line after the sizes */
  size_t size;
  const char *sizes_at, *block_at;
  bool has_banner, is_array, is_pattern;
  symmetry mirror;
  int64_t rows, columns, promised, block[2];
  matrix_entry *entries;
  size_t count;
} reader;

/* ---- Text ---- */

/* Frees `packed`. A file may hold several members, as `cat a.gz b.gz` and bgzip make them. */
static char *unpack(const char *path, char *packed, size_t *size) {
  z_stream stream = {.next_in = (const Bytef *)packed};
  const Bytef *end = stream.next_in + *size;
  char *bytes = NULL;
  size_t capacity = 0, length = 0;
  int status = inflateInit2(&stream, GZIP_WINDOW);
  bool has_room = true;
  while (status == Z_OK && (has_room = reserve(&bytes, &capacity, length + *size + 2, 1))) {
    stream.avail_in = (uInt)MIN(end - stream.next_in, INT_MAX);
    stream.next_out = (Bytef *)bytes + length;
    stream.avail_out = (uInt)MIN(capacity - length - 1, INT_MAX);
    status = inflate(&stream, Z_NO_FLUSH);
    length = (size_t)((char *)stream.next_out - bytes);
    if (status == Z_STREAM_END && stream.next_in < end && *stream.next_in) status = inflateReset(&stream);
  }
  if (status == Z_STREAM_END && bytes) {
    bytes[ *size = length] = '\0';
  } else {
    if (has_room) notify("%s: the compressed data is %s", path, status == Z_BUF_ERROR ? "cut short" : "damaged");
    free(bytes);
    bytes = NULL;
  }
  inflateEnd(&stream);
  free(packed);
  return bytes;
}

static size_t count_lines(const char *from, const char *to) {
  size_t count = 1;
  for (; (from = memchr(from, '\n', (size_t)(to - from))); from++) count++;
  return count;
}

PRINTF_LIKE(3) static void report(const reader *in, const char *at, const char *format, ...) {
  char message[512];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(message, sizeof message, format, arguments);
  va_end(arguments);
  /* A word from the file must not steer the terminal. */
  for (char *c = message; *c; c++)
    if (iscntrl((unsigned char)*c)) *c = '?';
  notify("%s, line %zu: %s", in->path, count_lines(in->text, at), message);
}
#define reject(...) (report(__VA_ARGS__), always_false())

static bool is_blank(char c) { return c == ' ' || c == '\t'; }
static bool ends_line(char c) { return c == '\n' || c == '\0' || c == '%'; }
static bool ends_word(char c) { return is_blank(c) || ends_line(c); }
static int word_length(const char *at) { return (int)MIN(strcspn(at, " \t\n"), SHOWN); }

static const char *skip_blanks(const char *at) {
  while (is_blank(*at)) at++;
  return at;
}

/* Passes over blank lines and comments. */
static const char *next_content(const char *at) {
  for (;; at++) {
    if (*at == '%') at = strchrnul(at, '\n');
    if (*at != '\n' && !is_blank(*at)) return at;
  }
}

static const char *last_line(const reader *in) {
  const char *end = in->text + in->size;
  return end > in->text && end[-1] == '\n' ? end - 1 : end;
}

static bool reject_word(const reader *in, const char *what) {
  const char *at = in->at;
  if (!*at) return reject(in, at, "the file is cut short: %s is missing", what);
  if (ends_line(*at)) return reject(in, at, "%s is missing", what);
  return reject(in, at, "'%.*s' is not %s", word_length(at), at, what);
}

static inline bool read_real(reader *in, const char *what, double *value) {
  const char *end = scan_decimal(in->at, value);
  if (!end || !ends_word(*end)) return reject_word(in, what);
  in->at = skip_blanks(end);
  return true;
}

/* Some programs write even indices as reals, 1.0e+00. */
static inline bool read_whole(reader *in, const char *what, int64_t *value) {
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
  in->at = skip_blanks(end);
  return true;
}

/* ---- The header ---- */

/* Passes over the next word if it is this one, in any letter case. */
static bool take_word(reader *in, const char *word) {
  const size_t length = strlen(word);
  if (strncasecmp(in->at, word, length) != 0 || !ends_word(in->at[length])) return false;
  in->at = skip_blanks(in->at + length);
  return true;
}

static bool read_banner(reader *in) {
  in->has_banner = true;
  if (!take_word(in, "matrix") && !take_word(in, "vector")) return reject_word(in, "the word matrix");
  in->is_array = take_word(in, "array");
  if (!in->is_array && !take_word(in, "coordinate")) return reject_word(in, "a format (coordinate or array)");
  if (take_word(in, "complex")) return reject(in, in->at, "the numbers are complex, and only real ones can be solved");
  in->is_pattern = !in->is_array && take_word(in, "pattern");
  if (!in->is_pattern && !take_word(in, "real") && !take_word(in, "double") && !take_word(in, "integer") &&
      !take_word(in, "unsigned-integer"))
    return reject_word(in, "a field (real, integer or pattern)");
  if (take_word(in, "symmetric") || take_word(in, "hermitian"))
    in->mirror = SYMMETRIC;
  else if (take_word(in, "skew-symmetric"))
    in->mirror = SKEW;
  else if (!take_word(in, "general"))
    return reject_word(in, "a symmetry (general, symmetric or skew-symmetric)");
  return true;
}

static bool read_comment(reader *in) {
  in->at += strspn(in->at, "% \t");
  if (!in->has_banner && take_word(in, "MatrixMarket") && !read_banner(in)) return false;
  if (take_word(in, "ISTL_STRUCT") && take_word(in, "blocked")) {
    in->block_at = in->at;
    if (!read_whole(in, "a block size", &in->block[0]) || !read_whole(in, "a block size", &in->block[1])) return false;
  }
  in->at = strchrnul(in->at, '\n');
  return true;
}

static bool read_sizes(reader *in) {
  in->sizes_at = in->at;
  if (!*in->at) return reject(in, last_line(in), "the file ends before the line with the sizes");
  if (!read_whole(in, "a number of rows", &in->rows) || !read_whole(in, "a number of columns", &in->columns))
    return false;
  if (!in->has_banner) in->is_array = ends_line(*in->at);
  if (!in->is_array && !read_whole(in, "a number of entries", &in->promised)) return false;
  if (!ends_line(*in->at))
    return reject(in, in->at, "there are too many sizes for %s", in->is_array ? "an array" : "a matrix");
  if (MIN(in->rows, in->columns) < 1 || MAX(in->rows, in->columns) > INT32_MAX)
    return reject(in, in->at, "the size is %ld x %ld, but each side must be 1 to %d", in->rows, in->columns, INT32_MAX);
  if (in->mirror && in->rows != in->columns)
    return reject(in, in->at, "a symmetric matrix of %ld x %ld is not square", in->rows, in->columns);
  if (in->is_array)
    in->promised = in->mirror ? in->rows * (in->rows + (in->mirror == SKEW ? -1 : 1)) / 2 : in->rows * in->columns;
  in->body = in->at;
  return true;
}

static bool open_file(reader *in, const char *path) {
  *in = (reader){.path = path};
  char *bytes = read_bytes(path, &in->size);
  if (bytes && in->size >= 2 && memcmp(bytes, "\x1f\x8b", 2) == 0) bytes = unpack(path, bytes, &in->size);
  if (!(in->at = in->text = make_text(path, bytes, &in->size))) return false;
  while (*(in->at += strspn(in->at, " \t\n")) == '%')
    if (!read_comment(in)) return false;
  return read_sizes(in);
}

static void close_file(reader *in) {
  free(in->text);
  free(in->entries);
}

/* ---- The entries ---- */

static inline bool read_index(reader *in, const char *what, int64_t limit, int32_t *index) {
  int64_t number;
  if (!read_whole(in, what, &number)) return false;
  if (number == 0) return reject(in, in->at, "%s is 0: the file is zero-based, but Matrix Market counts from 1", what);
  if (number > limit) return reject(in, in->at, "%s is %ld, beyond the size of %ld", what, number, limit);
  *index = (int32_t)(number - 1);
  return true;
}

/* An array runs down its columns, and if it is mirrored holds the lower triangle alone. */
static void step_through_array(const reader *in, matrix_entry *entry) {
  if (++entry->row < in->rows) return;
  entry->column++;
  entry->row = in->mirror ? entry->column + (in->mirror == SKEW) : 0;
}

static bool read_entries(reader *in) {
  /* The file's length bounds the memory, whatever the header claims. */
  const size_t most = MIN((size_t)in->promised, count_lines(in->body, in->text + in->size));
  if (!(in->entries = allocate(most, (in->mirror ? 2 : 1) * sizeof *in->entries))) return false;
  matrix_entry entry = {.row = in->mirror == SKEW, .value = 1};
  for (int64_t done = 0; done < in->promised; done++) {
    if (!*(in->at = next_content(in->at)))
      return reject(in, last_line(in), "the file is cut short: it has %ld of the %ld entries that line %zu promises",
                    done, in->promised, count_lines(in->text, in->sizes_at));
    if (!in->is_array && !(read_index(in, "a row index", in->rows, &entry.row) &&
                           read_index(in, "a column index", in->columns, &entry.column)))
      return false;
    if (!in->is_pattern && !read_real(in, "a finite number", &entry.value)) return false;
    if (!ends_line(*in->at))
      return reject(in, in->at, "'%.*s' follows a complete entry%s", word_length(in->at), in->at,
                    in->is_pattern ? " of a pattern" : "; complex numbers cannot be solved");
    if (in->mirror == SKEW && entry.row == entry.column && entry.value != 0)
      return reject(in, in->at, "a skew-symmetric matrix has only zeros on its diagonal");
    in->entries[in->count++] = entry;
    if (in->mirror && entry.row != entry.column)
      in->entries[in->count++] =
          (matrix_entry){entry.column, entry.row, in->mirror == SKEW ? -entry.value : entry.value};
    if (in->is_array) step_through_array(in, &entry);
  }
  return !*(in->at = next_content(in->at)) ||
         reject(in, in->at, "there are more entries than the %ld that line %zu promises", in->promised,
                count_lines(in->text, in->sizes_at));
}

/* Lines are not kept with the entries, so this walks through the text again. */
static const char *find_entry(const reader *in, size_t index) {
  const char *at = next_content(in->body);
  for (size_t k = 0; (k += in->mirror && in->entries[k].row != in->entries[k].column ? 2 : 1) <= index;)
    at = next_content(strchrnul(at, '\n'));
  return at;
}

static bool reject_repeat(const reader *in, size_t index) {
  const matrix_entry *entry = &in->entries[index];
  size_t first = 0;
  while (in->entries[first].row != entry->row || in->entries[first].column != entry->column) first++;
  return reject(in, find_entry(in, index), "the entry (%d, %d) is repeated from line %zu%s", entry->row + 1,
                entry->column + 1, count_lines(in->text, find_entry(in, first)),
                in->mirror ? "; a symmetric file holds one triangle" : "");
}

/* ---- Matrices and vectors ---- */

static bool choose_block(const reader *in, int32_t *block) {
  if (in->rows != in->columns)
    return reject(in, in->sizes_at, "the matrix is not square: it is %ld x %ld", in->rows, in->columns);
  if (!*block && in->block_at &&
      (in->block[0] != in->block[1] || in->block[0] < 1 || in->block[0] > WEFT_ILU_MAX_BLOCK))
    return reject(in, in->block_at, "blocks are square with 1 to %d rows, not %ld x %ld; --block chooses others",
                  WEFT_ILU_MAX_BLOCK, in->block[0], in->block[1]);
  if (!*block) *block = in->block_at ? (int32_t)in->block[0] : 1;
  return in->rows % *block == 0 ||
         reject(in, in->sizes_at, "the %ld rows are not divisible by the block size, %d", in->rows, *block);
}

/* With fewer entries than block rows a diagonal is missing, and its row is found without memory for all rows. */
static bool has_enough_entries(const reader *in, const block_matrix *a) {
  if (in->count >= (size_t)a->rows) return true;
  bool *has_diagonal = allocate(in->count + 1, sizeof *has_diagonal);
  if (!has_diagonal) return false;
  for (const matrix_entry *entry = in->entries; entry < in->entries + in->count; entry++)
    if (entry->row / a->block == entry->column / a->block && (size_t)(entry->row / a->block) < in->count)
      has_diagonal[entry->row / a->block] = true;
  int32_t row = 0;
  while (has_diagonal[row]) row++;
  free(has_diagonal);
  return reject(in, in->sizes_at, "the diagonal is missing in %s: %zu entries are too few for %ld rows",
                name_row(row, a->block).text, in->count, in->rows);
}

bool market_read_matrix(const char *path, int32_t block, block_matrix *a) {
  reader in;
  size_t repeated = SIZE_MAX;
  *a = (block_matrix){0};
  bool done = open_file(&in, path) && choose_block(&in, &block) && read_entries(&in);
  if (done) *a = (block_matrix){.rows = (int32_t)(in.rows / block), .block = block};
  done =
      done && has_enough_entries(&in, a) &&
      (matrix_assemble(a, in.entries, in.count, &repeated) || (repeated != SIZE_MAX && reject_repeat(&in, repeated)));
  close_file(&in);
  return done;
}

static bool has_length(const reader *in, size_t length) {
  if (MIN(in->rows, in->columns) != 1)
    return reject(in, in->sizes_at, "a right-hand side is one column, not %ld x %ld", in->rows, in->columns);
  return (size_t)(in->rows * in->columns) == length ||
         reject(in, in->sizes_at, "the right-hand side has the wrong length: %ld, for a matrix of %zu rows",
                in->rows * in->columns, length);
}

double *market_read_vector(const char *path, size_t length) {
  reader in;
  double *vector = NULL;
  bool *given = NULL;
  bool done = open_file(&in, path) && has_length(&in, length) && read_entries(&in) &&
              (vector = allocate(length, sizeof *vector)) && (given = allocate(length, sizeof *given));
  for (size_t k = 0; done && k < in.count; k++) {
    const int32_t index = in.entries[k].row + in.entries[k].column;
    done = !given[index] || reject_repeat(&in, k);
    given[index] = true;
    vector[index] = in.entries[k].value;
  }
  close_file(&in);
  free(given);
  if (done) return vector;
  free(vector);
  return NULL;
}

bool market_write_vector(const char *path, const double *vector, size_t length, int32_t block) {
  output *file = output_open(path);
  if (!file) return false;
  FILE *stream = output_stream(file);
  fprintf(stream, "%%%%MatrixMarket matrix array real general\n%% ISTL_STRUCT blocked %d 1\n%zu 1\n", block, length);
  for (size_t i = 0; i < length; i++) fprintf(stream, "%.17g\n", vector[i]);
  return output_commit(file);
}
