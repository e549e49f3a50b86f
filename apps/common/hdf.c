/* Writes VTKHDF series and checkpoints, and reads checkpoints. A handle that libhdf5 could not make is negative and
 * fails every later call, so one check after several calls loses nothing. */
#include "hdf.h"

#include <errno.h>
#include <hdf5.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output.h"
#include "program.h"

enum { CHUNK_ROWS = 1 << 18, STEP_CHUNK_ROWS = 256, VTK_VERTEX = 1, NAME_SIZE = 256 };

static hid_t native(weft_type type) {
  switch (type) {
  case WEFT_I8: return H5T_NATIVE_INT8;
  case WEFT_U8: return H5T_NATIVE_UINT8;
  case WEFT_I16: return H5T_NATIVE_INT16;
  case WEFT_U16: return H5T_NATIVE_UINT16;
  case WEFT_I32: return H5T_NATIVE_INT32;
  case WEFT_U32: return H5T_NATIVE_UINT32;
  case WEFT_I64: return H5T_NATIVE_INT64;
  case WEFT_U64: return H5T_NATIVE_UINT64;
  case WEFT_F32: return H5T_NATIVE_FLOAT;
  case WEFT_F64: return H5T_NATIVE_DOUBLE;
  default: return H5I_INVALID_HID;
  }
}

/* Closes a handle of any kind. */
static bool release(hid_t handle) { return handle >= 0 && H5Idec_ref(handle) >= 0; }

/* Each thread has its own setting for libhdf5's messages. Its clean-up at exit crashes on a file that failed to close.
 */
static void begin(void) {
  H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
  errno = 0;
}

static bool cannot_write(const char *path) {
  return complain("cannot write %s: %s", path, errno ? strerror(errno) : "libhdf5 failed");
}

/* With no lock ParaView can follow a run. With no evictions the file's structure changes only during a flush. */
static hid_t open_file(const char *path, unsigned flags) {
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
  H5Pget_mdc_config(access, &cache);
  cache.evictions_enabled = false;
  cache.incr_mode = H5C_incr__off;
  cache.flash_incr_mode = H5C_flash_incr__off;
  cache.decr_mode = H5C_decr__off;
  H5Pset_mdc_config(access, &cache);
#if H5_VERSION_GE(1, 10, 7) && !(H5_VERS_MINOR == 12 && H5_VERS_RELEASE == 0)
  H5Pset_file_locking(access, false, true);
#endif
  const hid_t file = flags == H5F_ACC_EXCL ? H5Fcreate(path, flags, H5P_DEFAULT, access) : H5Fopen(path, flags, access);
  /* Version 1.10 indexes chunks in an array that only grows; a kill while the older tree splits loses earlier frames.
   * It is chosen only now, as its superblock would mark the file as in use, and no reader would open it after a kill.
   */
  if (file >= 0 && flags != H5F_ACC_RDONLY) H5Fset_libver_bounds(file, H5F_LIBVER_V110, H5F_LIBVER_V110);
  release(access);
  errno = file < 0 ? errno : 0;
  return file;
}

/* ---- Attributes. A count of 0 is a scalar. ---- */

static bool set_attribute(hid_t object, const char *name, hid_t type, hsize_t count, const void *data) {
  const hid_t space = count ? H5Screate_simple(1, &count, NULL) : H5Screate(H5S_SCALAR);
  const hid_t attribute = H5Aexists(object, name) > 0 ? H5Aopen(object, name, H5P_DEFAULT)
                                                      : H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
  const bool done = H5Awrite(attribute, type, data) >= 0;
  release(space);
  return release(attribute) && done;
}

static bool get_scalar(hid_t object, const char *name, hid_t type, void *value) {
  const hid_t attribute = H5Aopen(object, name, H5P_DEFAULT), space = H5Aget_space(attribute);
  const bool done = H5Sget_simple_extent_npoints(space) == 1 && H5Aread(attribute, type, value) >= 0;
  release(space);
  release(attribute);
  return done;
}

static hid_t text_type(size_t length) {
  const hid_t type = H5Tcopy(H5T_C_S1);
  H5Tset_size(type, length);
  H5Tset_strpad(type, H5T_STR_NULLPAD);
  return type;
}

static bool set_text(hid_t object, const char *name, const char *text) {
  const hid_t type = text_type(strlen(text));
  const bool done = set_attribute(object, name, type, 0, text);
  release(type);
  return done;
}

/* ---- Arrays: rows of `width` elements, with one axis if the width is 1 ---- */

typedef struct {
  const char *name;
  weft_type type;
  hsize_t width, chunk_rows;
  bool checked;
} array_layout;

