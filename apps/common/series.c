/* Writes VTKHDF. Each point is a cell of its own, so that filters can select them. All frames share the cells. */
#include "series.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hdf.h"
#include "output.h"
#include "program.h"

enum { STEP_CHUNK_ROWS = 256, VTK_VERTEX = 1 };

struct hdf_series {
  char *path;
  hid_t file, root, steps;
  size_t points;
  int64_t frames, latest_positions; /* the first row of those */
  bool has_moved;                   /* the unfinished frame has positions of its own */
  bool failed;
};

static bool put_step_value(hid_t group, const char *name, int64_t frame, int64_t value) {
  return hdf_put_rows(group, (hdf_array){name, WEFT_I64, 1, STEP_CHUNK_ROWS, false}, frame + 1, frame, 1, &value);
}

static bool put_cells(hid_t root, size_t points) {
  int64_t *numbers = allocate(HDF_CHUNK_ROWS, sizeof *numbers);
  uint8_t *types = allocate(HDF_CHUNK_ROWS, 1);
  const hsize_t chunk = hdf_chunk_for(points + 1);
  bool done = numbers && types;
  for (size_t first = 0; done && first <= points; first += chunk) {
    const size_t offsets = points + 1 - first < chunk ? points + 1 - first : chunk;
    const size_t cells = first + offsets > points ? offsets - 1 : offsets;
    for (size_t i = 0; i < offsets; i++) numbers[i] = first + i, types[i] = VTK_VERTEX;
    done = hdf_put_rows(root, (hdf_array){"Offsets", WEFT_I64, 1, chunk, false}, points + 1, first, offsets, numbers) &&
           hdf_put_rows(root, (hdf_array){"Connectivity", WEFT_I64, 1, chunk, false}, points, first, cells, numbers) &&
           hdf_put_rows(root, (hdf_array){"Types", WEFT_U8, 1, chunk, false}, points, first, cells, types);
  }
  free(types);
  free(numbers);
  return done && put_step_value(root, "NumberOfPoints", 0, points) &&
         put_step_value(root, "NumberOfCells", 0, points) && put_step_value(root, "NumberOfConnectivityIds", 0, points);
}

/* Readers see only as many frames as NSteps says, so it is stored after all else. */
static bool publish(hdf_series *series) {
  return H5Fflush(series->file, H5F_SCOPE_LOCAL) >= 0 &&
         hdf_set_attribute(series->steps, "NSteps", H5T_NATIVE_INT64, 0, &series->frames) &&
         H5Fflush(series->file, H5F_SCOPE_LOCAL) >= 0;
}

static hdf_series *new_series(const char *path, size_t points) {
  struct stat status;
  if (output_is_stdout(path) || (stat(path, &status) == 0 && !S_ISREG(status.st_mode))) {
    report_failure("cannot write %s: a VTKHDF series needs an ordinary file", path);
    return NULL;
  }
  hdf_series *series = allocate(1, sizeof *series);
  if (series) *series = (hdf_series){format_text("%s", path), -1, -1, -1, .points = points};
  if (series && series->path) return series;
  free(series);
  return NULL;
}

static hdf_series *abandon(hdf_series *series) {
  if (series) series->failed = true;
  hdf_series_close(series);
  return NULL;
}

