/* Deals a file's entries to the ranks that own their rows, and checks what only all entries together can show. */
#include "files.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/numbers.h"
#include "common/output.h"
#include "common/ranks.h"
#include "market.h"
#include "weft-ilu.h"

typedef struct {
  const char *path;
  market_reader in; /* the other ranks have only its header */
  entry_list mine;
} source;

static bool open_source(source *file, const char *path) {
  *file = (source){.path = path};
  if (rank_is_first() && !market_open(&file->in, path)) return false;
  ranks_broadcast(&file->in.header, sizeof file->in.header);
  return true;
}

static void close_source(source *file) {
  market_close(&file->in);
  free(file->mine.items);
}

#define reject_sizes(file, ...) market_reject((file)->path, (file)->in.header.sizes_line, __VA_ARGS__)

/* A vector may be saved as a row. */
static int32_t row_of(const source *file, const matrix_entry *entry) {
  return file->in.header.rows == 1 ? entry->column : entry->row;
}

static int owner_of(const source *file, const block_matrix *a, const matrix_entry *entry) {
  return split_owner(a->all_rows, rank_count(), row_of(file, entry) / a->block);
}

/* Sends off the entries from `first` on, and appends those that come. `counts` has room for two numbers a rank. */
static bool deal(source *file, const block_matrix *a, size_t first, int64_t *counts) {
  entry_list *mine = &file->mine;
  matrix_entry *sorted = allocate(mine->count - first, sizeof *sorted);
  if (!sorted) return false;
  int64_t *next = counts + rank_count();
  memset(counts, 0, 2 * (size_t)rank_count() * sizeof *counts);
  for (size_t k = first; k < mine->count; k++) counts[owner_of(file, a, &mine->items[k])]++;
  for (int rank = 1; rank < rank_count(); rank++) next[rank] = next[rank - 1] + counts[rank - 1];
  for (size_t k = first; k < mine->count; k++) sorted[next[owner_of(file, a, &mine->items[k])]++] = mine->items[k];
  matrix_entry *came = ranks_deal(sorted, sizeof *sorted, counts);
  const bool done = came && reserve(&mine->items, &mine->capacity, first + (size_t)counts[0] + 1, sizeof *came);
  if (done) memcpy(mine->items + first, came, (size_t)counts[0] * sizeof *came);
  mine->count = done ? first + (size_t)counts[0] : first;
  free(sorted);
  free(came);
  return done;
}

static bool take_entries(source *file, const block_matrix *a) {
  int64_t *counts = allocate(2 * (size_t)rank_count(), sizeof *counts);
  bool done = counts;
  while (done && !ranks_any(file->in.is_done)) {
    const size_t first = file->mine.count;
    done = (!rank_is_first() || market_read_piece(&file->in, &file->mine)) &&
           (rank_count() == 1 || deal(file, a, first, counts));
  }
  free(counts);
  return done;
}

/* `row` and `column` are the file's, which the entries may no longer have. */
static bool reject_repeat(const source *file, size_t index, int64_t row, int64_t column) {
  const matrix_entry *entry = &file->mine.items[index], *first = file->mine.items;
  while (first->row != entry->row || first->column != entry->column) first++;
  return market_reject(file->path, entry->line, "the entry (%ld, %ld) is repeated from line %ld%s", row + 1, column + 1,
                       first->line, file->in.header.mirror ? "; a symmetric file holds one triangle" : "");
}

/* ---- Matrices ---- */

static bool choose_block(const source *file, int32_t *block) {
  const market_header *header = &file->in.header;
  if (header->rows != header->columns)
    return reject_sizes(file, "the matrix is not square: it is %ld x %ld", header->rows, header->columns);
  if (!*block && header->block_line &&
      (header->block[0] != header->block[1] || header->block[0] < 1 || header->block[0] > WEFT_ILU_MAX_BLOCK))
    return market_reject(file->path, header->block_line,
                         "blocks are square with 1 to %d rows, not %ld x %ld; --block chooses others",
                         WEFT_ILU_MAX_BLOCK, header->block[0], header->block[1]);
  if (!*block) *block = header->block_line ? (int32_t)header->block[0] : 1;
  return header->rows % *block == 0 ||
         reject_sizes(file, "the %ld rows are not divisible by the block size, %d", header->rows, *block);
}

