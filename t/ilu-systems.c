/* Makes test systems, and factorises them as a textbook does, in long double. */
#include "ilu-systems.h"

/* ---- Patterns ---- */

typedef struct {
  int32_t rows;
  int64_t *keys;
  size_t count, capacity;
} entry_set;

static void link_rows(entry_set *set, long row, long column) {
  CHECK(set->count < set->capacity);
  set->keys[set->count++] = row * set->rows + column;
}

static void link_both(entry_set *set, long a, long b) {
  if (a < 0 || b < 0) return;
  link_rows(set, a, b);
  link_rows(set, b, a);
}

static void link_wells(entry_set *set, long cells) {
  for (long well = cells; well < set->rows; well++)
    for (int perforation = 0; perforation < (well % 2 ? 20 : 400); perforation++)
      link_both(set, well, random_below(cells));
}

/* Outside an ellipse, or by chance. */
static bool is_inactive(long x, long y, long nx, long ny) {
  return hypot((x + 0.5) / nx - 0.5, (y + 0.5) / ny - 0.5) > 0.52 || random_below(10) == 0;
}

static void link_grid(entry_set *set, long nx, long ny, bool is_reservoir) {
  const long layer = nx * ny, cells = set->rows;
  long *numbers = memory((size_t)(cells + 4 * layer), sizeof *numbers), count = 0;
  for (long cell = 0; cell < cells + 4 * layer; cell++)
    numbers[cell] = cell >= cells || (is_reservoir && is_inactive(cell % nx, cell / nx % ny, nx, ny)) ? -1 : count++;
  set->rows = (int32_t)count + 3 * is_reservoir;
  for (long cell = 0; cell < cells; cell++) {
    const long x = cell % nx, y = cell / nx % ny, throw = is_reservoir && x == nx / 2 && y > 2;
    if (x + 1 < nx) link_both(set, numbers[cell], numbers[cell + 1 + throw *layer]);
    if (y + 1 < ny) link_both(set, numbers[cell], numbers[cell + nx]);
    link_both(set, numbers[cell], numbers[cell + layer]);
    if (is_reservoir && cell % layer % 37 == 5)
      for (int down = 2; down < 4; down++) link_both(set, numbers[cell], numbers[cell + down * layer]);
  }
  link_wells(set, count);
}

static void link_row(entry_set *set, pattern_kind kind, long row) {
  if (kind == BAND)
    for (long column = row > 3 ? row - 3 : 0; column < set->rows && column <= row + 2; column++)
      link_rows(set, row, column);
  for (long column = 0; kind == FULL && column < set->rows; column++) link_rows(set, row, column);
  if (kind == ARROW) link_both(set, row, 0), link_both(set, row, set->rows - 1);
  if (kind != RANDOM && kind != LOWER && kind != UPPER) return;
  for (long k = row % 50 ? random_below(7) : 30; k > 0; k--) {
    const long column = k % 2 ? random_below(set->rows) : (row + set->rows * 8L - 6 + random_below(13)) % set->rows;
    if (kind == RANDOM || (kind == LOWER) == (column < row)) link_rows(set, row, column);
  }
}

static int compare_keys(const void *a, const void *b) {
  return (*(const int64_t *)a > *(const int64_t *)b) - (*(const int64_t *)a < *(const int64_t *)b);
}

static block_matrix make_pattern(pattern_kind kind, int32_t rows, int32_t block, long nx, long ny) {
  entry_set set = {.rows = rows, .capacity = 12 * (size_t)rows + 5000};
  set.keys = memory(set.capacity, sizeof *set.keys);
  if (kind == GRID || kind == RESERVOIR) link_grid(&set, nx, ny, kind == RESERVOIR);
  for (long row = 0; row < set.rows; row++) link_rows(&set, row, row), link_row(&set, kind, row);
  CHECK(set.rows > 0);
  qsort(set.keys, set.count, sizeof *set.keys, compare_keys);
  block_matrix a = {set.rows, block, memory((size_t)set.rows + 1, sizeof(int32_t)), memory(set.count, sizeof(int32_t)),
                    .values = memory(set.count, (size_t)(block * block) * sizeof(double))};
  for (size_t k = 0, count = 0; k < set.count; k++) {
    if (k && set.keys[k] == set.keys[k - 1]) continue;
    a.columns[count++] = (int32_t)(set.keys[k] % set.rows);
    a.starts[set.keys[k] / set.rows + 1] = (int32_t)count;
  }
  return a;
}

