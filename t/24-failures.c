/* Fails each allocation, and each call of a vendor's driver, in turn. The work must then be right, or fail with a
 * sentence; the sanitizers' builds find what it leaks. */
#include <dirent.h>
#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>

#include "../backends/gpu/gpu.h"
#include "../backends/opencl/opencl.h"
#include "harness.h"

/* The call that finds this at 1 fails. Only the test's own thread counts. */
static _Thread_local long countdown;
static bool fails_allocations;

static bool is_due(void) { return countdown > 0 && --countdown == 0; }

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the linker's --wrap names them */
#define WRAP(Result, name, failure, parameters, arguments)               \
  Result __real_##name parameters, __wrap_##name parameters;             \
  Result __wrap_##name parameters {                                      \
    if (!fails_allocations || !is_due()) return __real_##name arguments; \
    errno = ENOMEM;                                                      \
    return failure;                                                      \
  }
typedef void *pointer;
WRAP(pointer, malloc, NULL, (size_t size), (size))
WRAP(pointer, calloc, NULL, (size_t count, size_t size), (count, size))
WRAP(pointer, realloc, NULL, (void *old, size_t size), (old, size))
WRAP(pointer, reallocarray, NULL, (void *old, size_t count, size_t size), (old, count, size))
WRAP(pointer, strdup, NULL, (const char *text), (text))
WRAP(pointer, aligned_alloc, NULL, (size_t alignment, size_t size), (alignment, size))
WRAP(int, posix_memalign, ENOMEM, (void **to, size_t alignment, size_t size), (to, alignment, size))
WRAP(pointer, fopencookie, NULL, (void *with, const char *mode, cookie_io_functions_t how), (with, mode, how))
WRAP(pointer, mmap, MAP_FAILED, (void *at, size_t size, int a, int b, int c, off_t d), (at, size, a, b, c, d))
WRAP(int, pthread_create, EAGAIN, (void *thread, void *how, void *run, void *with), (thread, how, run, with))
WRAP(int, vasprintf, -1, (char **to, const char *pattern, va_list values), (to, pattern, values))
WRAP(int, __vasprintf_chk, -1, (char **to, int flag, const char *pattern, va_list values), (to, flag, pattern, values))
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */

/* ---- The drivers' functions. All take words, so one shape stands in for each. ---- */

#define WORDS long a, long b, long c, long d, long e, long f, long g, long h, long i, long j, long k
#define PASS(function) ((long (*)(WORDS))(void (*)(void))(function))(a, b, c, d, e, f, g, h, i, j, k)

/* What frees or ends something, or names the current device, has no failure that a caller could act on. */
static bool is_due_for(const char *name) {
  const char *const spared[] = {"Release", "Retain", "Unmap",       "Free",      "Destroy",
                                "Unload",  "Ctx",    "GetDevice\n", "EndCapture"};
  char line[64];
  snprintf(line, sizeof line, "%s\n", name);
  for (size_t i = 0; i < LENGTH(spared); i++)
    if (strstr(line, spared[i])) return false;
  return is_due();
}

static opencl_functions real_opencl;
static gpu_functions real_gpu;

