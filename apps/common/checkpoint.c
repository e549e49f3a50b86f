/* Stores a checkpoint as an HDF5 file of one-dimensional arrays. */
#include "checkpoint.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hdf.h"
#include "output.h"
#include "program.h"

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
    hdf_begin();
    file->file = hdf_open(output_path(file->destination), H5F_ACC_EXCL);
    if ((hdf_set_text(file->file, "format", format) &&
         hdf_set_attribute(file->file, "version", H5T_NATIVE_INT, 0, &version)) ||
        hdf_cannot_write(path))
      return file;
  }
  checkpoint_close(file);
  return NULL;
}

bool checkpoint_put_part(checkpoint *file, const char *name, weft_type type, size_t total, size_t first, size_t count,
                         const void *data) {
  if (!file || file->failed) return false;
  hdf_begin();
  file->failed =
      !hdf_put_rows(file->file, (hdf_array){name, type, 1, hdf_chunk_for(total), true}, total, first, count, data);
  return !file->failed || hdf_cannot_write(file->path);
}

bool checkpoint_put(checkpoint *file, const char *name, weft_type type, size_t count, const void *data) {
  return checkpoint_put_part(file, name, type, count, 0, count, data);
}

bool checkpoint_commit(checkpoint *file) {
  if (file && !file->failed) {
    hdf_begin();
    const bool closed =
        (H5Fflush(file->file, H5F_SCOPE_LOCAL) >= 0 && hdf_release(file->file)) || hdf_cannot_write(file->path);
    file->file = -1;
    file->failed = !closed || !output_commit(file->destination);
    if (closed) file->destination = NULL;
  }
  return checkpoint_close(file);
}

static bool has_format(checkpoint *file, const char *format, int version) {
  char found[HDF_NAME_SIZE] = "";
  int found_version = 0;
  const bool labelled = hdf_get_text(file->file, "format", found, sizeof found) &&
                        hdf_get_scalar(file->file, "version", H5T_NATIVE_INT, &found_version);
  if (!labelled || strcmp(found, format) != 0)
    return complain("%s is not a checkpoint of %s, or is damaged", file->path, format);
  return found_version == version || complain("%s is a checkpoint of version %d, and this program reads version %d",
                                              file->path, found_version, version);
}

checkpoint *checkpoint_open(const char *path, const char *format, int version) {
  const bool readable = access(path, R_OK) == 0 || complain("cannot read %s: %s", path, strerror(errno));
  checkpoint *file = readable ? new_checkpoint(path) : NULL;
  if (!file) return NULL;
  hdf_begin();
  file->file = hdf_open(path, H5F_ACC_RDONLY);
  if (has_format(file, format, version)) return file;
  checkpoint_close(file);
  return NULL;
}

size_t checkpoint_count(checkpoint *file, const char *name) {
  if (!file) return 0;
  hdf_begin();
  const hid_t array = H5Dopen2(file->file, name, H5P_DEFAULT), space = H5Dget_space(array);
  const hssize_t count = H5Sget_simple_extent_npoints(space);
  hdf_release(space);
  hdf_release(array);
  return count > 0 ? count : 0;
}

bool checkpoint_get_part(checkpoint *file, const char *name, weft_type type, size_t total, size_t first, size_t count,
                         void *data) {
  if (!file || file->failed) return false;
  const size_t found = checkpoint_count(file, name);
  const hid_t array = H5Dopen2(file->file, name, H5P_DEFAULT), stored = H5Dget_type(array);
  const hid_t found_type = H5Tget_native_type(stored, H5T_DIR_DEFAULT);
  file->failed = true;
  if (array < 0)
    report_failure("%s has no \"%s\"", file->path, name);
  else if (H5Tequal(found_type, hdf_type(type)) <= 0)
    report_failure("%s: \"%s\" is not of the type %s", file->path, name, weft_type_name(type));
  else if (found != total)
    report_failure("%s: \"%s\" has %zu values, where this run has %zu", file->path, name, found, total);
  else if (!hdf_get_elements(file->file, name, type, first, count, data))
    report_failure("%s is damaged: \"%s\" cannot be read", file->path, name);
  else
    file->failed = false;
  hdf_release(found_type);
  hdf_release(stored);
  hdf_release(array);
  return !file->failed;
}

bool checkpoint_get(checkpoint *file, const char *name, weft_type type, size_t count, void *data) {
  return checkpoint_get_part(file, name, type, count, 0, count, data);
}

/* A file that is discarded is left open: libhdf5 1.14 crashes in closing one that it cannot write. */
bool checkpoint_close(checkpoint *file) {
  if (!file) return false;
  hdf_begin();
  const bool done = !file->failed;
  if (!file->destination) hdf_release(file->file);
  output_discard(file->destination);
  free(file->path);
  free(file);
  return done;
}