block_matrix make_matrix(pattern_kind kind, int32_t rows, int32_t block) {
  const long side = lround(cbrt(rows));
  block_matrix a = make_pattern(kind, rows, block, side + 2, side - 1);
  randomise_values(&a);
  return a;
}

block_matrix make_diffusion(int32_t nx, int32_t ny, int32_t nz, int32_t block) {
  const block_matrix a = make_pattern(GRID, nx * ny * nz, block, nx, ny);
  for (int32_t row = 0; row < a.rows; row++) {
    double *diagonal = block_at(&a, row, row);
    for (int32_t entry = a.starts[row]; entry < a.starts[row + 1]; entry++) {
      double *neighbour = block_at(&a, row, a.columns[entry]);
      for (int k = 0; k < block * block; k++) {
        const double flow = (k % (block + 1) == 0) + random_between(-0.05, 0.05);
        diagonal[k] += neighbour == diagonal ? 0.02 * flow : flow;
        if (neighbour != diagonal) neighbour[k] = -flow;
      }
    }
  }
  return a;
}

static int32_t entry_at(const block_matrix *a, int32_t row, int32_t column) {
  for (int32_t entry = a->starts[row]; entry < a->starts[row + 1]; entry++)
    if (a->columns[entry] == column) return entry;
  return -1;
}

double *block_at(const block_matrix *a, int32_t row, int32_t column) {
  const int32_t entry = entry_at(a, row, column);
  return entry < 0 ? NULL : a->values + (long)entry * a->block * a->block;
}

void randomise_values(block_matrix *a) {
  const int n = a->block;
  for (size_t k = 0; k < matrix_numbers(a); k++) a->values[k] = random_between(-1, 1);
  for (int32_t row = 0; row < a->rows; row++) {
    double *diagonal = block_at(a, row, row);
    for (int i = 0; i < n; i++)
      diagonal[i * n + (i + row) % n] += 1.5 + 0.5 * n * (a->starts[row + 1] - a->starts[row]);
    if (n > 1 && row % n) diagonal[0] = 0;
  }
}

double *random_vector(size_t length) {
  double *x = memory(length, sizeof *x);
  for (size_t i = 0; i < length; i++) x[i] = random_between(-1, 1);
  return x;
}

/* ---- The reference: M = (I + L) (D + U), with L and U in the places of A's blocks ---- */

typedef struct {
  long double at[WEFT_ILU_MAX_BLOCK][WEFT_ILU_MAX_BLOCK];
} square;

struct reference {
  const block_matrix *a;
  square *blocks, *inverses;
  int32_t *order, *rank;
};

static square product(int n, const square *a, const square *b) {
  square c = {{{0}}};
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++) c.at[i][j] += a->at[i][k] * b->at[k][j];
  return c;
}

/* By the Newton-Schulz iteration X <- X (2 - A X), which needs no pivots. */
static square inverse_of(int n, const square *a) {
  square x = {{{0}}};
  long double size = 0;
  for (int k = 0; k < n * n; k++) size += a->at[k / n][k % n] * a->at[k / n][k % n];
  for (int k = 0; k < n * n; k++) x.at[k / n][k % n] = a->at[k % n][k / n] / size;
  for (long double error = 1; error > 1e-11L;) {
    square step = product(n, a, &x);
    error = 0;
    for (int k = 0; k < n * n; k++) {
      error += fabsl(step.at[k / n][k % n] - (k / n == k % n));
      step.at[k / n][k % n] = 2 * (k / n == k % n) - step.at[k / n][k % n];
    }
    x = product(n, &x, &step);
  }
  return x;
}