/* Chunks of equal size that fill `rows` with little left over. */
static hsize_t chunk_for(size_t rows) {
  const size_t chunks = rows / CHUNK_ROWS + 1;
  return rows ? (rows + chunks - 1) / chunks : 1;
}

static hid_t create_array(hid_t group, array_layout layout) {
  const int rank = layout.width > 1 ? 2 : 1;
  const hid_t space = H5Screate_simple(rank, (hsize_t[]){0, layout.width}, (hsize_t[]){H5S_UNLIMITED, layout.width});
  const hid_t creation = H5Pcreate(H5P_DATASET_CREATE), links = H5Pcreate(H5P_LINK_CREATE);
  H5Pset_chunk(creation, rank, (hsize_t[]){layout.chunk_rows, layout.width});
  H5Pset_obj_track_times(creation, false);
  if (layout.checked) H5Pset_fletcher32(creation);
  H5Pset_create_intermediate_group(links, true);
  const hid_t array = H5Dcreate2(group, layout.name, native(layout.type), space, links, creation, H5P_DEFAULT);
  release(links);
  release(creation);
  release(space);
  return array;
}

/* Writes rows from `first` on, and makes or lengthens the array as needed. */
static bool put_rows(hid_t group, array_layout layout, hsize_t first, hsize_t rows, const void *data) {
  hid_t array = H5Dopen2(group, layout.name, H5P_DEFAULT);
  if (array < 0) array = create_array(group, layout);
  const hsize_t shape[] = {rows, layout.width};
  bool done = H5Dset_extent(array, (hsize_t[]){first + rows, layout.width}) >= 0;
  const hid_t stored = H5Dget_space(array), given = H5Screate_simple(layout.width > 1 ? 2 : 1, shape, NULL);
  if (done && rows)
    done = H5Sselect_hyperslab(stored, H5S_SELECT_SET, (hsize_t[]){first, 0}, NULL, shape, NULL) >= 0 &&
           H5Dwrite(array, native(layout.type), given, stored, H5P_DEFAULT, data) >= 0;
  release(given);
  release(stored);
  return release(array) && done;
}

/* One element of an array with one axis. */
static bool get_element(hid_t group, const char *name, weft_type type, hsize_t index, void *value) {
  const hid_t array = H5Dopen2(group, name, H5P_DEFAULT), stored = H5Dget_space(array), one = H5Screate(H5S_SCALAR);
  const bool done = H5Sget_simple_extent_ndims(stored) == 1 &&
                    H5Sselect_elements(stored, H5S_SELECT_SET, 1, &index) >= 0 &&
                    H5Dread(array, native(type), one, stored, H5P_DEFAULT, value) >= 0;
  release(one);
  release(stored);
  release(array);
  return done;
}

/* ---- Time series. Each point is a cell of its own, so that filters can select them. All frames share the cells. ----
 */

struct hdf_series {
  char *path;
  hid_t file, root, steps;
  size_t points;
  int64_t frames, latest_positions; /* the first row of those */
  bool failed;
};

static bool put_step_value(hid_t group, const char *name, int64_t frame, int64_t value) {
  return put_rows(group, (array_layout){name, WEFT_I64, 1, STEP_CHUNK_ROWS, false}, frame, 1, &value);
}

static bool put_cells(hid_t root, size_t points) {
  int64_t *numbers = allocate(CHUNK_ROWS, sizeof *numbers);
  uint8_t *types = allocate(CHUNK_ROWS, 1);
  const hsize_t chunk = chunk_for(points + 1);
  bool done = numbers && types;
  for (size_t first = 0; done && first <= points; first += chunk) {
    const size_t offsets = points + 1 - first < chunk ? points + 1 - first : chunk;
    const size_t cells = first + offsets > points ? offsets - 1 : offsets;
    for (size_t i = 0; i < offsets; i++) numbers[i] = first + i, types[i] = VTK_VERTEX;
    done = put_rows(root, (array_layout){"Offsets", WEFT_I64, 1, chunk, false}, first, offsets, numbers) &&
           put_rows(root, (array_layout){"Connectivity", WEFT_I64, 1, chunk, false}, first, cells, numbers) &&
           put_rows(root, (array_layout){"Types", WEFT_U8, 1, chunk, false}, first, cells, types);
  }
  free(types);
  free(numbers);
  return done && put_step_value(root, "NumberOfPoints", 0, points) &&
         put_step_value(root, "NumberOfCells", 0, points) && put_step_value(root, "NumberOfConnectivityIds", 0, points);
}

