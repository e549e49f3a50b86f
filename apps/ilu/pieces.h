/* A text file, plain or gzipped, in pieces of whole lines, so that its size does not matter to the memory. */
#ifndef ILU_PIECES_H
#define ILU_PIECES_H

#include <stdbool.h>
#include <stddef.h>

enum { PIECE_BYTES = 1 << 20 }; /* and so the limit for a line */

typedef struct {
  const char *path;
  char *text;   /* the latest piece, made plain by make_text; the caller may change it */
  bool is_last; /* any piece before the last ends with a line's end */

  struct gzFile_s *file;
  char *rest; /* the start of the line that the latest piece left out */
  size_t rest_size;
} pieces;

/* The path "-" is standard input. Each complains if it fails; close the file then too. Opening reads the first piece.
 */
bool pieces_open(pieces *it, const char *path);
bool pieces_next(pieces *it);
void pieces_close(pieces *it);

#endif
