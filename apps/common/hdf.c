/* Wraps the libhdf5 calls that series.c and checkpoint.c share. */
#include "hdf.h"

#include <errno.h>
#include <string.h>

#include "program.h"

hid_t hdf_type(weft_type type) {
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

bool hdf_release(hid_t handle) { return handle >= 0 && H5Idec_ref(handle) >= 0; }

/* Each thread has its own setting for libhdf5's messages. Its clean-up at exit crashes on a file that failed to close.
 */
void hdf_begin(void) {
  H5dont_atexit();
  H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
  errno = 0;
}

bool hdf_cannot_write(const char *path) {
  return complain("cannot write %s: %s", path, errno ? strerror(errno) : "libhdf5 failed");
}

/* With no lock ParaView can follow a run. With no evictions the file's structure changes only during a flush. */
hid_t hdf_open(const char *path, unsigned flags) {
  const hid_t access = H5Pcreate(H5P_FILE_ACCESS);
  H5AC_cache_config_t cache = {.version = H5AC__CURR_CACHE_CONFIG_VERSION};
  H5Pget_mdc_config(access, &cache);
  cache.evictions_enabled = false;
  cache.incr_mode = H5C_incr__off;
  cache.flash_incr_mode = H5C_flash_incr__off;
  cache.decr_mode = H5C_decr__off;
  const bool is_set = H5Pset_mdc_config(access, &cache) >= 0;
#if H5_VERSION_GE(1, 10, 7) && !(H5_VERS_MINOR == 12 && H5_VERS_RELEASE == 0)
  H5Pset_file_locking(access, false, true);
#endif
  hid_t file = H5I_INVALID_HID;
  if (is_set) file = flags == H5F_ACC_EXCL ? H5Fcreate(path, flags, H5P_DEFAULT, access) : H5Fopen(path, flags, access);
  /* Version 1.10 indexes chunks in an array that only grows; a kill while the older tree splits loses earlier frames.
   * It is chosen only now, as its superblock would mark the file as in use, and no reader would open it after a kill.
   */
  if (file >= 0 && flags != H5F_ACC_RDONLY && H5Fset_libver_bounds(file, H5F_LIBVER_V110, H5F_LIBVER_V110) < 0) {
    hdf_release(file);
    file = H5I_INVALID_HID;
  }
  hdf_release(access);
  errno = file < 0 ? errno : 0;
  return file;
}

/* ---- Attributes ---- */

bool hdf_set_attribute(hid_t object, const char *name, hid_t type, hsize_t count, const void *data) {
  const hid_t space = count ? H5Screate_simple(1, &count, NULL) : H5Screate(H5S_SCALAR);
  const hid_t attribute = H5Aexists(object, name) > 0 ? H5Aopen(object, name, H5P_DEFAULT)
                                                      : H5Acreate2(object, name, type, space, H5P_DEFAULT, H5P_DEFAULT);
  const bool done = H5Awrite(attribute, type, data) >= 0;
  hdf_release(space);
  return hdf_release(attribute) && done;
}

bool hdf_get_scalar(hid_t object, const char *name, hid_t type, void *value) {
  const hid_t attribute = H5Aopen(object, name, H5P_DEFAULT), space = H5Aget_space(attribute);
  const bool done = H5Sget_simple_extent_npoints(space) == 1 && H5Aread(attribute, type, value) >= 0;
  hdf_release(space);
  hdf_release(attribute);
  return done;
}

static hid_t text_type(size_t length) {
  const hid_t type = H5Tcopy(H5T_C_S1);
  H5Tset_size(type, length);
  H5Tset_strpad(type, H5T_STR_NULLPAD);
  return type;
}

bool hdf_set_text(hid_t object, const char *name, const char *text) {
  const hid_t type = text_type(strlen(text));
  const bool done = hdf_set_attribute(object, name, type, 0, text);
  hdf_release(type);
  return done;
}

bool hdf_get_text(hid_t object, const char *name, char *text, size_t size) {
  const hid_t type = text_type(size - 1);
  const bool done = hdf_get_scalar(object, name, type, text);
  text[done ? size - 1 : 0] = 0;
  hdf_release(type);
  return done;
}

/* ---- Arrays ---- */

hsize_t hdf_chunk_for(size_t rows) {
  const size_t chunks = rows / HDF_CHUNK_ROWS + 1;
  return rows ? (rows + chunks - 1) / chunks : 1;
}

static hid_t create_array(hid_t group, hdf_array layout) {
  const int rank = layout.width > 1 ? 2 : 1;
  const hid_t space = H5Screate_simple(rank, (hsize_t[]){0, layout.width}, (hsize_t[]){H5S_UNLIMITED, layout.width});
  const hid_t creation = H5Pcreate(H5P_DATASET_CREATE), links = H5Pcreate(H5P_LINK_CREATE);
  const bool is_set = H5Pset_chunk(creation, rank, (hsize_t[]){layout.chunk_rows, layout.width}) >= 0 &&
                      H5Pset_obj_track_times(creation, false) >= 0 &&
                      (!layout.checked || H5Pset_fletcher32(creation) >= 0) &&
                      H5Pset_create_intermediate_group(links, true) >= 0;
  const hid_t array = is_set
                          ? H5Dcreate2(group, layout.name, hdf_type(layout.type), space, links, creation, H5P_DEFAULT)
                          : H5I_INVALID_HID;
  hdf_release(links);
  hdf_release(creation);
  hdf_release(space);
  return array;
}

bool hdf_put_rows(hid_t group, hdf_array layout, hsize_t length, hsize_t first, hsize_t rows, const void *data) {
  hid_t array = H5Dopen2(group, layout.name, H5P_DEFAULT);
  if (array < 0) array = create_array(group, layout);
  const hsize_t shape[] = {rows, layout.width};
  bool done = H5Dset_extent(array, (hsize_t[]){length, layout.width}) >= 0;
  const hid_t stored = H5Dget_space(array), given = H5Screate_simple(layout.width > 1 ? 2 : 1, shape, NULL);
  if (done && rows)
    done = H5Sselect_hyperslab(stored, H5S_SELECT_SET, (hsize_t[]){first, 0}, NULL, shape, NULL) >= 0 &&
           H5Dwrite(array, hdf_type(layout.type), given, stored, H5P_DEFAULT, data) >= 0;
  hdf_release(given);
  hdf_release(stored);
  return hdf_release(array) && done;
}

bool hdf_get_elements(hid_t group, const char *name, weft_type type, hsize_t first, hsize_t count, void *data) {
  const hid_t array = H5Dopen2(group, name, H5P_DEFAULT), stored = H5Dget_space(array);
  const hid_t wanted = H5Screate_simple(1, &count, NULL);
  const bool done = H5Sget_simple_extent_ndims(stored) == 1 &&
                    (!count || (H5Sselect_hyperslab(stored, H5S_SELECT_SET, &first, NULL, &count, NULL) >= 0 &&
                                H5Dread(array, hdf_type(type), wanted, stored, H5P_DEFAULT, data) >= 0));
  hdf_release(wanted);
  hdf_release(stored);
  hdf_release(array);
  return done;
}
