/* Runs a program's tests on each device, and reports them as TAP. */
#include "harness.h"

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

weft_device *device;
weft_stream *stream;
const weft_traits *traits;

static jmp_buf test_end;
static bool is_child;
static char reason[16384], place[1024];
static uint64_t random_state;
enum { PASSED, FAILED, SKIPPED };

/* What the current test has made. */
typedef struct owned {
  struct owned *next;
  void *thing;
  void (*destroy)(void *);
} owned;
static owned *belongings;

static void *own(void *thing, void (*destroy)(void *)) {
  owned *entry = malloc(sizeof *entry);
  if (!thing || !entry) abort();
  *entry = (owned){belongings, thing, destroy};
  belongings = entry;
  return thing;
}

void fail_at(const char *file, int line, const char *pattern, ...) {
  const int length = snprintf(reason, sizeof reason, "%s:%d: %s%s", file, line, place, *place ? ": " : "");
  va_list arguments;
  va_start(arguments, pattern);
  vsnprintf(reason + length, sizeof reason - (size_t)length, pattern, arguments);
  va_end(arguments);
  if (!is_child) longjmp(test_end, FAILED);
  fprintf(stderr, "%s\n", reason);
  _exit(1);
}

void skip(const char *why) {
  snprintf(reason, sizeof reason, "%s", why);
  longjmp(test_end, SKIPPED);
}

void context(const char *pattern, ...) {
  va_list arguments;
  va_start(arguments, pattern);
  vsnprintf(place, sizeof place, pattern, arguments);
  va_end(arguments);
}

void *check_made(const char *file, int line, void *handle) {
  if (!handle) fail_at(file, line, "%s", weft_error());
  return handle;
}

void check_near(const char *file, int line, const char *text, long double got, long double wanted,
                long double tolerance) {
  if (got != wanted && !(fabsl(got - wanted) <= tolerance))
    fail_at(file, line, "%s is %.20Lg, not %.20Lg", text, got, wanted);
}

void check_refused(const char *file, int line, const char *text, bool failed, weft_status status,
                   const char *const *words) {
  if (!failed || weft_error_status() != status)
    fail_at(file, line, "%s did not fail with status %d; the latest error is %d: %s", text, status, weft_error_status(),
            weft_error());
  for (; *words; words++)
    if (!strstr(weft_error(), *words)) fail_at(file, line, "no \"%s\" in: %s", *words, weft_error());
  if (!is_child) weft_stream_wait(stream);
}

void *memory(size_t count, size_t size) { return own(calloc(count + 1, size), free); }

const char *format(const char *pattern, ...) {
  char *text;
  va_list arguments;
  va_start(arguments, pattern);
  if (vasprintf(&text, pattern, arguments) < 0) abort();
  va_end(arguments);
  return own(text, free);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
  (void)status, (void)kind, (void)walk;
  return remove(path);
}

static void remove_folder(void *path) { nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS); }
const char *temporary_folder(void) { return own(mkdtemp((char *)format("/tmp/weft-test-XXXXXX")), remove_folder); }

const char *write_text(const char *path, const char *text) {
  FILE *file = fopen(path, "w");
  CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
  return path;
}

static void destroy_buffer(void *buffer) { weft_buffer_destroy(buffer); }
weft_buffer *zeros(weft_type type, size_t count) {
  return own(MADE(weft_buffer_create(device, type, count)), destroy_buffer);
}

weft_buffer *upload(weft_type type, size_t count, const void *host) {
  weft_buffer *buffer = zeros(type, count);
  OK(weft_write(stream, buffer, host, count * weft_type_size(type)));
  return buffer;
}

void *download(weft_buffer *buffer) {
  const size_t count = weft_buffer_count(buffer), size = weft_type_size(weft_buffer_type(buffer));
  void *host = memory(count, size);
  OK(weft_read(stream, buffer, host, count * size));
  return host;
}

static void restore_traits(void *usual) { *(weft_traits *)traits = *(weft_traits *)usual; }

