/* Combines the device's partial sums, and sorts the kept samples for their quantiles. */
#include "statistics.h"

#include <math.h>
#include <stdlib.h>

/* Sorting a row takes as much again as the row. */
static const double MEMORY_PART = 0.25;

static size_t segments_in(size_t samples) { return (samples + SEGMENT - 1) / SEGMENT; }

bool statistics_open(statistics *found, const batch *part) {
  const ensemble *run = part->run;
  const size_t rows = ensemble_rows(run), segments = segments_in(part->capacity);
  const int64_t room = (int64_t)fmax(ensemble_reals(run, MEMORY_PART) / (double)rows, 1);
  found->stride = (run->samples + room - 1) / room;
  found->kept_count = found->level_count ? (run->samples + found->stride - 1) / found->stride : 0;
  found->sums = weft_buffer_create(run->engine.device, run->engine.precision, rows * segments * MOMENT_FIELDS);
  found->tallies = weft_buffer_create(run->engine.device, WEFT_I64, segments * TALLY_FIELDS);
  found->kept = weft_buffer_create(run->engine.device, run->engine.precision, rows * found->kept_count);
  if (!found->sums || !found->tallies || !found->kept) return complain_weft();
  return (found->counts = allocate(rows, sizeof(double))) && (found->means = allocate(rows, sizeof(double))) &&
         (found->deviations = allocate(rows, sizeof(double))) &&
         (found->quantiles = allocate(rows * found->level_count, sizeof(double))) &&
         (found->host_sums =
              allocate(rows * segments * MOMENT_FIELDS * (rank_is_first() ? rank_count() : 1), sizeof(double))) &&
         (found->host_tallies = allocate(segments * TALLY_FIELDS, sizeof(int64_t)));
}

void statistics_free(statistics *found) {
  free(found->counts);
  free(found->means);
  free(found->deviations);
  free(found->quantiles);
  free(found->host_sums);
  free(found->host_tallies);
}

/* Chan, Golub and LeVeque's update. Until the finish a deviation holds the sum of squares about the mean. */
static void merge(statistics *found, size_t row, const double *sums) {
  const double count = sums[MOMENT_COUNT], before = found->counts[row];
  if (count == 0) return;
  const double offset = sums[MOMENT_FIRST] / count, shift = sums[MOMENT_CENTRE] + offset - found->means[row];
  const double share = count / (before + count);
  found->counts[row] += count;
  found->means[row] += shift * share;
  found->deviations[row] += sums[MOMENT_SECOND] - offset * sums[MOMENT_FIRST] + shift * (shift * before * share);
}

void statistics_queue(const statistics *found, const batch *part) {
  const ensemble *run = part->run;
  weft_stream *stream = run->engine.stream;
  weft_module *module = run->system.module;
  weft_kernel *moments = weft_module_kernel(module, "moments");
  const size_t rows = ensemble_rows(run);
  const size_t items = moments ? segments_in(part->count) * weft_kernel_signature(moments)->group[0] : 0;
  const int64_t first_slot = part->start / found->stride,
                last_slot = (part->start + part->samples.total - 1) / found->stride;
  weft_launch(stream, moments, weft_range(items, rows), part->results, part->capacity, part->count, found->sums);
  weft_launch(stream, weft_module_kernel(module, "tally"), weft_range(items), part->outcomes, part->count,
              found->tallies);
  if (found->kept_count)
    weft_launch(stream, weft_module_kernel(module, "keep"), weft_range(last_slot - first_slot + 1, rows), part->results,
                part->capacity, part->first, skipped_samples(), part->count, run->samples, found->stride, first_slot,
                found->kept_count, found->kept);
}

