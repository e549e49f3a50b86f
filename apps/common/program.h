/* What every program does alike: report errors, allocate, and end with the right status.
 *
 * A function in apps/common that fails has already said why on standard error, and returns false or NULL. */
#ifndef COMMON_PROGRAM_H
#define COMMON_PROGRAM_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, (position) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

enum { EXIT_DONE, EXIT_FAILED, EXIT_USAGE };

/* Prints "PROGRAM: message" and a newline on standard error. */
PRINTF_LIKE(1) void notify(const char *format, ...);

/* The same for a failure, as an expression that is false: `return complain("%s has no rows", path);`. */
#define complain(...) (report_failure(__VA_ARGS__), always_false())
PRINTF_LIKE(1) void report_failure(const char *format, ...);
#define complain_weft() complain("%s", weft_error())
static inline bool always_false(void) { return false; }

/* Zeroed memory, also for a count of 0. The caller frees it. */
void *allocate(size_t count, size_t size);

/* Makes room for `count` elements in the growing array whose address is `array`, as in reserve(&rows, ...). On failure
 * the array is as it was. */
bool reserve(void *array, size_t *capacity, size_t count, size_t size);

/* A new string, which the caller frees. */
PRINTF_LIKE(1) char *format_text(const char *format, ...);

/* Seconds on a clock that never jumps. */
double seconds_now(void);

/* What main returns: EXIT_DONE if `succeeded`, nothing has complained and standard output could be written, else
 * EXIT_FAILED. After a deferred interrupt it ends the process by that signal instead, so that a calling shell stops
 * too. */
int finish(bool succeeded);

/* ---- For the files of apps/common ---- */

enum { COMPLAINT_BYTES = 4096 };

/* The start of the first complaint's text, or NULL. */
const char *first_complaint(void);

/* Whether one of the calls above has failed to allocate. */
bool memory_ran_short(void);

/* From now on only rank 0 prints, and `end` gets the exit status before the process ends. */
void become_rank(int rank, void (*end)(int status));
bool is_silent(void);

/* What finish does once it knows the status. */
int finish_with(int status);

#endif
