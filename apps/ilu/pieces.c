/* Reads through zlib, which passes a plain file on as it is. */
#include "pieces.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "common/program.h"
#include "common/text.h"

/* Adds up to `wanted` bytes and a NUL to the piece. */
static bool read_more(pieces *it, size_t *size, size_t *capacity, size_t wanted) {
  if (!reserve(&it->text, capacity, *size + wanted + 1, 1)) return false;
  const int count = gzread(it->file, it->text + *size, (unsigned)wanted);
  int status;
  gzerror(it->file, &status);
  if (status == Z_ERRNO || status == Z_MEM_ERROR) return complain("cannot read %s: %s", it->path, strerror(errno));
  if (status != Z_OK)
    return complain("%s: the compressed data is %s", it->path, status == Z_BUF_ERROR ? "cut short" : "damaged");
  it->text[ *size += (size_t)count] = '\0';
  it->is_last = (size_t)count < wanted;
  return true;
}

/* The length of the whole lines. A CR at the very end may yet be followed by its LF. */
static size_t measure_lines(const char *text, size_t size) {
  for (size_t end = size; end > 0; end--)
    if (text[end - 1] == '\n' || (text[end - 1] == '\r' && end < size && text[end] != '\r')) return end;
  return 0;
}

static bool is_utf16(const char *text) {
  return strncmp(text, "\xff\xfe", 2) == 0 || strncmp(text, "\xfe\xff", 2) == 0;
}

bool pieces_next(pieces *it) {
  size_t size = it->rest_size, capacity = size;
  free(it->text);
  it->text = it->rest;
  it->rest = NULL;
  if (!read_more(it, &size, &capacity, PIECE_BYTES - size)) return false;
  /* UTF-16 is converted as one piece, since only its start tells the order of its bytes. */
  while (!it->is_last && is_utf16(it->text))
    if (!read_more(it, &size, &capacity, PIECE_BYTES)) return false;
  size_t whole = it->is_last || strlen(it->text) < size ? size : measure_lines(it->text, size);
  if (!whole && size) return complain("%s has a line of %d bytes or more", it->path, PIECE_BYTES);
  if (!(it->rest = allocate(it->rest_size = size - whole, 1))) return false;
  memcpy(it->rest, it->text + whole, it->rest_size);
  it->text[whole] = '\0';
  return (it->text = make_text(it->path, it->text, &whole)) != NULL;
}

bool pieces_open(pieces *it, const char *path) {
  *it = (pieces){.path = path, .file = strcmp(path, "-") == 0 ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path, "rbe")};
  return it->file ? pieces_next(it) : complain("cannot read %s: %s", path, strerror(errno));
}

void pieces_close(pieces *it) {
  if (it->file) gzclose(it->file);
  free(it->text);
  free(it->rest);
}