/* With fewer entries than block rows a diagonal is missing, and its row is found without memory for all rows. */
static bool has_enough_entries(const source *file, const block_matrix *a) {
  const entry_list *mine = &file->mine;
  int64_t count = (int64_t)mine->count, row = 0;
  ranks_reduce(RANKS_SUM, WEFT_I64, &count, 1);
  if (count >= a->all_rows) return true;
  bool *has_diagonal = allocate(mine->count + 1, sizeof *has_diagonal);
  if (!has_diagonal) return false;
  for (size_t k = 0; k < mine->count; k++) {
    const int32_t at = mine->items[k].row / a->block;
    if (at == mine->items[k].column / a->block && (size_t)(at - a->first) < mine->count)
      has_diagonal[at - a->first] = true;
  }
  while (has_diagonal[row]) row++;
  free(has_diagonal);
  row = row < a->rows ? a->first + row : INT64_MAX;
  ranks_reduce(RANKS_MIN, WEFT_I64, &row, 1);
  return reject_sizes(file, "the diagonal is missing in %s: %ld entries are too few for %ld rows",
                      name_row(row, a->block).text, count, file->in.header.rows);
}

static bool assemble(source *file, block_matrix *a) {
  size_t repeated = SIZE_MAX;
  if (matrix_assemble(a, &file->mine, &repeated)) return true;
  if (repeated == SIZE_MAX) return false;
  const matrix_entry *entry = &file->mine.items[repeated];
  return reject_repeat(file, repeated, matrix_whole_index(a, entry->row), matrix_whole_index(a, entry->column));
}

bool read_matrix(const char *path, int32_t block, block_matrix *a) {
  source file;
  *a = (block_matrix){0};
  const bool done = open_source(&file, path) && choose_block(&file, &block) &&
                    matrix_begin(a, path, file.in.header.rows / block, block) && take_entries(&file, a) &&
                    has_enough_entries(&file, a) && assemble(&file, a);
  close_source(&file);
  return done;
}

/* ---- Vectors ---- */

static bool has_length(const source *file, int64_t length) {
  const int64_t rows = file->in.header.rows, columns = file->in.header.columns;
  if (MIN(rows, columns) != 1)
    return reject_sizes(file, "a right-hand side is one column, not %ld x %ld", rows, columns);
  return rows * columns == length ||
         reject_sizes(file, "the right-hand side has the wrong length: %ld, for a matrix of %ld rows", rows * columns,
                      length);
}

double *read_vector(const char *path, const block_matrix *a) {
  source file;
  double *vector = NULL;
  bool *given = NULL;
  bool done = open_source(&file, path) && has_length(&file, a->all_rows * a->block) && take_entries(&file, a) &&
              (vector = allocate(matrix_length(a), sizeof *vector)) &&
              (given = allocate(matrix_length(a), sizeof *given));
  for (size_t k = 0; done && k < file.mine.count; k++) {
    const matrix_entry *entry = &file.mine.items[k];
    const int64_t index = row_of(&file, entry) - a->first * a->block;
    done = !given[index] || reject_repeat(&file, k, entry->row, entry->column);
    given[index] = true;
    vector[index] = entry->value;
  }
  close_source(&file);
  free(given);
  if (done) return vector;
  free(vector);
  return NULL;
}

static bool write_numbers(void *stream, const void *numbers, size_t count) {
  for (size_t i = 0; i < count; i++) {
    fputs_unlocked(show_real(((const double *)numbers)[i]).text, stream);
    putc_unlocked('\n', stream);
  }
  return true;
}

bool write_vector(const char *path, const block_matrix *a, const double *vector) {
  output *file = rank_is_first() ? output_open(path) : NULL;
  if (rank_is_first() && !file) return false;
  FILE *stream = file ? output_stream(file) : NULL;
  if (file)
    fprintf(stream, "%%%%MatrixMarket matrix array real general\n%% ISTL_STRUCT blocked %d 1\n%ld 1\n", a->block,
            a->all_rows * a->block);
  if (ranks_funnel(vector, sizeof *vector, matrix_length(a), write_numbers, stream))
    return !file || output_commit(file);
  output_discard(file);
  return false;
}