static void order_rows(reference *it, bool by_colours) {
  const block_matrix *a = it->a;
  int32_t *colours = memory((size_t)a->rows, sizeof *colours), count = 0;
  for (int32_t row = 0; by_colours && row < a->rows; row++)
    for (int32_t other = 0; other < row; other++)
      if (colours[other] == colours[row] && (entry_at(a, row, other) >= 0 || entry_at(a, other, row) >= 0))
        colours[row]++, other = -1;
  for (int32_t colour = 0; count < a->rows; colour++)
    for (int32_t row = 0; row < a->rows; row++)
      if (colours[row] == colour) it->order[it->rank[row] = count++] = row;
}

/* A row's entry whose column is the next after `previous` in the order of elimination; at last the diagonal. */
static int32_t next_entry(const reference *it, int32_t row, int32_t previous) {
  int32_t found = -1;
  for (int32_t entry = it->a->starts[row]; entry < it->a->starts[row + 1]; entry++) {
    const int32_t rank = it->rank[it->a->columns[entry]];
    if (rank > previous && (found < 0 || rank < it->rank[it->a->columns[found]])) found = entry;
  }
  return found;
}

static void eliminate_row(reference *it, int32_t row, bool diagonal_only) {
  const block_matrix *a = it->a;
  const int n = a->block;
  int32_t entry = next_entry(it, row, -1);
  for (int32_t k; (k = a->columns[entry]) != row; entry = next_entry(it, row, it->rank[k])) {
    it->blocks[entry] = product(n, &it->blocks[entry], &it->inverses[k]);
    for (int32_t theirs = a->starts[k]; theirs < a->starts[k + 1]; theirs++) {
      const int32_t j = a->columns[theirs];
      const int32_t mine = it->rank[j] <= it->rank[k] || (diagonal_only && j != row) ? -1 : entry_at(a, row, j);
      if (mine < 0) continue;
      const square change = product(n, &it->blocks[entry], &it->blocks[theirs]);
      for (int i = 0; i < n * n; i++) it->blocks[mine].at[i / n][i % n] -= change.at[i / n][i % n];
    }
  }
  it->inverses[row] = inverse_of(n, &it->blocks[entry]);
}

reference *reference_factorise(const block_matrix *a, const weft_ilu_options *options) {
  const size_t rows = (size_t)a->rows, n = (size_t)a->block;
  reference *it = memory(1, sizeof *it);
  *it = (reference){a, memory((size_t)a->starts[rows], sizeof(square)), memory(rows, sizeof(square)),
                    memory(rows, sizeof(int32_t)), memory(rows, sizeof(int32_t))};
  for (size_t k = 0; k < matrix_numbers(a); k++) it->blocks[k / n / n].at[k / n % n][k % n] = a->values[k];
  order_rows(it, options->ordering == WEFT_ILU_MULTICOLOUR);
  for (size_t k = 0; k < rows; k++) eliminate_row(it, it->order[k], options->method == WEFT_ILU_DILU);
  return it;
}

double *reference_apply(const reference *factors, const double *r) {
  const block_matrix *a = factors->a;
  const int n = a->block;
  square *x = memory((size_t)a->rows, sizeof *x); /* in the first column */
  double *z = memory(matrix_length(a), sizeof *z);
  for (size_t i = 0; i < matrix_length(a); i++) x[i / (size_t)n].at[i % (size_t)n][0] = r[i];
  for (int32_t turn = 0; turn < 2 * a->rows; turn++) {
    const bool is_forward = turn < a->rows;
    const int32_t rank = is_forward ? turn : 2 * a->rows - 1 - turn, row = factors->order[rank];
    for (int32_t entry = a->starts[row]; entry < a->starts[row + 1]; entry++) {
      const int32_t column = a->columns[entry];
      if (column == row || (factors->rank[column] < rank) != is_forward) continue;
      const square change = product(n, &factors->blocks[entry], &x[column]);
      for (int i = 0; i < n; i++) x[row].at[i][0] -= change.at[i][0];
    }
    if (!is_forward) x[row] = product(n, &factors->inverses[row], &x[row]);
    for (int i = 0; i < n; i++) z[(long)row * n + i] = (double)x[row].at[i][0];
  }
  return z;
}

