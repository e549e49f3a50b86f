/* Fails each allocation and each launch of libweft-ilu's calls in turn. The call says so, and then works when it is
 * made again. t/79-ilu-faults.py looks for the host's leaks. */
#include <errno.h>

#include "../apps/ilu/lib/handle.h"
#include "../core/core.h"
#include "ilu-systems.h"

/* The call that finds its count at 1 fails. Only the test's own thread counts. */
static _Thread_local long allocations, launches;

static struct {
  weft_ilu_pattern pattern;
  weft_ilu_options options;
  weft_ilu *ilu;
  weft_buffer *values, *b, *z, *x;
  bool is_applying;
} it;

/* With one launch a sweep, the forward one leaves marks that the backward one clears. Stale ones would let groups race,
 * which a result seldom shows. */
static void check_marks(void) {
  weft_buffer *flags = it.ilu->arrays[SWEEP_FLAGS], *halfway = it.ilu->arrays[HALFWAY];
  const int32_t *raised = download(flags);
  const int64_t *bits = download(halfway);
  for (size_t k = 0; k < weft_buffer_count(flags); k++) EQUAL(raised[k], 0);
  for (size_t k = 0; k < weft_buffer_count(halfway); k++) EQUAL(bits[k], -1);
}

static bool is_due(long *countdown) { return *countdown > 0 && --*countdown == 0; }

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the linker's --wrap names them */
__typeof__(calloc) __real_calloc, __wrap_calloc;
__typeof__(reallocarray) __real_reallocarray, __wrap_reallocarray;
__typeof__(weft_launch_args) __real_weft_launch_args, __wrap_weft_launch_args;

static void *no_memory(void) {
  errno = ENOMEM;
  return NULL;
}

void *__wrap_calloc(size_t count, size_t size) {
  return is_due(&allocations) ? no_memory() : __real_calloc(count, size);
}

void *__wrap_reallocarray(void *old, size_t count, size_t size) {
  return is_due(&allocations) ? no_memory() : __real_reallocarray(old, count, size);
}

weft_status __wrap_weft_launch_args(weft_stream *queue, weft_kernel *code, weft_extent range, size_t count,
                                    const weft_arg *args) {
  if (it.is_applying && code == it.ilu->forward) check_marks();
  if (!is_due(&launches)) return __real_weft_launch_args(queue, code, range, count, args);
  WEFT_TRY(weft_enter(queue));
  return weft_leave(queue, weft_out_of_memory());
}
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */

static weft_ilu_status create(void) {
  return (it.ilu = weft_ilu_create(stream, &it.pattern, &it.options)) ? WEFT_ILU_OK : weft_ilu_error().status;
}

static weft_ilu_status update(void) { return weft_ilu_update(it.ilu, weft_whole(it.values)); }

static weft_ilu_status apply(void) {
  const weft_ilu_status status = weft_ilu_apply(it.ilu, weft_whole(it.b), weft_whole(it.z));
  EQUAL(weft_stream_wait(stream) == WEFT_OK, status == WEFT_ILU_OK);
  return status;
}

static weft_ilu_status solve(weft_ilu_solver solver) {
  weft_fill(stream, it.x, 0);
  return weft_ilu_solve(it.ilu, weft_whole(it.b), weft_whole(it.x), &(weft_ilu_settings){solver, .tolerance = 0.01},
                        NULL);
}

static weft_ilu_status bicgstab(void) { return solve(WEFT_ILU_BICGSTAB); }
static weft_ilu_status gmres(void) { return solve(WEFT_ILU_GMRES); }

static void make_system(weft_ilu_options options) {
  if (!traits->has_f64) skip("the device has no f64");
  const block_matrix a = make_matrix(RESERVOIR, 900, 2);
  const size_t length = matrix_length(&a);
  it.pattern = pattern_of(&a);
  it.options = options;
  it.is_applying = false;
  it.values = upload(WEFT_F64, matrix_numbers(&a), a.values);
  it.b = upload(WEFT_F64, length, random_vector(length));
  it.z = zeros(WEFT_F64, length);
  it.x = zeros(WEFT_F64, length);
}

/* Makes a call with one failure, and again after that. False if the call ended before the failure was due. */
static bool recovers(weft_ilu_status (*call)(void), long *countdown, long turn) {
  *countdown = turn;
  const weft_ilu_status status = call();
  const bool came = *countdown == 0;
  *countdown = 0;
  if (came && (status != WEFT_ILU_OK || countdown == &launches))
    ILU_FAILS(status != WEFT_ILU_OK, WEFT_ILU_RUNTIME_FAILED, "memory");
  ILU_OK(came && status != WEFT_ILU_OK ? call() : status);
  return came;
}

static void check_same(weft_buffer *found, const double *wanted) {
  EQUAL(distance(weft_buffer_count(found), download(found), wanted), 0);
}

static void fail_each_allocation(weft_ilu_options options) {
  weft_ilu_status (*const calls[])(void) = {create, update, apply, gmres, bicgstab};
  make_system(options);
  const size_t allocated = device->allocated;
  for (size_t k = 0; k < LENGTH(calls); k++) ILU_OK(calls[k]());
  weft_ilu_destroy(it.ilu);
  const double *x = download(it.x), *z = download(it.z);
  long turn = 0;
  for (bool came = true; came;) {
    turn++, came = false;
    for (size_t k = 0; k < LENGTH(calls); k++) {
      context("schedule %d, call %zu, allocation %ld", options.schedule, k, turn);
      came |= recovers(calls[k], &allocations, turn);
    }
    weft_ilu_destroy(it.ilu);
    check_same(it.x, x), check_same(it.z, z);
    EQUAL(device->allocated, allocated);
  }
  CHECK(turn > 30);
}

static void each_allocation_can_fail(void) {
  fail_each_allocation((weft_ilu_options){.ordering = WEFT_ILU_MULTICOLOUR});
  fail_each_allocation((weft_ilu_options){.schedule = WEFT_ILU_GRAPH, .tile_rows = 64});
}

static void fail_each_launch(weft_ilu_options options) {
  make_system(options);
  ILU_OK(create());
  ILU_OK(update());
  ILU_OK(apply());
  ILU_OK(gmres());
  const double *x = download(it.x), *z = download(it.z);
  weft_ilu_status (*const calls[])(void) = {update, apply, gmres};
  long failures = 0;
  for (size_t k = 0; k < LENGTH(calls); k++) {
    for (long turn = 1; true; turn++, failures++) {
      context("call %zu, launch %ld", k, turn);
      it.is_applying = calls[k] == apply;
      const bool came = recovers(calls[k], &launches, turn);
      it.is_applying = false;
      check_marks();
      ILU_OK(apply());
      check_same(it.x, x), check_same(it.z, z);
      if (!came) break;
    }
  }
  CHECK(failures > 10);
  weft_ilu_destroy(it.ilu);
}

static void each_launch_can_fail(void) { fail_each_launch((weft_ilu_options){0}); }
static void each_launch_of_wide_tiles_can_fail(void) { fail_each_launch((weft_ilu_options){.shape = WEFT_ILU_WIDE}); }

TEST_MAIN(TEST_ON("cpu", each_allocation_can_fail), TEST(each_launch_can_fail),
          TEST_ON("cpu", each_launch_of_wide_tiles_can_fail))
