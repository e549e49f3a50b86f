/* Gives stdio a growing array to write to. */
#include "memory.h"

#include <stdlib.h>
#include <string.h>

#include "program.h"

static ssize_t append(void *cookie, const char *bytes, size_t count) {
  memory_file *it = cookie;
  if (!reserve(&it->text, &it->capacity, it->size + count + 1, 1)) return 0;
  memcpy(it->text + it->size, bytes, count);
  it->text[it->size += count] = 0;
  return (ssize_t)count;
}

bool memory_open(memory_file *it) {
  *it = (memory_file){fopencookie(it, "w", (cookie_io_functions_t){.write = append}), NULL, 0, 0};
  return it->stream || complain("there is no memory left");
}

bool memory_flush(memory_file *it) { return fflush(it->stream) == 0 && !ferror(it->stream); }

void memory_close(memory_file *it) {
  if (it->stream) fclose(it->stream);
  free(it->text);
}
