/* Time series of points for ParaView (VTKHDF) and checkpoints, on libhdf5. A program that uses this names `hdf5` among
 * its libraries in configure.ac. Any thread may add a frame, but no two calls of this file may run at once. */
#ifndef COMMON_HDF_H
#define COMMON_HDF_H

#include <weft.h>

/* ---- Time series: VTKHDF 2.0, which ParaView reads from 5.12 and VTK from 9.3 ---- */

typedef struct hdf_series hdf_series;

/* A value for each point; a point's components lie together. VTK takes 3 for a vector, and 6 for a symmetric tensor in
 * the order xx, yy, zz, xy, yz, xz. A list ends with {0}. */
typedef struct {
  const char *name;
  weft_type type;
  int components;
  const void *data;
} hdf_field;

/* Starts a series in which every frame has `points` points, at least one. This replaces an older file, so call it once
 * the run is sure to start. */
hdf_series *hdf_series_create(const char *path, size_t points);

/* For a resumed run: keeps the file's frames up to and including `time`, and adds to them. With no such file it is
 * hdf_series_create. */
hdf_series *hdf_series_continue(const char *path, size_t points, double time);

size_t hdf_series_frames(const hdf_series *series);

/* Adds a frame. `positions` is x, y, z for each point, as WEFT_F32 or WEFT_F64; once there is a frame, NULL means that
 * the points have not moved. Every frame has the same fields. On return the frame is in the file, even if the process
 * is then killed. */
bool hdf_series_add(hdf_series *series, double time, weft_type type, const void *positions, const hdf_field *fields);

/* Frees the series. NULL passes. */
bool hdf_series_close(hdf_series *series);

/* ---- Checkpoints: named arrays with checksums, under a format's name and version ----
 *
 *   checkpoint *file = checkpoint_create(path, "weft-spin", 1);
 *   checkpoint_put(file, "step", WEFT_I64, 1, &step);       no need to check each
 *   return checkpoint_commit(file);
 *
 * After its first failure, or given NULL, each call fails quietly. */

typedef struct checkpoint checkpoint;

/* Until the commit an older file of that name is untouched. Create and commit from the thread that opens outputs. */
checkpoint *checkpoint_create(const char *path, const char *format, int version);
bool checkpoint_put(checkpoint *file, const char *name, weft_type type, size_t count, const void *data);

/* Frees the checkpoint. */
bool checkpoint_commit(checkpoint *file);

/* Refuses a file of another format or version. */
checkpoint *checkpoint_open(const char *path, const char *format, int version);

/* How many elements an array has; 0 if there is none of that name. */
size_t checkpoint_count(checkpoint *file, const char *name);

/* Fails unless the array has just this type and count, and is undamaged. */
bool checkpoint_get(checkpoint *file, const char *name, weft_type type, size_t count, void *data);

/* Frees a checkpoint that was opened, or discards one that was created. False if any call on it failed. */
bool checkpoint_close(checkpoint *file);

#endif
