/* Work in a forked process, whose crash or lost device this one survives. No driver may be loaded here beforehand. */
#ifndef TOOL_ISOLATE_H
#define TOOL_ISOLATE_H

#include <stdbool.h>
#include <stddef.h>

/* Zeroed memory in which a child's changes are seen here too. NULL may be freed. */
void *shared_allocate(size_t bytes);
void shared_free(void *memory, size_t bytes);

typedef enum { CHILD_SUCCEEDED, CHILD_FAILED, CHILD_KILLED, CHILD_TIMED_OUT } child_ending;

/* Waits for the child, and tells whether `work` returned true there, or a signal or an alarm ended it. */
child_ending isolate(bool (*work)(void *context), void *context);

#endif
