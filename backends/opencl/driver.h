/* The part of OpenCL 1.2 that Weft uses. A test holds this file against Khronos's headers. */
#ifndef WEFT_OPENCL_DRIVER_H
#define WEFT_OPENCL_DRIVER_H

#include <stddef.h>
#include <stdint.h>

/* X(result, name, parameters...). Handles and callbacks are void *. */
/* clang-format off */
#define OPENCL_EVENTS unsigned, void *const *, void **
#define OPENCL_FUNCTIONS(X) \
  X(int, GetPlatformIDs, unsigned, void **, unsigned *) \
  X(int, GetDeviceIDs, void *, uint64_t, unsigned, void **, unsigned *) \
  X(int, GetDeviceInfo, void *, unsigned, size_t, void *, size_t *) \
  X(void *, CreateContext, const intptr_t *, unsigned, void *const *, void *, void *, int *) \
  X(int, GetContextInfo, void *, unsigned, size_t, void *, size_t *) \
  X(int, RetainContext, void *) \
  X(int, ReleaseContext, void *) \
  X(void *, CreateCommandQueue, void *, void *, uint64_t, int *) \
  X(int, GetCommandQueueInfo, void *, unsigned, size_t, void *, size_t *) \
  X(int, ReleaseCommandQueue, void *) \
  X(int, Flush, void *) \
  X(int, Finish, void *) \
  X(void *, CreateBuffer, void *, uint64_t, size_t, void *, int *) \
  X(int, GetMemObjectInfo, void *, unsigned, size_t, void *, size_t *) \
  X(int, ReleaseMemObject, void *) \
  X(void *, EnqueueMapBuffer, void *, void *, unsigned, uint64_t, size_t, size_t, OPENCL_EVENTS, int *) \
  X(int, EnqueueUnmapMemObject, void *, void *, void *, OPENCL_EVENTS) \
  X(int, EnqueueReadBuffer, void *, void *, unsigned, size_t, size_t, void *, OPENCL_EVENTS) \
  X(int, EnqueueWriteBuffer, void *, void *, unsigned, size_t, size_t, const void *, OPENCL_EVENTS) \
  X(int, EnqueueCopyBuffer, void *, void *, void *, size_t, size_t, size_t, OPENCL_EVENTS) \
  X(int, EnqueueFillBuffer, void *, void *, const void *, size_t, size_t, size_t, OPENCL_EVENTS) \
  X(int, EnqueueNDRangeKernel, void *, void *, unsigned, const size_t *, const size_t *, const size_t *, OPENCL_EVENTS) \
  X(int, EnqueueMarkerWithWaitList, void *, OPENCL_EVENTS) \
  X(int, EnqueueBarrierWithWaitList, void *, OPENCL_EVENTS) \
  X(int, WaitForEvents, unsigned, void *const *) \
  X(int, GetEventInfo, void *, unsigned, size_t, void *, size_t *) \
  X(int, GetEventProfilingInfo, void *, unsigned, size_t, void *, size_t *) \
  X(int, ReleaseEvent, void *) \
  X(void *, CreateProgramWithSource, void *, unsigned, const char **, const size_t *, int *) \
  X(void *, CreateProgramWithBinary, void *, unsigned, void *const *, const size_t *, const unsigned char **, int *, int *) \
  X(int, BuildProgram, void *, unsigned, void *const *, const char *, void *, void *) \
  X(int, GetProgramInfo, void *, unsigned, size_t, void *, size_t *) \
  X(int, GetProgramBuildInfo, void *, void *, unsigned, size_t, void *, size_t *) \
  X(int, ReleaseProgram, void *) \
  X(void *, CreateKernel, void *, const char *, int *) \
  X(int, GetKernelWorkGroupInfo, void *, void *, unsigned, size_t, void *, size_t *) \
  X(int, SetKernelArg, void *, unsigned, size_t, const void *) \
  X(int, ReleaseKernel, void *)

/* X(name, value): Weft's OCL_name is Khronos's CL_name. */
#define OPENCL_CONSTANTS(X) \
  X(DEVICE_TYPE_GPU, 4) X(DEVICE_TYPE, 0x1000) X(DEVICE_MAX_COMPUTE_UNITS, 0x1002) \
  X(DEVICE_MAX_WORK_GROUP_SIZE, 0x1004) X(DEVICE_MAX_WORK_ITEM_SIZES, 0x1005) X(DEVICE_MAX_PARAMETER_SIZE, 0x1017) \
  X(DEVICE_SINGLE_FP_CONFIG, 0x101B) X(DEVICE_GLOBAL_MEM_CACHE_SIZE, 0x101E) X(DEVICE_GLOBAL_MEM_SIZE, 0x101F) \
  X(DEVICE_LOCAL_MEM_SIZE, 0x1023) \
  X(DEVICE_AVAILABLE, 0x1027) X(DEVICE_COMPILER_AVAILABLE, 0x1028) X(DEVICE_NAME, 0x102B) X(DRIVER_VERSION, 0x102D) \
  X(DEVICE_VERSION, 0x102F) X(DEVICE_EXTENSIONS, 0x1030) X(DEVICE_NATIVE_VECTOR_WIDTH_FLOAT, 0x103A) \
  X(DEVICE_COMPUTE_CAPABILITY_MAJOR_NV, 0x4000) X(DEVICE_WAVEFRONT_WIDTH_AMD, 0x4043) \
  X(FP_CORRECTLY_ROUNDED_DIVIDE_SQRT, 128) X(CONTEXT_DEVICES, 0x1081) X(QUEUE_CONTEXT, 0x1090) \
  X(QUEUE_PROPERTIES, 0x1093) X(QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE, 1) X(QUEUE_PROFILING_ENABLE, 2) \
  X(MEM_READ_WRITE, 1) X(MEM_ALLOC_HOST_PTR, 16) X(MEM_SIZE, 0x1102) X(MEM_CONTEXT, 0x1106) X(MAP_READ, 1) \
  X(MAP_WRITE, 2) X(PROGRAM_BINARY_SIZES, 0x1165) X(PROGRAM_BINARIES, 0x1166) \
  X(PROGRAM_BUILD_LOG, 0x1183) X(KERNEL_WORK_GROUP_SIZE, 0x11B0) X(EVENT_COMMAND_EXECUTION_STATUS, 0x11D3) \
  X(PROFILING_COMMAND_END, 0x1283) X(MEM_OBJECT_ALLOCATION_FAILURE, -4) X(OUT_OF_RESOURCES, -5) \
  X(OUT_OF_HOST_MEMORY, -6) X(PROFILING_INFO_NOT_AVAILABLE, -7) X(INVALID_COMMAND_QUEUE, -36) \
  X(INVALID_WORK_GROUP_SIZE, -54) X(INVALID_BUFFER_SIZE, -61)
/* clang-format on */

#define OPENCL_CONSTANT(name, value) OCL_##name = value,
enum { OPENCL_CONSTANTS(OPENCL_CONSTANT) };

#define OPENCL_FIELD(Result, name, ...) Result (*name)(__VA_ARGS__);
typedef struct {
  OPENCL_FUNCTIONS(OPENCL_FIELD)
} opencl_functions;

#endif
