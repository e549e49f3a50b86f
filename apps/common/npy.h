/* NumPy's .npy files, versions 1 to 3. */
#ifndef COMMON_NPY_H
#define COMMON_NPY_H

#include <stdio.h>
#include <weft.h>

enum { NPY_MAX_RANK = 32 };

/* Elements in this machine's byte order, with the last axis running fastest. */
typedef struct {
  weft_type type;
  int rank;
  size_t shape[NPY_MAX_RANK];
  void *data;
} npy_array;

size_t npy_count(const npy_array *array);

/* Reads either byte order, and C or Fortran order. The elements must be of `type`; the message if they are not starts
 * with `what` ("parameter x"). Records of the right size stand for a struct, and bools for integers of
 * one byte. The caller frees array->data. */
bool npy_read(const char *path, weft_type type, const char *what, npy_array *array);

/* Whole or not at all. Structs are written as raw records, which NumPy's view() gives their fields. */
bool npy_write(const char *path, const npy_array *array);

/* For data that comes in pieces: writes the header alone, and the caller writes the elements after it. */
void npy_write_header(FILE *stream, const npy_array *array);

#endif
