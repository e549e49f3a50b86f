/* The parts of CUDA's driver API, NVRTC, HIP and hiprtc that Weft uses. The two vendors differ in names and numbers,
 * hardly in shapes, so one table serves both. A test holds this file against their headers. */
#ifndef WEFT_GPU_DRIVER_H
#define WEFT_GPU_DRIVER_H

#include <stddef.h>

/* X(field, CUDA's symbol, HIP's symbol, parameters...). Each returns a status; handles and device addresses are void *.
 */
/* clang-format off */
#define GPU_FUNCTIONS(X) \
  X(init, cuInit, hipInit, unsigned) \
  X(version, cuDriverGetVersion, hipRuntimeGetVersion, int *) \
  X(device_count, cuDeviceGetCount, hipGetDeviceCount, int *) \
  X(device_name, cuDeviceGetName, hipDeviceGetName, char *, int, int) \
  X(device_attribute, cuDeviceGetAttribute, hipDeviceGetAttribute, int *, int, int) \
  X(current_device, cuCtxGetDevice, hipGetDevice, int *) \
  X(memory_info, cuMemGetInfo_v2, hipMemGetInfo, size_t *, size_t *) \
  X(allocate, cuMemAlloc_v2, hipMalloc, void **, size_t) \
  X(release, cuMemFree_v2, hipFree, void *) \
  X(pin, cuMemHostAlloc, hipHostMalloc, void **, size_t, unsigned) \
  X(unpin, cuMemFreeHost, hipHostFree, void *) \
  X(write, cuMemcpyHtoDAsync_v2, hipMemcpyHtoDAsync, void *, void *, size_t, void *) \
  X(read, cuMemcpyDtoHAsync_v2, hipMemcpyDtoHAsync, void *, void *, size_t, void *) \
  X(copy, cuMemcpyDtoDAsync_v2, hipMemcpyDtoDAsync, void *, void *, size_t, void *) \
  X(set, cuMemsetD8Async, hipMemsetD8Async, void *, unsigned char, size_t, void *) \
  X(module_load, cuModuleLoadData, hipModuleLoadData, void **, const void *) \
  X(module_unload, cuModuleUnload, hipModuleUnload, void *) \
  X(module_function, cuModuleGetFunction, hipModuleGetFunction, void **, void *, const char *) \
  X(launch, cuLaunchKernel, hipModuleLaunchKernel, void *, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, \
    unsigned, void *, void **, void **) \
  X(stream_create, cuStreamCreate, hipStreamCreateWithFlags, void **, unsigned) \
  X(stream_destroy, cuStreamDestroy_v2, hipStreamDestroy, void *) \
  X(stream_wait, cuStreamSynchronize, hipStreamSynchronize, void *) \
  X(stream_follow, cuStreamWaitEvent, hipStreamWaitEvent, void *, void *, unsigned) \
  X(event_create, cuEventCreate, hipEventCreateWithFlags, void **, unsigned) \
  X(event_destroy, cuEventDestroy_v2, hipEventDestroy, void *) \
  X(event_record, cuEventRecord, hipEventRecord, void *, void *) \
  X(event_query, cuEventQuery, hipEventQuery, void *) \
  X(event_wait, cuEventSynchronize, hipEventSynchronize, void *) \
  X(event_elapsed, cuEventElapsedTime, hipEventElapsedTime, float *, void *, void *) \
  X(capture_begin, cuStreamBeginCapture_v2, hipStreamBeginCapture, void *, int) \
  X(capture_end, cuStreamEndCapture, hipStreamEndCapture, void *, void **) \
  X(graph_instantiate, cuGraphInstantiateWithFlags, hipGraphInstantiateWithFlags, void **, void *, unsigned long long) \
  X(graph_destroy, cuGraphDestroy, hipGraphDestroy, void *) \
  X(graph_launch, cuGraphLaunch, hipGraphLaunch, void *, void *) \
  X(instance_destroy, cuGraphExecDestroy, hipGraphExecDestroy, void *)

/* What only one vendor has: X(field, result, symbol, parameters...). */
#define CUDA_FUNCTIONS(X) \
  X(explain, int, cuGetErrorString, int, const char **) \
  X(context_retain, int, cuDevicePrimaryCtxRetain, void **, int) \
  X(context_release, int, cuDevicePrimaryCtxRelease_v2, int) \
  X(context_get, int, cuCtxGetCurrent, void **) \
  X(context_set, int, cuCtxSetCurrent, void *) \
  X(function_set, int, cuFuncSetAttribute, void *, int, int) \
  X(capture_info, int, cuStreamGetCaptureInfo_v2, void *, int *, unsigned long long *, void **, void *const **, size_t *) \
  X(node_get, int, cuGraphKernelNodeGetParams_v2, void *, void *) \
  X(node_set, int, cuGraphExecKernelNodeSetParams_v2, void *, void *, const void *)
