/* The preconditioner equals a serial reference's on every kind of pattern and size of block. The CPU also runs the
 * shape that GPUs use, so that it is tested where there is none. */
#include "ilu-systems.h"

enum { ROWS = 900 };

static void check_patterns(weft_ilu_options options) {
  for (pattern_kind kind = 0; kind < FULL; kind++) {
    const block_matrix a = make_matrix(kind, ROWS, 2);
    for (options.method = WEFT_ILU_ILU0; options.method <= WEFT_ILU_DILU; options.method++) {
      context("pattern %d, method %d, tiles of %d", kind, options.method, options.tile_rows);
      check_options(&a, options);
    }
  }
}

static void every_pattern(void) { check_patterns((weft_ilu_options){0}); }
static void every_pattern_in_wide_tiles(void) { check_patterns((weft_ilu_options){.shape = WEFT_ILU_WIDE}); }

static void every_pattern_in_serial_tiles(void) {
  for (int rows = 1; rows < 100; rows *= 7)
    check_patterns((weft_ilu_options){.shape = WEFT_ILU_SERIAL, .tile_rows = rows});
}

static void every_pattern_in_colours(void) { check_patterns((weft_ilu_options){.ordering = WEFT_ILU_MULTICOLOUR}); }

static void every_block_size(void) {
  for (int block = 1; block <= WEFT_ILU_MAX_BLOCK; block += is_slow_to_compile() ? 2 : 1) {
    context("blocks of %d", block);
    const block_matrix a = make_matrix(RESERVOIR, ROWS, block);
    check_options(&a, (weft_ilu_options){0});
  }
}

TEST_MAIN(TEST(every_pattern), TEST_ON("cpu", every_pattern_in_wide_tiles), TEST(every_pattern_in_serial_tiles),
          TEST(every_pattern_in_colours), TEST(every_block_size))