double relative_residual(const block_matrix *a, const double *b, const double *x) {
  const long n = a->block;
  long double left = 0, whole = 0;
  for (long i = 0; i < a->rows * n; i++) {
    long double sum = b[i];
    for (long entry = a->starts[i / n]; entry < a->starts[i / n + 1]; entry++)
      for (long j = 0; j < n; j++)
        sum -= (long double)a->values[(entry * n + i % n) * n + j] * x[a->columns[entry] * n + j];
    left += sum * sum;
    whole += (long double)b[i] * b[i];
  }
  return (double)sqrtl(left / whole);
}

/* ---- The device ---- */

weft_buffer *upload_reals(weft_type type, size_t count, const double *numbers) {
  if (type != WEFT_F32) return upload(WEFT_F64, count, numbers);
  float *narrow = memory(count, sizeof *narrow);
  for (size_t i = 0; i < count; i++) narrow[i] = (float)numbers[i];
  return upload(WEFT_F32, count, narrow);
}

double *download_reals(weft_buffer *buffer) {
  if (weft_buffer_type(buffer) == WEFT_F64) return download(buffer);
  const float *narrow = download(buffer);
  double *numbers = memory(weft_buffer_count(buffer), sizeof *numbers);
  for (size_t i = 0; i < weft_buffer_count(buffer); i++) numbers[i] = narrow[i];
  return numbers;
}

weft_ilu_pattern pattern_of(const block_matrix *a) {
  return (weft_ilu_pattern){.rows = a->rows, .block = a->block, .starts = a->starts, .columns = a->columns};
}

weft_ilu *factorised(const block_matrix *a, weft_ilu_options options) {
  if (!traits->has_f64 && options.precision != WEFT_F32) skip("the device has no f64");
  const weft_ilu_pattern pattern = pattern_of(a);
  weft_ilu *ilu = weft_ilu_create(stream, &pattern, &options);
  if (!ilu) FAIL("%s", weft_ilu_error().text);
  ILU_OK(weft_ilu_update(ilu, weft_whole(upload_reals(options.precision, matrix_numbers(a), a->values))));
  return ilu;
}

/* ---- The device against the reference ---- */

bool is_slow_to_compile(void) { return !traits->info.is_gpu && !traits->groups_can_wait; }

double *applied(weft_ilu *ilu, size_t length, const double *r) {
  const weft_type real = weft_ilu_describe(ilu)->options.precision;
  weft_buffer *z = upload_reals(real, length, random_vector(length));
  ILU_OK(weft_ilu_apply(ilu, weft_whole(upload_reals(real, length, r)), weft_whole(z)));
  return download_reals(z);
}

double distance(size_t length, const double *got, const double *wanted) {
  double difference = 0, size = 0;
  for (size_t i = 0; i < length; i++) {
    CHECK(isfinite(got[i]));
    difference = fmax(difference, fabs(got[i] - wanted[i]));
    size = fmax(size, fabs(wanted[i]));
  }
  return difference / size;
}

/* Two vectors, so that anything that the first leaves behind would show. */
double error_of(weft_ilu *ilu, const block_matrix *a) {
  const reference *factors = reference_factorise(a, &weft_ilu_describe(ilu)->options);
  const size_t length = matrix_length(a);
  double worst = 0;
  for (int turn = 0; turn < 2; turn++) {
    const double *r = random_vector(length);
    worst = fmax(worst, distance(length, applied(ilu, length, r), reference_apply(factors, r)));
  }
  return worst;
}

double check_options(const block_matrix *a, weft_ilu_options options) {
  weft_ilu *ilu = factorised(a, options);
  const double error = error_of(ilu, a);
  weft_ilu_destroy(ilu);
  NEAR(error, 0, options.storage != WEFT_ILU_FULL || options.precision == WEFT_F32 ? 3e-6 : 1e-14);
  return error;
}