/* Little shared memory makes short tiles, which compile quickly. */
void pose_as_gpu(void) {
  own(memcpy(memory(1, sizeof *traits), traits, sizeof *traits), restore_traits);
  ((weft_traits *)traits)->info.is_gpu = true;
  ((weft_traits *)traits)->shared_bytes = 14 << 10;
}

/* The module that was loaded last is kept, as tests ask for it again and again. */
static struct {
  char key[1024];
  weft_module *module;
} latest;

weft_kernel *kernel(const char *file, const char *options, const char *name) {
  const char *key = format("%s %s", file, options ? options : "");
  if (!latest.module || strcmp(latest.key, key) != 0) {
    const char *source = getenv("WEFT_SOURCE");
    latest.module = MADE(weft_module_load(device, format("%s/t/kernels/%s", source ? source : ".", file), options));
    snprintf(latest.key, sizeof latest.key, "%s", key);
  }
  return MADE(weft_module_kernel(latest.module, name));
}

void in_child(void (*function)(void)) {
  fflush(stdout);
  const pid_t child = fork();
  if (child == 0) {
    is_child = true;
    alarm(60);
    function();
    _exit(0);
  }
  int outcome;
  CHECK(child > 0 && waitpid(child, &outcome, 0) == child);
  EQUAL(outcome, 0);
}

uint64_t random_bits(void) {
  uint64_t z = random_state += 0x9E3779B97F4A7C15;
  z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9;
  z = (z ^ z >> 27) * 0x94D049BB133111EB;
  return z ^ z >> 31;
}

long random_below(long end) { return (long)(random_bits() % (uint64_t)end); }
double random_between(double low, double high) {
  return low + (high - low) * ((double)(random_bits() >> 11) * 0x1p-53);
}

double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int attempt(const test_case *test) {
  switch (setjmp(test_end)) {
  case FAILED: return FAILED;
  case SKIPPED: return SKIPPED;
  default: break;
  }
  stream = MADE(weft_stream_create(device));
  test->run();
  OK(weft_stream_wait(stream));
  return PASSED;
}

static bool run_test(const test_case *test, int number) {
  *place = 0;
  random_state = 0;
  const double start = seconds_now();
  const int outcome = attempt(test);
  weft_stream_destroy(stream);
  for (owned *entry; (entry = belongings); free(entry)) {
    belongings = entry->next;
    entry->destroy(entry->thing);
  }
  printf("%sok %d - %s: ", outcome == FAILED ? "not " : "", number, traits->info.spec);
  for (const char *c = test->name; *c; c++) putchar(*c == '_' ? ' ' : *c);
  printf(outcome == SKIPPED ? " # SKIP %s\n" : "\n", reason);
  for (char *rest = reason, *line; outcome == FAILED && (line = strsep(&rest, "\n"));) printf("# %s\n", line);
  if (seconds_now() - start > 2) printf("# took %.0f s\n", seconds_now() - start);
  fflush(stdout);
  return outcome != FAILED;
}

int run_tests(const test_case *tests, size_t count) {
  weft_device_info list[64] = {{.available = true}};
  const char *chosen = getenv("WEFT_DEVICE"), *only = getenv("WEFT_TEST");
  size_t devices = 1;
  if (chosen && *chosen)
    snprintf(list[0].spec, sizeof list[0].spec, "%s", chosen);
  else
    devices = weft_devices(list, LENGTH(list));
  int number = 0;
  bool passed = true;
  for (size_t d = 0; d < devices && d < LENGTH(list); d++) {
    if (!list[d].available) continue;
    if (!(traits = weft_device_traits(device = weft_device_open(list[d].spec)))) {
      printf("Bail out! %s\n", weft_error());
      return 1;
    }
    for (const test_case *test = tests; test < tests + count; test++)
      if ((!test->backend || strcmp(test->backend, traits->info.backend) == 0) && (!only || strstr(test->name, only)))
        passed &= run_test(test, ++number);
    latest.module = NULL;
    weft_device_close(device);
  }
  printf("1..%d\n", number);
  return !passed;
}
