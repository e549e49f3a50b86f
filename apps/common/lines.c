/* Reads a file in pieces, and gives each to make_text as if it were a file of its own in the same encoding. */
#include "lines.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "program.h"
#include "text.h"

enum { PIECE_BYTES = 1 << 16 };
/* make_text drops a mark both in converting UTF-16 and from the result, so that needs two to spare the piece's own. */
static const char UTF8[] = "\xef\xbb\xbf", UTF16_LITTLE[] = "\xff\xfe\xff\xfe", UTF16_BIG[] = "\xfe\xff\xfe\xff";

bool lines_open(line_reader *it, const char *path) {
  *it = (line_reader){.path = path, .file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re")};
  it->failed = !it->file;
  return it->file || complain("cannot read %s: %s", path, strerror(errno));
}

void lines_close(line_reader *it) {
  if (it->file && it->file != stdin) fclose(it->file);
  free(it->text);
  *it = (line_reader){0};
}

static const char *mark_of(const char *bytes) {
  return strncmp(bytes, UTF16_LITTLE, 2) == 0 ? UTF16_LITTLE : strncmp(bytes, UTF16_BIG, 2) == 0 ? UTF16_BIG : UTF8;
}

/* A piece cannot end with a CR or the first half of a UTF-16 pair: what follows decides their meaning. */
static bool is_unfinished(const char *mark, const unsigned char *end) {
  const int last = mark == UTF8 ? end[-1] : mark == UTF16_BIG ? end[-2] << 8 | end[-1] : end[-1] << 8 | end[-2];
  return last == '\r' || (last & 0xfc00) == 0xd800;
}

static char *read_piece(line_reader *it, size_t *size) {
  char *bytes = format_text("%s", it->mark ? it->mark : "");
  size_t capacity = *size = bytes ? strlen(bytes) : 0;
  for (size_t wanted = PIECE_BYTES; bytes && reserve(&bytes, &capacity, *size + wanted + 1, 1); wanted = 2) {
    *size += fread(bytes + *size, 1, wanted, it->file);
    bytes[*size] = '\0';
    if (!it->mark) it->mark = mark_of(bytes);
    if (ferror(it->file)) {
      report_failure("cannot read %s: %s", it->path, strerror(errno));
      break;
    }
    if (feof(it->file) || !is_unfinished(it->mark, (unsigned char *)bytes + *size)) return bytes;
  }
  free(bytes);
  return NULL;
}

/* Drops the lines that have been given, and adds a piece to the rest. */
static bool read_on(line_reader *it) {
  size_t size;
  char *piece = make_text(it->path, read_piece(it, &size), &size);
  if (it->text) memmove(it->text, it->text + it->start, it->size - it->start);
  it->size -= it->start;
  it->start = 0;
  const bool done = piece && reserve(&it->text, &it->capacity, it->size + size + 1, 1);
  if (done) {
    memcpy(it->text + it->size, piece, size + 1);
    it->size += size;
  }
  free(piece);
  return done;
}

char *lines_next(line_reader *it) {
  for (size_t length = 0; !it->failed; it->failed = !read_on(it)) {
    if (!it->text) continue;
    char *line = it->text + it->start, *end = strchrnul(line + length, '\n');
    length = (size_t)(end - line);
    if (!*end && !feof(it->file)) continue;
    if (!*line) return NULL;
    it->start += length + (*end == '\n');
    *end = '\0';
    return line;
  }
  return NULL;
}