hdf_series *hdf_series_create(const char *path, size_t points) {
  hdf_series *series = new_series(path, points);
  output *destination = series ? output_open_by_name(path) : NULL;
  if (!destination) return abandon(series);
  hdf_begin();
  series->file = hdf_open(output_path(destination), H5F_ACC_EXCL);
  series->root = H5Gcreate2(series->file, "VTKHDF", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  series->steps = H5Gcreate2(series->root, "Steps", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  if (!(hdf_set_attribute(series->root, "Version", H5T_NATIVE_INT64, 2, (int64_t[]){2, 0}) &&
        hdf_set_text(series->root, "Type", "UnstructuredGrid") && put_cells(series->root, points) && publish(series))) {
    hdf_cannot_write(path);
    output_discard(destination);
    return abandon(series);
  }
  return output_commit(destination) ? series : abandon(series); /* the open file follows the rename */
}

hdf_series *hdf_series_continue(const char *path, size_t points, double time) {
  if (access(path, F_OK) != 0) return hdf_series_create(path, points);
  hdf_series *series = new_series(path, points);
  if (!series) return NULL;
  hdf_begin();
  series->file = hdf_open(path, H5F_ACC_RDWR);
  series->root = H5Gopen2(series->file, "VTKHDF", H5P_DEFAULT);
  series->steps = H5Gopen2(series->root, "Steps", H5P_DEFAULT);
  int64_t stored_frames = 0, stored_points = 0;
  bool done = hdf_get_scalar(series->steps, "NSteps", H5T_NATIVE_INT64, &stored_frames) &&
              hdf_get_elements(series->root, "NumberOfPoints", WEFT_I64, 0, 1, &stored_points) &&
              (size_t)stored_points == points;
  for (double at = 0; done && series->frames < stored_frames; series->frames++) {
    done = hdf_get_elements(series->steps, "Values", WEFT_F64, series->frames, 1, &at);
    if (at > time) break;
    done =
        done && hdf_get_elements(series->steps, "PointOffsets", WEFT_I64, series->frames, 1, &series->latest_positions);
  }
  if (!done)
    report_failure("cannot add to %s: it is not a writable series of %zu points; name another file", path, points);
  return done && (publish(series) || hdf_cannot_write(path)) ? series : abandon(series);
}

size_t hdf_series_frames(const hdf_series *series) { return series->frames; }

/* `start` is the frame's first row. */
static bool put_points(hdf_series *series, const char *name, hdf_field field, hsize_t start, size_t first,
                       size_t count) {
  const hdf_array layout = {name, field.type, field.components, hdf_chunk_for(series->points), false};
  return hdf_put_rows(series->root, layout, start + series->points, start + first, count, field.data);
}

static bool put_field(hdf_series *series, hdf_field field, size_t first, size_t count) {
  char values[HDF_NAME_SIZE], offsets[HDF_NAME_SIZE];
  snprintf(values, sizeof values, "PointData/%s", field.name);
  snprintf(offsets, sizeof offsets, "PointDataOffsets/%s", field.name);
  const int64_t start = series->frames * series->points;
  return put_points(series, values, field, start, first, count) &&
         (first || put_step_value(series->steps, offsets, series->frames, start));
}

bool hdf_series_put(hdf_series *series, size_t first, size_t count, weft_type type, const void *positions,
                    const hdf_field *fields) {
  if (!series || series->failed) return false;
  hdf_begin();
  bool done = true;
  if (positions) {
    if (series->frames && !series->has_moved) series->latest_positions += series->points;
    series->has_moved = true;
    done = put_points(series, "Points", (hdf_field){NULL, type, 3, positions}, series->latest_positions, first, count);
  }
  for (; done && fields && fields->name; fields++) done = put_field(series, *fields, first, count);
  series->failed = !done;
  return done || hdf_cannot_write(series->path);
}

bool hdf_series_end_frame(hdf_series *series, double time) {
  if (!series || series->failed) return false;
  hdf_begin();
  const int64_t frame = series->frames;
  bool done = series->has_moved || frame;
  series->has_moved = false;
  done = done &&
         hdf_put_rows(series->steps, (hdf_array){"Values", WEFT_F64, 1, STEP_CHUNK_ROWS, false}, frame + 1, frame, 1,
                      &time) &&
         put_step_value(series->steps, "PointOffsets", frame, series->latest_positions) &&
         put_step_value(series->steps, "PartOffsets", frame, 0) &&
         put_step_value(series->steps, "NumberOfParts", frame, 1) &&
         put_step_value(series->steps, "CellOffsets", frame, 0) &&
         put_step_value(series->steps, "ConnectivityIdOffsets", frame, 0);
  series->frames += done;
  series->failed = !(done && publish(series));
  return !series->failed || hdf_cannot_write(series->path);
}

/* After a failed write, as on a full disk, closing would record a length that the file does not have, and no frame
 * could be read. So such a file is left as its last flush made it. */
bool hdf_series_close(hdf_series *series) {
  if (!series) return true;
  hdf_begin();
  const bool done =
      !series->failed && ((hdf_release(series->steps) && hdf_release(series->root) && hdf_release(series->file)) ||
                          hdf_cannot_write(series->path));
  free(series->path);
  free(series);
  return done;
}
