/* A stream that writes to memory. Unlike open_memstream's, it does not drop text in silence when memory runs out. */
#ifndef COMMON_MEMORY_H
#define COMMON_MEMORY_H

#include <stdbool.h>
#include <stdio.h>

typedef struct {
  FILE *stream;
  char *text; /* with a NUL after it */
  size_t size, capacity;
} memory_file;

/* The struct must stay where it is until it is closed. Close it after a failure too. */
bool memory_open(memory_file *it);

/* Brings `text` and `size` up to date. False if anything was lost. */
bool memory_flush(memory_file *it);
void memory_close(memory_file *it);

#endif