#define HIP_FUNCTIONS(X) \
  X(error_text, const char *, hipGetErrorString, int) \
  X(device_set, int, hipSetDevice, int) \
  X(properties, int, hipGetDeviceProperties, void *, int)

#define RTC_FUNCTIONS(X) \
  X(version, nvrtcVersion, hiprtcVersion, int *, int *) \
  X(create, nvrtcCreateProgram, hiprtcCreateProgram, void **, const char *, const char *, int, const char **, const char **) \
  X(destroy, nvrtcDestroyProgram, hiprtcDestroyProgram, void **) \
  X(compile, nvrtcCompileProgram, hiprtcCompileProgram, void *, int, const char **) \
  X(log_size, nvrtcGetProgramLogSize, hiprtcGetProgramLogSize, void *, size_t *) \
  X(log, nvrtcGetProgramLog, hiprtcGetProgramLog, void *, char *) \
  X(code_size, nvrtcGetCUBINSize, hiprtcGetCodeSize, void *, size_t *) \
  X(code, nvrtcGetCUBIN, hiprtcGetCode, void *, char *)
#define NVRTC_FUNCTIONS(X) \
  X(ptx_size, int, nvrtcGetPTXSize, void *, size_t *) \
  X(ptx, int, nvrtcGetPTX, void *, char *)

/* X(name, CUDA's value, CUDA's name, HIP's value, HIP's name) */
#define GPU_ATTRIBUTES(X) \
  X(units, 16, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 63, hipDeviceAttributeMultiprocessorCount) \
  X(lanes, 10, CU_DEVICE_ATTRIBUTE_WARP_SIZE, 87, hipDeviceAttributeWarpSize) \
  X(group_size, 1, CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, 56, hipDeviceAttributeMaxThreadsPerBlock) \
  X(shared_bytes, 97, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, 74, hipDeviceAttributeMaxSharedMemoryPerBlock) \
  X(cache_bytes, 38, CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 19, hipDeviceAttributeL2CacheSize)
/* clang-format on */

enum {
  GPU_OUT_OF_MEMORY = 2,
  GPU_NO_DEVICE = 100,
  GPU_INVALID_DEVICE = 101,
  GPU_NOT_READY = 600,
  GPU_ILLEGAL_ADDRESS = 700,
  GPU_LAUNCH_TIMEOUT = 702,
  GPU_ASSERT = 710,
  GPU_FIRST_FAULT = 714, /* up to the next, errors that a kernel caused */
  GPU_LAUNCH_FAILED = 719,
  GPU_STREAM_NON_BLOCKING = 1,
  GPU_CAPTURE_RELAXED = 2,

  CUDA_CAPABILITY_MAJOR = 75,
  CUDA_CAPABILITY_MINOR = 76,
  CUDA_DYNAMIC_SHARED_BYTES = 8,
  CUDA_NODE_BYTES = 128,    /* room for the parameters of a kernel node */
  CUDA_NODE_ARGUMENTS = 40, /* offsets in those parameters */
  CUDA_NODE_EXTRA = 48,
  HIP_CAPTURING_VERSION = 50600000,
  HIP_PROPERTIES_BYTES = 4096, /* room for any version's */
  HIP_5_ARCHITECTURE = 396,    /* the offset of gcnArchName */
  HIP_6_ARCHITECTURE = 1160    /* the same from hipGetDevicePropertiesR0600 */
};

#define GPU_FIELD(field, cuda, hip, ...) int (*field)(__VA_ARGS__);
#define GPU_OWN_FIELD(field, Result, symbol, ...) Result (*field)(__VA_ARGS__);
typedef struct {
  GPU_FUNCTIONS(GPU_FIELD)
  CUDA_FUNCTIONS(GPU_OWN_FIELD)
  HIP_FUNCTIONS(GPU_OWN_FIELD)
} gpu_functions;

typedef struct {
  RTC_FUNCTIONS(GPU_FIELD)
  NVRTC_FUNCTIONS(GPU_OWN_FIELD)
} rtc_functions;

#endif
