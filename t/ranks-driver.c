/* Lets t/49-ranks.py use apps/common's ranks and halos: ranks-driver ACTION [RANK] */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/halo.h"
#include "common/json.h"
#include "common/options.h"
#include "common/output.h"
#include "common/ranks.h"

#define EXPECT(condition) ((condition) || complain("line %d: %s", __LINE__, #condition))

static bool check_splits(void) {
  for (int parts = 1; parts < 7; parts++)
    for (int64_t total = 0; total < 20; total++)
      for (int part = 0; part < parts; part++) {
        const int64_t start = split_start(total, parts, part), end = split_start(total, parts, part + 1);
        if (!EXPECT(end - start == total / parts + (part < total % parts))) return false;
        for (int64_t i = start; i < end; i++)
          if (!EXPECT(split_owner(total, parts, i) == part)) return false;
      }
  int64_t starts[4];
  split_by_weight((double[]){0, 6, 1, 2, 3, 0, 4, 2}, 8, 3, starts);
  return EXPECT(starts[0] == 0 && starts[1] == 2 && starts[2] == 5 && starts[3] == 8);
}

static bool check_sums(void) {
  const int me = rank_index(), count = rank_count();
  double sums[] = {me, 0.5};
  int64_t least = 7 - me, total, word = me + 42;
  ranks_reduce(RANKS_SUM, WEFT_F64, sums, 2);
  ranks_reduce(RANKS_MIN, WEFT_I64, &least, 1);
  ranks_broadcast(&word, sizeof word);
  return EXPECT(2 * sums[0] == count * (count - 1) && 2 * sums[1] == count && least == 8 - count && word == 42) &&
         EXPECT(ranks_sum_before(me + 1, &total) == me * (me + 1) / 2 && total == count * (count + 1) / 2) &&
         EXPECT(ranks_any(me == count - 1) && !ranks_any(false));
}

/* Rank a sends a + b records to rank b, so some lots are empty. */
static bool check_deal(void) {
  int64_t counts[8];
  int records[128], used = 0;
  for (int to = 0; to < rank_count(); to++)
    for (counts[to] = 0; counts[to] < rank_index() + to; counts[to]++) records[used++] = 10 * rank_index() + to;
  int *came = ranks_deal(records, sizeof *records, counts);
  bool good = came;
  for (int from = 0, at = 0; good && from < rank_count(); from++) {
    good = EXPECT(counts[from] == from + rank_index());
    for (int i = 0; good && i < counts[from]; i++) good = EXPECT(came[at++] == 10 * from + rank_index());
  }
  free(came);
  return good;
}

static bool take_in_order(void *context, const void *records, size_t count) {
  int64_t *next = context;
  for (size_t i = 0; i < count; i++)
    if (!EXPECT(((const int64_t *)records)[i] == (*next)++)) return false;
  return true;
}

static bool check_funnel(void) {
  const int64_t count = rank_index() == 1 ? 2500000 : rank_index() * 3;
  int64_t total, taken = 0, *mine = allocate((size_t)count, sizeof *mine);
  const int64_t first = ranks_sum_before(count, &total);
  for (int64_t i = 0; mine && i < count; i++) mine[i] = first + i;
  const bool good = mine && ranks_funnel(mine, sizeof *mine, (size_t)count, take_in_order, &taken);
  free(mine);
  return good && EXPECT(taken == (rank_is_first() ? total : 0));
}

/* A ring whose halos grow from round to round. A buffer's quarters are: to the left, to the right, from each. */
static bool check_halo(weft_device *device) {
  enum { MOST = 100000 };
  const int me = rank_index(), left = (me + rank_count() - 1) % rank_count(), right = (me + 1) % rank_count();
  weft_stream *stream = weft_stream_create(device);
  weft_buffer *cells = weft_buffer_create(device, WEFT_I32, (size_t)4 * MOST);
  halo *ring = halo_create(stream);
  bool good = ring;
  for (int size = 1; good && size <= MOST; size *= 10) {
    weft_span part[4];
    for (int i = 0; i < 4; i++) part[i] = weft_slice(cells, (size_t)i * MOST, (size_t)size);
    weft_fill(stream, part[0], weft_arg_int(size + 10 * me));
    weft_fill(stream, part[1], weft_arg_int(-size - 10 * me));
    const halo_part sends[] = {{left, part[0]}, {left, {0}}, {right, part[1]}};
    static int32_t got[4][MOST];
    good = halo_start(ring, sends, 3, (halo_part[]){{right, part[3]}, {left, part[2]}}, 2) && halo_finish(ring) &&
           (weft_read(stream, cells, got, sizeof got) == WEFT_OK || complain_weft());
    for (int i = 0; good && i < MOST; i++)
      good = EXPECT(got[2][i] == (i < size ? -size - 10 * left : 0) && got[3][i] == (i < size ? size + 10 * right : 0));
  }
  good = good && EXPECT(halo_bytes_sent(ring) == (rank_count() > 1 ? 111111 * 8 : 0));
  halo_destroy(ring);
  return good;
}

static bool check_all(const char *spec) {
  weft_device *device = ranks_open_device(spec);
  const bool good = device && check_splits() && check_sums() && check_deal() && check_funnel() && check_halo(device) &&
                    print_json(ranks_json(device, "things", rank_index() + 1));
  weft_device_close(device);
  return good;
}

/* One rank, or each for -1, fails while the others wait for it and rank 0 has a file half written. */
static bool fail(const char *how, int64_t culprit) {
  output *file = rank_is_first() ? output_open("result") : NULL;
  const bool is_culprit = culprit < 0 || culprit == rank_index();
  notify("a remark");
  if (is_culprit && strcmp(how, "crash") == 0) raise(SIGKILL);
  const bool good = !is_culprit || complain("it went wrong");
  if (good || strcmp(how, "go-on") == 0) ranks_any(false);
  if (good && file) return output_commit(file);
  output_discard(file);
  return good;
}

int main(int argc, char **argv) {
  ranks_start(argc, argv);
  int64_t culprit = -1;
  const command_line line = parse_command(
      &(command_spec){.operands = "check|fail|go-on|crash",
                      .least = 1,
                      .most = 1,
                      .summary = "Tests the ranks.",
                      .options = (option_spec[]){{"rank", "N", "the rank that fails", .integer = &culprit}, {0}}},
      argc, argv);
  return finish(strcmp(line.operands[0], "check") == 0 ? check_all(line.device) : fail(line.operands[0], culprit));
}
