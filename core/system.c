/* Memory, files and vendors' libraries, as the rest of the runtime wants them. */
#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core.h"

void *weft_allocate(size_t count, size_t size) {
  void *memory = calloc(count ? count : 1, size);
  if (!memory) weft_out_of_memory();
  return memory;
}

char *weft_format(const char *format, ...) {
  char *text;
  va_list arguments;
  va_start(arguments, format);
  const int length = vasprintf(&text, format, arguments);
  va_end(arguments);
  if (length >= 0) return text;
  weft_out_of_memory();
  return NULL;
}

static ssize_t append(void *cookie, const char *bytes, size_t size) {
  weft_text *text = cookie;
  if (text->size + size > text->room) {
    char *larger = realloc(text->bytes, 2 * (text->size + size));
    if (!larger) return 0;
    text->bytes = larger;
    text->room = 2 * (text->size + size);
  }
  memcpy(text->bytes + text->size, bytes, size);
  text->size += size;
  return (ssize_t)size;
}

weft_status weft_text_open(weft_text *text) {
  *text = (weft_text){.out = fopencookie(text, "w", (cookie_io_functions_t){.write = append})};
  return text->out ? WEFT_OK : weft_out_of_memory();
}

char *weft_text_close(weft_text *text, weft_status status) {
  const bool is_whole = fputc(0, text->out) == 0 && !ferror(text->out);
  if (fclose(text->out) == 0 && is_whole && status == WEFT_OK) return text->bytes;
  if (status == WEFT_OK) weft_out_of_memory();
  free(text->bytes);
  return NULL;
}

char *weft_read_file(int descriptor, size_t limit, size_t *size) {
  if (descriptor < 0) return NULL;
  struct stat status;
  /* A pipe does not tell its size. */
  size_t room = WEFT_MIN_OF(fstat(descriptor, &status) == 0 ? (size_t)status.st_size : 0, limit) + 4096;
  char *bytes = malloc(room);
  int error = bytes ? 0 : ENOMEM;
  for (*size = 0; !error;) {
    const ssize_t got = read(descriptor, bytes + *size, room - *size - 1);
    if (got == 0) break;
    if (got < 0) {
      error = errno == EINTR ? 0 : errno;
    } else if ((*size += (size_t)got) > limit) {
      error = EFBIG;
    } else if (*size + 1 == room) {
      char *larger = realloc(bytes, room *= 2);
      error = larger ? 0 : ENOMEM;
      if (larger) bytes = larger;
    }
  }
  close(descriptor);
  if (!error) {
    bytes[*size] = 0;
    return bytes;
  }
  free(bytes);
  errno = error;
  return NULL;
}

void *weft_library_open(const char *const *files, const char *const *names, size_t count, void *table, char *problem,
                        size_t problem_size) {
  snprintf(problem, problem_size, "%s is not installed", files[0]);
  for (; *files; files++) {
    void *library = dlopen(*files, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
      /* A file that is there and does not load is the more useful news. */
      const char *reason = dlerror();
      if (strncmp(reason, *files, strlen(*files)) != 0 || !strstr(reason, strerror(ENOENT)))
        snprintf(problem, problem_size, "%s does not load: %s", *files, reason);
      continue;
    }
    size_t found = 0;
    for (; found < count; found++) {
      void *function = names[found] ? dlsym(library, names[found]) : NULL;
      if (names[found] && !function) break;
      memcpy((char *)table + found * sizeof function, &function, sizeof function);
    }
    if (found == count) {
      *problem = 0;
      return library;
    }
    snprintf(problem, problem_size, "%s is too old or broken: it lacks %s", *files, names[found]);
  }
  return NULL;
}
