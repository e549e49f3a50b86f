/* Reads whole files. The path "-" is standard input, and pipes work. The caller frees the result. */
#ifndef COMMON_TEXT_H
#define COMMON_TEXT_H

#include <stddef.h>

/* The bytes as they are, and a NUL after them that `size` does not count. */
char *read_bytes(const char *path, size_t *size);

/* Text as people save it: a byte-order mark is dropped, UTF-16 that has one becomes UTF-8, and every kind of line end
 * becomes '\n'. A binary or compressed file is refused. `size` may be NULL. */
char *read_text(const char *path, size_t *size);

/* The same for `size` bytes and a NUL, or NULL, that the caller has read and perhaps unpacked. It takes them over. */
char *make_text(const char *path, char *bytes, size_t *size);

/* Cuts the next line out of such a text, or gives NULL after the last:
 *   for (char *rest = text, *line; (line = next_line(&rest));) ... */
char *next_line(char **rest);

/* Cuts the white space from both ends, in place. */
char *trim(char *text);

#endif
