/* What the files of the OpenCL backend share. */
#ifndef WEFT_OPENCL_H
#define WEFT_OPENCL_H

#include "../../core/backend.h"
#include "driver.h"

extern opencl_functions weft_cl;

typedef struct {
  void *id, *context;
  void *queue; /* for clearing memory and reading signatures */
  bool divides_exactly, is_oclgrind;
  bool starts_at_once; /* queued work needs no flush, which would add a third to the time of a launch */
  unsigned flat_limit;
  atomic_ulong era; /* advances with each new buffer, whose handle may be that of one that is gone */
} opencl_device;

typedef struct {
  void *kernel;
  pthread_mutex_t lock; /* a kernel holds its arguments, from setting them to queueing it */
  unsigned flat_limit;
  unsigned long era; /* in which it got the arguments below; 0 if they are not known */
  weft_piece piece;
  void *faults;
  char *block;
} opencl_kernel;

/* ---- device.c ---- */

weft_status weft_cl_check(int result, const char *doing);
weft_status weft_cl_count(const weft_backend *backend, int *count);
weft_status weft_cl_describe(const weft_backend *backend, int index, weft_device_info *info);
weft_status weft_cl_open(weft_device *device, int index);
void weft_cl_close(weft_device *device);

/* ---- program.c ---- */

weft_status weft_cl_compile(const weft_target *target, const weft_source *source, weft_binary *binary);
weft_status weft_cl_load(weft_module *module, const weft_binary *binary);
void weft_cl_unload(weft_module *module);

#endif