#define OPENCL_HOOK(Result, name, ...)                                            \
  static long opencl_##name(WORDS) {                                              \
    if (!is_due_for(#name)) return PASS(real_opencl.name);                        \
    if (sizeof(Result) == sizeof(int)) return OCL_OUT_OF_HOST_MEMORY;             \
    const long words[] = {0, a, b, c, d, e, f, g, h, i, j, k};                    \
    int *error;                                                                   \
    memcpy(&error, &words[count_parameters(TEXT_OF(__VA_ARGS__))], sizeof error); \
    *error = OCL_OUT_OF_HOST_MEMORY;                                              \
    return 0;                                                                     \
  }
#define TEXT_OF(...) #__VA_ARGS__
static int count_parameters(const char *list) {
  int count = 1;
  while (*list) count += *list++ == ',';
  return count;
}
OPENCL_FUNCTIONS(OPENCL_HOOK)

#define GPU_HOOK(field, cuda, hip, ...) \
  static long gpu_##field(WORDS) { return is_due_for(#hip) ? GPU_OUT_OF_MEMORY : PASS(real_gpu.field); }
GPU_FUNCTIONS(GPU_HOOK)

static void hook_driver(bool on) {
#define OPENCL_SET(Result, name, ...) weft_cl.name = (__typeof__(weft_cl.name))(void (*)(void))opencl_##name;
#define GPU_SET(field, ...) api->field = (__typeof__(api->field))(void (*)(void))gpu_##field;
  const bool is_opencl = strcmp(traits->info.backend, "opencl") == 0;
  gpu_functions *api = strcmp(traits->info.backend, "hip") == 0 ? &weft_hip_vendor.api : &weft_cuda_vendor.api;
  if (on && is_opencl) {
    real_opencl = weft_cl;
    OPENCL_FUNCTIONS(OPENCL_SET)
  } else if (on) {
    real_gpu = *api;
    GPU_FUNCTIONS(GPU_SET)
  } else if (is_opencl) {
    weft_cl = real_opencl;
  } else {
    *api = real_gpu;
  }
}

/* ---- Pieces of work. Each returns its last status, and is wrong if that is fine and its result is not. ---- */

enum { COUNT = 40000 };
static const char source[] =
    "#include \"step.h\"\nKERNEL(add, VALUE(int, n), INOUT(int, x)) { EACH_INDEX(i) x[i] += STEP * n; }";
static const weft_file files[] = {{"add.weft", source, NULL}, {"step.h", "#define STEP TWO\n", NULL}, {0}};
static weft_kernel *add;
static bool is_wrong;

static weft_status expect_all(weft_stream *queue, weft_buffer *buffer, int wanted) {
  static int got[COUNT];
  WEFT_TRY(weft_read(queue, buffer, got, sizeof got));
  for (int i = 0; i < COUNT; i++) is_wrong |= got[i] != wanted;
  return WEFT_OK;
}

static weft_status open_device(void) {
  weft_device *opened = weft_device_open(traits->info.spec);
  if (!opened) return weft_error_status();
  is_wrong |= memcmp(weft_device_traits(opened), traits, offsetof(weft_traits, host_memory)) != 0;
  weft_device_close(opened);
  return WEFT_OK;
}

static weft_status load_and_launch(void) {
  weft_module *module = weft_module_from_files(device, files, "add.weft", "-DTWO=2");
  weft_stream *queue = weft_stream_create(device);
  weft_buffer *x = weft_buffer_create(device, WEFT_I32, COUNT);
  weft_launch(queue, weft_module_kernel(module, "add"), weft_range(COUNT), 3, x);
  const weft_status status = expect_all(queue, x, 6);
  weft_buffer_destroy(x);
  weft_stream_destroy(queue);
  weft_module_destroy(module);
  return status;
}

static weft_status copy_across_streams(void) {
  weft_stream *first = weft_stream_create(device), *second = weft_stream_create(device);
  weft_buffer *x = weft_buffer_create(device, WEFT_I32, COUNT), *y = weft_buffer_create(device, WEFT_I32, COUNT);
  weft_event *ready = weft_event_create(device);
  int *host = weft_host_alloc(device, COUNT * sizeof *host);
  for (int i = 0; host && i < COUNT; i++) host[i] = 5;
  weft_write_async(first, x, host, COUNT * sizeof *host);
  weft_launch(first, add, weft_range(COUNT), 1, x);
  weft_event_record(ready, first);
  weft_stream_wait_event(second, ready);
  weft_copy(second, y, x);
  const weft_status status = expect_all(second, y, 7);
  weft_stream_destroy(first);
  weft_stream_destroy(second);
  weft_host_free(device, host);
  weft_event_destroy(ready);
  weft_buffer_destroy(x);
  weft_buffer_destroy(y);
  return status;
}

static weft_status replay_a_graph(void) {
  weft_stream *queue = weft_stream_create(device);
  weft_buffer *x = weft_buffer_create(device, WEFT_I32, COUNT), *y = weft_buffer_create(device, WEFT_I32, COUNT);
  weft_buffer *most = weft_buffer_create(device, WEFT_I32, 1);
  int n, largest = 0;
  weft_record_begin(queue);
  weft_launch(queue, add, weft_range(COUNT), weft_live(&n), x);
  weft_inclusive_scan(queue, y, x);
  weft_reduce(queue, WEFT_MAX, most, y);
  weft_fill(queue, x, weft_arg_int(0));
  weft_launch(queue, add, weft_range(COUNT), weft_live(&n), x);
  weft_graph *graph = weft_record_end(queue);
  for (n = 1; n <= 3; n++) weft_replay(queue, graph);
  weft_status status = expect_all(queue, x, 6);
  if (status == WEFT_OK) status = weft_read(queue, most, &largest, sizeof largest);
  is_wrong |= status == WEFT_OK && largest != (4 + 6) * COUNT;
  weft_graph_destroy(graph);
  weft_buffer_destroy(most);
  weft_buffer_destroy(x);
  weft_buffer_destroy(y);
  weft_stream_destroy(queue);
  return status;
}

/* A text that no cache has. It stays small, as each trial compiles it. */
static weft_status compile(void) {
  static int serial;
  char options[64];
  snprintf(options, sizeof options, "-DTWO=2 -DSERIAL=%ld_%d", (long)weft_now(), serial++);
  weft_module *module = weft_module_from_files(device, files, "add.weft", options);
  is_wrong |= module && !weft_module_kernel(module, "add");
  weft_module_destroy(module);
  return module ? WEFT_OK : weft_error_status();
}

static int open_files(void) {
  int count = 0;
  DIR *folder = MADE(opendir("/proc/self/fd"));
  while (readdir(folder)) count++;
  closedir(folder);
  return count;
}

static void fail_each_call_of(weft_status (*work)(void), const char *name) {
  OK(work());
  const int files_before = open_files();
  const size_t allocated = device->allocated;
  for (long turn = 1, left = 0; left == 0; turn++) {
    context("%s, failing call %ld", name, turn);
    weft_fail(WEFT_OK, "%s", "");
    is_wrong = false;
    countdown = turn;
    const weft_status status = work();
    left = countdown;
    countdown = 0;
    CHECK(!is_wrong);
    if (status != WEFT_OK && (left > 0 || status == WEFT_INVALID || !*weft_error()))
      FAIL("%d: %s", status, weft_error());
    CHECK(left == 0 || turn > 1);
    EQUAL(device->allocated, allocated);
  }
  CHECK(open_files() <= files_before);
}

static void fail_all_work(void) {
  add = MADE(weft_module_kernel(weft_module_from_files(device, files, "add.weft", "-DTWO=2"), "add"));
#define EACH(work) fail_each_call_of(work, #work)
  EACH(open_device);
  EACH(load_and_launch);
  EACH(copy_across_streams);
  EACH(replay_a_graph);
  /* Other backends take too long to compile so often. */
  if (traits->host_memory) EACH(compile);
}

static void each_allocation_can_fail(void) {
  fails_allocations = true;
  fail_all_work();
}

static void each_driver_call_can_fail(void) {
  fails_allocations = false;
  hook_driver(true);
  fail_all_work();
  hook_driver(false);
}

TEST_MAIN(TEST(each_allocation_can_fail), TEST_ON("opencl", each_driver_call_can_fail),
          TEST_ON("cuda", each_driver_call_can_fail), TEST_ON("hip", each_driver_call_can_fail))