/* Readers see only as many frames as NSteps says, so it is stored after all else. */
static bool publish(hdf_series *series) {
  return H5Fflush(series->file, H5F_SCOPE_LOCAL) >= 0 &&
         set_attribute(series->steps, "NSteps", H5T_NATIVE_INT64, 0, &series->frames) &&
         H5Fflush(series->file, H5F_SCOPE_LOCAL) >= 0;
}

static hdf_series *new_series(const char *path, size_t points) {
  struct stat status;
  if (output_is_stdout(path) || (stat(path, &status) == 0 && !S_ISREG(status.st_mode))) {
    notify("cannot write %s: a VTKHDF series needs an ordinary file", path);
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
  begin();
  series->file = open_file(output_path(destination), H5F_ACC_EXCL);
  series->root = H5Gcreate2(series->file, "VTKHDF", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  series->steps = H5Gcreate2(series->root, "Steps", H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT);
  if (!(set_attribute(series->root, "Version", H5T_NATIVE_INT64, 2, (int64_t[]){2, 0}) &&
        set_text(series->root, "Type", "UnstructuredGrid") && put_cells(series->root, points) && publish(series))) {
    cannot_write(path);
    output_discard(destination);
    return abandon(series);
  }
  return output_commit(destination) ? series : abandon(series); /* the open file follows the rename */
}

hdf_series *hdf_series_continue(const char *path, size_t points, double time) {
  if (access(path, F_OK) != 0) return hdf_series_create(path, points);
  hdf_series *series = new_series(path, points);
  if (!series) return NULL;
  begin();
  series->file = open_file(path, H5F_ACC_RDWR);
  series->root = H5Gopen2(series->file, "VTKHDF", H5P_DEFAULT);
  series->steps = H5Gopen2(series->root, "Steps", H5P_DEFAULT);
  int64_t stored_frames = 0, stored_points = 0;
  bool done = get_scalar(series->steps, "NSteps", H5T_NATIVE_INT64, &stored_frames) &&
              get_element(series->root, "NumberOfPoints", WEFT_I64, 0, &stored_points) &&
              (size_t)stored_points == points;
  for (double at = 0; done && series->frames < stored_frames; series->frames++) {
    done = get_element(series->steps, "Values", WEFT_F64, series->frames, &at);
    if (at > time) break;
    done = done && get_element(series->steps, "PointOffsets", WEFT_I64, series->frames, &series->latest_positions);
  }
  if (!done) notify("cannot add to %s: it is not a writable series of %zu points; name another file", path, points);
  return done && (publish(series) || cannot_write(path)) ? series : abandon(series);
}

size_t hdf_series_frames(const hdf_series *series) { return series->frames; }

static bool put_field(hdf_series *series, const hdf_field *field) {
  char values[NAME_SIZE], offsets[NAME_SIZE];
  snprintf(values, sizeof values, "PointData/%s", field->name);
  snprintf(offsets, sizeof offsets, "PointDataOffsets/%s", field->name);
  const array_layout layout = {values, field->type, field->components, chunk_for(series->points), false};
  const int64_t first = series->frames * series->points;
  return put_rows(series->root, layout, first, series->points, field->data) &&
         put_step_value(series->steps, offsets, series->frames, first);
}

bool hdf_series_add(hdf_series *series, double time, weft_type type, const void *positions, const hdf_field *fields) {
  if (!series || series->failed) return false;
  begin();
  const int64_t frame = series->frames;
  bool done = positions || frame;
  if (positions) {
    if (frame) series->latest_positions += series->points;
    done = put_rows(series->root, (array_layout){"Points", type, 3, chunk_for(series->points), false},
                    series->latest_positions, series->points, positions);
  }
  for (; done && fields && fields->name; fields++) done = put_field(series, fields);
  done = done &&
         put_rows(series->steps, (array_layout){"Values", WEFT_F64, 1, STEP_CHUNK_ROWS, false}, frame, 1, &time) &&
         put_step_value(series->steps, "PointOffsets", frame, series->latest_positions) &&
         put_step_value(series->steps, "PartOffsets", frame, 0) &&
         put_step_value(series->steps, "NumberOfParts", frame, 1) &&
         put_step_value(series->steps, "CellOffsets", frame, 0) &&
         put_step_value(series->steps, "ConnectivityIdOffsets", frame, 0);
  series->frames += done;
  series->failed = !(done && publish(series));
  return !series->failed || cannot_write(series->path);
}

/* After a failed write, as on a full disk, closing would record a length that the file does not have, and no frame
 * could be read. So such a file is left as its last flush made it. */
bool hdf_series_close(hdf_series *series) {
  if (!series) return true;
  begin();
  const bool done = !series->failed && ((release(series->steps) && release(series->root) && release(series->file)) ||
                                        cannot_write(series->path));
  free(series->path);
  free(series);
  return done;
}

/* ---- Checkpoints ---- */

struct checkpoint {
  char *path;
  output *destination; /* NULL when reading */
  hid_t file;
  bool failed;
};

static checkpoint *new_checkpoint(const char *path) {
  checkpoint *file = allocate(1, sizeof *file);
  if (file) *file = (checkpoint){.path = format_text("%s", path), .file = -1};
  if (file && file->path) return file;
  free(file);
  return NULL;
}

checkpoint *checkpoint_create(const char *path, const char *format, int version) {
  checkpoint *file = new_checkpoint(path);
  if (file) file->destination = output_open_by_name(path);
  if (file && file->destination) {
    begin();
    file->file = open_file(output_path(file->destination), H5F_ACC_EXCL);
    if ((set_text(file->file, "format", format) && set_attribute(file->file, "version", H5T_NATIVE_INT, 0, &version)) ||
        cannot_write(path))
      return file;
  }
  checkpoint_close(file);
  return NULL;
}

bool checkpoint_put(checkpoint *file, const char *name, weft_type type, size_t count, const void *data) {
  if (!file || file->failed) return false;
  begin();
  file->failed = !put_rows(file->file, (array_layout){name, type, 1, chunk_for(count), true}, 0, count, data);
  return !file->failed || cannot_write(file->path);
}

bool checkpoint_commit(checkpoint *file) {
  if (file && !file->failed) {
    begin();
    const bool closed = release(file->file) || cannot_write(file->path);
    file->file = -1;
    file->failed = !closed || !output_commit(file->destination);
    if (closed) file->destination = NULL;
  }
  return checkpoint_close(file);
}

static bool has_format(checkpoint *file, const char *format, int version) {
  char found[NAME_SIZE] = "";
  int found_version = 0;
  const hid_t type = text_type(sizeof found - 1);
  const bool labelled = get_scalar(file->file, "format", type, found) &&
                        get_scalar(file->file, "version", H5T_NATIVE_INT, &found_version);
  release(type);
  if (!labelled || strcmp(found, format) != 0)
    return complain("%s is not a checkpoint of %s, or is damaged", file->path, format);
  return found_version == version || complain("%s is a checkpoint of version %d, and this program reads version %d",
                                              file->path, found_version, version);
}

checkpoint *checkpoint_open(const char *path, const char *format, int version) {
  const bool readable = access(path, R_OK) == 0 || complain("cannot read %s: %s", path, strerror(errno));
  checkpoint *file = readable ? new_checkpoint(path) : NULL;
  if (!file) return NULL;
  begin();
  file->file = open_file(path, H5F_ACC_RDONLY);
  if (has_format(file, format, version)) return file;
  checkpoint_close(file);
  return NULL;
}

size_t checkpoint_count(checkpoint *file, const char *name) {
  if (!file) return 0;
  begin();
  const hid_t array = H5Dopen2(file->file, name, H5P_DEFAULT), space = H5Dget_space(array);
  const hssize_t count = H5Sget_simple_extent_npoints(space);
  release(space);
  release(array);
  return count > 0 ? count : 0;
}

bool checkpoint_get(checkpoint *file, const char *name, weft_type type, size_t count, void *data) {
  if (!file || file->failed) return false;
  const size_t found = checkpoint_count(file, name);
  const hid_t array = H5Dopen2(file->file, name, H5P_DEFAULT), stored = H5Dget_type(array);
  const hid_t found_type = H5Tget_native_type(stored, H5T_DIR_DEFAULT);
  file->failed = true;
  if (array < 0)
    notify("%s has no \"%s\"", file->path, name);
  else if (H5Tequal(found_type, native(type)) <= 0)
    notify("%s: \"%s\" is not of the type %s", file->path, name, weft_type_name(type));
  else if (found != count)
    notify("%s: \"%s\" has %zu values, where this run has %zu", file->path, name, found, count);
  else if (count && H5Dread(array, native(type), H5S_ALL, H5S_ALL, H5P_DEFAULT, data) < 0)
    notify("%s is damaged: \"%s\" cannot be read", file->path, name);
  else
    file->failed = false;
  release(found_type);
  release(stored);
  release(array);
  return !file->failed;
}

bool checkpoint_close(checkpoint *file) {
  if (!file) return false;
  begin();
  const bool done = !file->failed;
  release(file->file);
  output_discard(file->destination);
  free(file->path);
  free(file);
  return done;
}