bool statistics_add(statistics *found, const batch *part) {
  weft_stream *stream = part->run->engine.stream;
  const size_t rows = ensemble_rows(part->run), segments = segments_in(part->count), fields = rows * MOMENT_FIELDS;
  const dealing all = {(part->samples.total + part->samples.run - 1) / part->samples.run, 1};
  statistics_queue(found, part);
  if (weft_read(stream, found->tallies, found->host_tallies, segments * TALLY_FIELDS * sizeof(int64_t)) != WEFT_OK)
    return complain_weft();
  if (!read_reals(stream, weft_slice(found->sums, 0, segments * fields), found->host_sums) ||
      !dealt_collect(all, found->host_sums, fields * sizeof *found->host_sums))
    return false;
  for (size_t i = 0; i < segments * TALLY_FIELDS; i++) found->tally[i % TALLY_FIELDS] += found->host_tallies[i];
  for (size_t i = 0; rank_is_first() && i < all.total * rows; i++)
    merge(found, i % rows, found->host_sums + i * MOMENT_FIELDS);
  return true;
}

/* One rank has filled each slot, and the others hold zeros there, so the sum of their bits is that one's value. */
static bool join_kept(const statistics *found, weft_stream *stream) {
  enum { PIECE = 1 << 18 };
  const size_t total = rank_count() > 1 ? weft_buffer_count(found->kept) : 0;
  const size_t size = weft_type_size(weft_buffer_type(found->kept));
  void *values = allocate(total ? PIECE : 0, size);
  bool done = values;
  for (size_t at = 0; done && at < total; at += PIECE) {
    const weft_span piece = weft_slice(found->kept, at, total - at < PIECE ? total - at : PIECE);
    done = weft_read(stream, piece, values, piece.count * size) == WEFT_OK || complain_weft();
    ranks_reduce(RANKS_SUM, WEFT_U32, values, piece.count * size / sizeof(uint32_t));
    weft_write(stream, piece, values, piece.count * size);
  }
  free(values);
  return done;
}

/* How many values of a sorted row are finite. */
static bool count_finite(const statistics *found, weft_stream *stream, size_t offset, int64_t *count) {
  int64_t low = 0, high = found->kept_count;
  while (low < high) {
    const int64_t middle = (low + high) / 2;
    double value;
    if (!read_reals(stream, weft_slice(found->kept, offset + middle, 1), &value)) return false;
    if (isfinite(value))
      low = middle + 1;
    else
      high = middle;
  }
  *count = low;
  return true;
}

/* Between neighbouring ranks it interpolates linearly, as NumPy and R do by default. */
static bool find_quantiles(statistics *found, const ensemble *run, size_t row) {
  weft_stream *stream = run->engine.stream;
  const size_t offset = row * found->kept_count;
  int64_t count = found->kept_count;
  if (weft_sort(stream, weft_slice(found->kept, offset, count), NULL) != WEFT_OK) return complain_weft();
  if (found->counts[row] < run->samples && !count_finite(found, stream, offset, &count)) return false;
  for (int level = 0; level < found->level_count; level++) {
    const double rank = found->levels[level] * (count - 1), beyond = rank - floor(rank);
    double pair[2] = {NAN, 0};
    if (count && !read_reals(stream, weft_slice(found->kept, offset + (size_t)rank, beyond > 0 ? 2 : 1), pair))
      return false;
    found->quantiles[level * ensemble_rows(run) + row] = pair[0] + beyond * (pair[1] - pair[0]);
  }
  return true;
}

bool statistics_finish(statistics *found, const ensemble *run) {
  const size_t rows = ensemble_rows(run);
  found->own_steps = found->tally[TALLY_STEPS];
  ranks_reduce(RANKS_SUM, WEFT_I64, found->tally, TALLY_FIELDS);
  ranks_broadcast(found->counts, rows * sizeof *found->counts);
  for (size_t row = 0; row < rows; row++) {
    const double count = found->counts[row], squares = found->deviations[row];
    if (count == 0) found->means[row] = NAN;
    found->deviations[row] = count == 0 ? NAN : count == 1 || squares < 0 ? 0 : sqrt(squares / (count - 1));
  }
  if (!join_kept(found, run->engine.stream)) return false;
  for (size_t row = rank_index(); found->level_count && row < rows; row += rank_count())
    if (!find_quantiles(found, run, row)) return false;
  ranks_reduce(RANKS_SUM, WEFT_U64, found->quantiles, rows * found->level_count);
  return true;
}

int64_t statistics_failures(const statistics *found) {
  int64_t failed = 0;
  for (int status = 0; status < ODE_STATUSES; status++) failed += ODE_FAILED(status) ? found->tally[status] : 0;
  return failed;
}
