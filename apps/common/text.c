/* Reads a file into memory and makes its text plain. */
#include "text.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "program.h"

char *read_bytes(const char *path, size_t *size) {
  FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
  struct stat status;
  size_t step = file && fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) ? (size_t)status.st_size : 0;
  char *bytes = NULL;
  size_t capacity = 0;
  bool room = true;
  *size = 0;
  while (file && !feof(file) && !ferror(file) && (room = reserve(&bytes, &capacity, *size + step + 2, 1))) {
    *size += fread(bytes + *size, 1, capacity - *size - 1, file);
    step = BUFSIZ;
  }
  const bool whole = room && ((bytes && !ferror(file)) || complain("cannot read %s: %s", path, strerror(errno)));
  if (file && file != stdin) fclose(file);
  if (whole) {
    bytes[*size] = '\0';
    return bytes;
  }
  free(bytes);
  return NULL;
}

static bool starts_with(const char *text, const char *mark) { return strncmp(text, mark, strlen(mark)) == 0; }

/* Frees `bytes`. */
static char *from_utf16(const char *path, char *bytes, size_t *size) {
  size_t room = 2 * *size;
  char *text = allocate(room + 1, 1), *from = bytes, *to = text;
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if (text && iconv(converter, &from, size, &to, &room) == (size_t)-1) {
    report_failure("%s starts as UTF-16, but the rest is not: save it as UTF-8", path);
    free(text);
    text = to = NULL;
  }
  iconv_close(converter);
  free(bytes);
  *size = (size_t)(to - text);
  return text;
}

/* CRLF, a lone CR, and the CR CR LF of a file that was converted twice. Returns the new length. */
static size_t unify_line_ends(char *text, size_t length) {
  char *to = strchr(text, '\r');
  if (!to) return length;
  for (const char *from = to; *from; from++) {
    if (starts_with(from, "\r\n") || starts_with(from, "\r\r\n")) continue;
    *to++ = (char)(*from == '\r' ? '\n' : *from);
  }
  *to = '\0';
  return (size_t)(to - text);
}

char *make_text(const char *path, char *bytes, size_t *size) {
  size_t length = *size;
  char *text = bytes;
  if (text && (starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff"))) text = from_utf16(path, text, &length);
  if (!text) return NULL;
  if (strlen(text) != length) {
    report_failure("%s is not plain text: %s", path,
                   starts_with(text, "\x1f\x8b")     ? "unpack it with gunzip"
                   : starts_with(text, "PK\x03\x04") ? "unpack it, or if it is a spreadsheet save it as CSV"
                                                     : "it holds NUL bytes; save it as UTF-8");
    free(text);
    return NULL;
  }
  if (starts_with(text, "\xef\xbb\xbf")) {
    length -= 3;
    memmove(text, text + 3, length + 1);
  }
  *size = unify_line_ends(text, length);
  return text;
}

char *read_text(const char *path, size_t *size) {
  size_t length;
  char *text = make_text(path, read_bytes(path, &length), &length);
  if (size) *size = length;
  return text;
}

char *next_line(char **rest) { return *rest && **rest ? strsep(rest, "\n") : NULL; }

char *trim(char *text) {
  while (isspace((unsigned char)*text)) text++;
  char *end = text + strlen(text);
  while (end > text && isspace((unsigned char)end[-1])) end--;
  *end = '\0';
  return text;
}
