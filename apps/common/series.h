/* Time series of points for ParaView: VTKHDF 2.0, which it reads from 5.12, and VTK from 9.3. A program that uses this
 * names `hdf5` among its libraries in configure.ac. Any thread may add a frame, but no two calls of this file and of
 * checkpoint.h may run at once. */
#ifndef COMMON_SERIES_H
#define COMMON_SERIES_H

#include <weft.h>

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

/* Gives the next frame its points from `first` on; the arrays hold those `count` alone. Pieces come in any order, and
 * are best tens of thousands of points long. `positions` is x, y, z for each point, as WEFT_F32 or WEFT_F64; once there
 * is a frame, NULL in all pieces means that the points have not moved. Every frame has the same fields. */
bool hdf_series_put(hdf_series *series, size_t first, size_t count, weft_type type, const void *positions,
                    const hdf_field *fields);

/* Call it once every point has been put. On return the frame is in the file, even if the process is then killed. */
bool hdf_series_end_frame(hdf_series *series, double time);

/* Frees the series. NULL passes. */
bool hdf_series_close(hdf_series *series);

#endif
