/* TAP for tests in C. A program lists its tests, and the harness runs each on every device that is present, or on the
 * one that WEFT_DEVICE names. */
#ifndef HARNESS_H
#define HARNESS_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft.h>

#define LENGTH(array) (sizeof(array) / sizeof *(array))

/* The device under test, and a stream that is new for each test. */
extern weft_device *device;
extern weft_stream *stream;
extern const weft_traits *traits;

typedef struct {
  const char *name;
  void (*run)(void);
  const char *backend; /* if not NULL, the test concerns that backend alone */
} test_case;
#define TEST(function) \
  { #function, function, NULL }
#define TEST_ON(backend, function) \
  { #function, function, backend }

int run_tests(const test_case *tests, size_t count);
#define TEST_MAIN(...)                              \
  int main(void) {                                  \
    static const test_case tests[] = {__VA_ARGS__}; \
    return run_tests(tests, LENGTH(tests));         \
  }

/* These end the test. In a forked child they end the process, with a status of 1. */
_Noreturn void fail_at(const char *file, int line, const char *pattern, ...) __attribute__((format(printf, 3, 4)));
_Noreturn void skip(const char *why);

#define FAIL(...) fail_at(__FILE__, __LINE__, __VA_ARGS__)
#define CHECK(condition) ((condition) ? (void)0 : FAIL("%s", #condition))
#define OK(call) ((call) == WEFT_OK ? (void)0 : FAIL("%s: %s", #call, weft_error()))
#define MADE(call) ((__typeof__(call))check_made(__FILE__, __LINE__, (void *)(call)))
#define EQUAL(got, wanted) check_near(__FILE__, __LINE__, #got, got, wanted, 0)
#define NEAR(got, wanted, tolerance) check_near(__FILE__, __LINE__, #got, got, wanted, tolerance)

/* The call gave this status, or NULL, and the thread's error holds each of the texts. It clears the stream's failure.
 */
#define REFUSED(call, status, ...) \
  check_refused(__FILE__, __LINE__, #call, (call) == (status), status, (const char *[]){__VA_ARGS__, NULL})
#define NOT_MADE(call, status, ...) \
  check_refused(__FILE__, __LINE__, #call, !(call), status, (const char *[]){__VA_ARGS__, NULL})

void *check_made(const char *file, int line, void *handle);
void check_near(const char *file, int line, const char *text, long double got, long double wanted,
                long double tolerance);
void check_refused(const char *file, int line, const char *text, bool failed, weft_status status,
                   const char *const *words);

/* Adds a line to the report of the test's failure, such as the case that a loop has reached. */
void context(const char *pattern, ...) __attribute__((format(printf, 1, 2)));

/* All of these fail the test if they cannot do their work, and what they return lasts until the test ends. */
void *memory(size_t count, size_t size);
const char *format(const char *pattern, ...) __attribute__((format(printf, 1, 2)));
const char *temporary_folder(void);
const char *write_text(const char *path, const char *text);
weft_buffer *zeros(weft_type type, size_t count);
weft_buffer *upload(weft_type type, size_t count, const void *host);
void *download(weft_buffer *buffer);

/* Changes the device's traits until the test ends, so that the library's algorithms take their kernels for a GPU. */
void pose_as_gpu(void);

/* A kernel from a file in t/kernels/. */
weft_kernel *kernel(const char *file, const char *options, const char *name);

/* Runs a function in a forked child, and fails unless that ends well within a minute. */
void in_child(void (*function)(void));

/* A sequence that starts anew in each test. */
uint64_t random_bits(void);
long random_below(long end);
double random_between(double low, double high);

double seconds_now(void);

#endif
