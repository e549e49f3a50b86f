/* What series.c and checkpoint.c need of libhdf5. A handle that it could not make is negative and fails every later
 * call, so one check after several calls loses nothing. Only hdf_cannot_write prints. */
#ifndef COMMON_HDF_H
#define COMMON_HDF_H

#include <hdf5.h>
#include <weft.h>

enum { HDF_CHUNK_ROWS = 1 << 18, HDF_NAME_SIZE = 256 };

/* Call it before each stretch of other calls. */
void hdf_begin(void);

/* Says why the calls since hdf_begin failed, and is false. */
bool hdf_cannot_write(const char *path);

/* H5F_ACC_EXCL creates the file. */
hid_t hdf_open(const char *path, unsigned flags);

/* Closes a handle of any kind. */
bool hdf_release(hid_t handle);

hid_t hdf_type(weft_type type);

/* A count of 0 is a scalar. */
bool hdf_set_attribute(hid_t object, const char *name, hid_t type, hsize_t count, const void *data);
bool hdf_get_scalar(hid_t object, const char *name, hid_t type, void *value);
bool hdf_set_text(hid_t object, const char *name, const char *text);
bool hdf_get_text(hid_t object, const char *name, char *text, size_t size);

/* Rows of `width` elements, with one axis if the width is 1. */
typedef struct {
  const char *name;
  weft_type type;
  hsize_t width, chunk_rows;
  bool checked;
} hdf_array;

/* Chunks of equal size that fill `rows` with little left over. */
hsize_t hdf_chunk_for(size_t rows);

/* Makes the array if need be, gives it `length` rows, and writes those from `first` on. */
bool hdf_put_rows(hid_t group, hdf_array layout, hsize_t length, hsize_t first, hsize_t rows, const void *data);

/* From an array with one axis. */
bool hdf_get_elements(hid_t group, const char *name, weft_type type, hsize_t first, hsize_t count, void *data);

#endif
