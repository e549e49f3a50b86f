/* What the files of the CUDA and HIP backends share. */
#ifndef WEFT_GPU_H
#define WEFT_GPU_H

#include "../../core/backend.h"
#include "driver.h"

/* One vendor's libraries, opened at their first use. A problem is "" if the library is there. */
typedef struct {
  bool is_hip;
  pthread_once_t driver_once, compiler_once;
  void *library;
  gpu_functions api;
  rtc_functions rtc;
  char driver_problem[400], compiler_problem[400], compiler[400];
} gpu_vendor;

/* The shared memory that the collectives take in the largest group. HIP's vote of a whole group has its own. */
static inline size_t gpu_scratch_bytes(const gpu_vendor *vendor) { return 8192 + (vendor->is_hip ? 256 : 0); }

typedef struct {
  const gpu_vendor *vendor;
  int ordinal;
  bool owns_context;
  pthread_mutex_t lock; /* guards the stream */
  void *stream;         /* for clearing memory and for capturing */
} gpu_device;

/* ---- vendor.c ---- */

extern gpu_vendor weft_cuda_vendor, weft_hip_vendor;

const gpu_vendor *weft_gpu_driver(const weft_backend *backend);
const gpu_vendor *weft_gpu_compiler(const weft_backend *backend);

/* Opens a library in the folder of the vendor's compiler, or gives NULL. */
void *weft_gpu_open_beside(const gpu_vendor *vendor, const char *name);

/* Turns a driver's result into a status and a sentence. */
weft_status weft_gpu_check(const gpu_vendor *vendor, int result, const char *doing);

/* The vendors have a current device for each thread. A visit makes it ours, and its end puts back what was there. */
typedef struct {
  const gpu_vendor *vendor;
  const gpu_functions *api;
  bool moved;
  void *context;
  int ordinal;
} gpu_visit;
gpu_visit weft_gpu_visit(const weft_device *device);
void weft_gpu_end_visit(const gpu_visit *visit);

/* Declares `gpu`, a visit that lasts to the end of the block. GPU_CALL then makes a checked call. */
#define GPU_VISIT(device) __attribute__((cleanup(weft_gpu_end_visit))) const gpu_visit gpu = weft_gpu_visit(device)
#define GPU_CALL(doing, call) weft_gpu_check(gpu.vendor, gpu.api->call, doing)

/* ---- compiler.c and report.c ---- */

weft_status weft_gpu_aim(weft_target *target);
weft_status weft_gpu_compile(const weft_target *target, const weft_source *source, weft_binary *binary);
weft_status weft_gpu_report(const weft_target *, const weft_source *, const weft_binary *, const weft_kernel *kernels,
                            weft_report *);

/* ---- queue.c ---- */

weft_status weft_gpu_submit(weft_stream *stream, const weft_command *commands, size_t count);
weft_status weft_gpu_replay(weft_stream *stream, void **native, const weft_command *commands, size_t count);
void weft_gpu_graph_destroy(weft_device *device, void *native);

#endif
