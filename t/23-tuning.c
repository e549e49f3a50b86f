/* Sweeps of defines, and choosing and remembering the fastest. */
#include "harness.h"

static void a_sweep_lists_each_combination(void) {
  char options[WEFT_SWEEP_BYTES];
  EQUAL(weft_sweep(" A=1,2,3\tB=x,y ", 4, options, sizeof options), 6);
  CHECK(strcmp(options, "-DA=2 -DB=y") == 0);
  EQUAL(weft_sweep("", 0, options, sizeof options), 1);
  CHECK(!*options);
  for (const char *const *wrong = (const char *[]){"A", "A=", "=1", "A=1,", "A=,1", "A=1,,2", NULL}; *wrong; wrong++)
    NOT_MADE(weft_sweep(*wrong, 0, NULL, 0), WEFT_INVALID, *wrong);
  NOT_MADE(weft_sweep("A=1,2", 0, options, 4), WEFT_INVALID, "too long");
}

typedef struct {
  weft_buffer *x;
  int runs;
} workload;

static void run(weft_stream *in, weft_module *module, void *context) {
  workload *work = context;
  work->runs++;
  weft_launch(in, weft_module_kernel(module, "k"), weft_range(1), work->x);
}

static bool is_odd(weft_stream *in, void *context) {
  uint32_t x = 0;
  return weft_read(in, ((workload *)context)->x, &x, sizeof x) == WEFT_OK && x % 2;
}

/* No turns is fastest and wrong; one turn is a million times less work than the next. */
static void the_fastest_right_combination_wins_and_is_remembered(void) {
  const weft_file files[] = {{"k.weft",
                              "static_assert(TURNS >= 0, \"negative\");\n"
                              "KERNEL(k, INOUT(uint, x)) { EACH_INDEX(i) { uint s = x[i] | 1;\n"
                              "  for (int k = 0; k < TURNS; k++) s = s * s + 2;\n x[i] = TURNS ? s : 0; } }",
                              NULL},
                             {0}};
  workload work = {zeros(WEFT_U32, 1), 0};
  weft_tuning job = {"k.weft", files, NULL, "TURNS=0,30000000,-1,1", format("%.9f", seconds_now()), run, is_odd, &work};
  for (int call = 0; call < 2; call++) {
    char winner[WEFT_SWEEP_BYTES];
    work.runs = 0;
    weft_module_destroy(MADE(weft_module_tune(stream, &job, winner)));
    CHECK(strcmp(winner, "-DTURNS=1") == 0 && (work.runs == 0) == call);
  }
  job.sweep = "TURNS=-1,0";
  NOT_MADE(weft_module_tune(stream, &job, NULL), WEFT_INVALID, "no combination works", "-DTURNS=0", "wrong");
}

TEST_MAIN(TEST_ON("cpu", a_sweep_lists_each_combination), TEST(the_fastest_right_combination_wins_and_is_remembered))
