/* A clean stop on Ctrl-C, SIGTERM and SIGHUP. By default they end the program at once, and unfinished outputs vanish.
 */
#ifndef COMMON_INTERRUPT_H
#define COMMON_INTERRUPT_H

#include <stdbool.h>

/* From now on the first signal only makes interrupted() true: the program polls that between steps, commits or discards
 * its outputs, and calls finish(). A second Ctrl-C still ends it at once. */
void interrupt_defer(void);
bool interrupted(void);

/* For finish(): ends the process by the deferred signal, if there was one. */
void interrupt_deliver(void);

/* For output.c: a file and its folder, to be removed if the process ends while they are listed. */
typedef struct scratch {
  char *folder, *file;
  struct scratch *next;
} scratch;
void scratch_list(scratch *entry);
void scratch_remove(scratch *entry);
void scratch_remove_all(void);

#endif
