// Holds Weft's declarations against one vendor's headers. If this compiles, they agree.
#include <cstddef>
#include <type_traits>

#include "../backends/gpu/driver.h"
#include "../backends/opencl/driver.h"

// Two types pass alike if they have one size and one kind of register. A pointer to a number must also point to as many
// bytes. CUDA's device addresses are 64-bit integers, which pass as pointers do.
template <class T> constexpr size_t pointee_size() {
  using Pointee = std::remove_pointer_t<T>;
  if constexpr (std::is_pointer_v<T> && std::is_scalar_v<Pointee>) return sizeof(Pointee);
  return 0;
}
template <class Ours, class Theirs>
constexpr bool passes_alike =
    sizeof(Ours) == sizeof(Theirs) && std::is_floating_point_v<Ours> == std::is_floating_point_v<Theirs> &&
    (!pointee_size<Ours>() || pointee_size<Ours>() == pointee_size<Theirs>());

template <class Result, class... Ours> struct shape {
  template <class Returned, class... Theirs> static constexpr bool fits(Returned (*)(Theirs...)) {
    return passes_alike<Result, Returned> && (passes_alike<Ours, Theirs> && ...);
  }
};

#define SAME(ours, theirs) static_assert((long)(ours) == (long)(theirs), #theirs);
#define FITS(Result, symbol, ...) static_assert(shape<Result, __VA_ARGS__>::fits(symbol), #symbol);
#define OWN_FITS(field, ...) FITS(__VA_ARGS__)

#if CHECK_HIP
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#define SHARED_FITS(field, cuda, hip, ...) FITS(int, hip, __VA_ARGS__)
#define ATTRIBUTE(name, cuda, cuda_name, hip, hip_name) SAME(hip, hip_name)
// These two are also templates.
#define hipMalloc (hipError_t(*)(void **, size_t)) hipMalloc
#define hipHostMalloc (hipError_t(*)(void **, size_t, unsigned)) hipHostMalloc
HIP_FUNCTIONS(OWN_FITS)
SAME(GPU_OUT_OF_MEMORY, hipErrorOutOfMemory)
SAME(GPU_NO_DEVICE, hipErrorNoDevice)
SAME(GPU_INVALID_DEVICE, hipErrorInvalidDevice)
SAME(GPU_NOT_READY, hipErrorNotReady)
SAME(GPU_ILLEGAL_ADDRESS, hipErrorIllegalAddress)
SAME(GPU_LAUNCH_TIMEOUT, hipErrorLaunchTimeOut)
SAME(GPU_ASSERT, hipErrorAssert)
SAME(GPU_LAUNCH_FAILED, hipErrorLaunchFailure)
SAME(GPU_STREAM_NON_BLOCKING, hipStreamNonBlocking)
SAME(GPU_CAPTURE_RELAXED, hipStreamCaptureModeRelaxed)
SAME(HIP_VERSION_MAJOR < 6 ? HIP_5_ARCHITECTURE : HIP_6_ARCHITECTURE, offsetof(hipDeviceProp_t, gcnArchName))
static_assert(sizeof(hipDeviceProp_t) <= HIP_PROPERTIES_BYTES);
#elif CHECK_CUDA
#define __CUDA_API_VERSION_INTERNAL // declares every symbol that the driver exports, under its own name
#include <cuda.h>
#include <nvrtc.h>
#define SHARED_FITS(field, cuda, hip, ...) FITS(int, cuda, __VA_ARGS__)
#define ATTRIBUTE(name, cuda, cuda_name, hip, hip_name) SAME(cuda, cuda_name)
CUDA_FUNCTIONS(OWN_FITS)
NVRTC_FUNCTIONS(OWN_FITS)
SAME(GPU_OUT_OF_MEMORY, CUDA_ERROR_OUT_OF_MEMORY)
SAME(GPU_NO_DEVICE, CUDA_ERROR_NO_DEVICE)
SAME(GPU_INVALID_DEVICE, CUDA_ERROR_INVALID_DEVICE)
SAME(GPU_NOT_READY, CUDA_ERROR_NOT_READY)
SAME(GPU_ILLEGAL_ADDRESS, CUDA_ERROR_ILLEGAL_ADDRESS)
SAME(GPU_LAUNCH_TIMEOUT, CUDA_ERROR_LAUNCH_TIMEOUT)
SAME(GPU_ASSERT, CUDA_ERROR_ASSERT)
SAME(GPU_FIRST_FAULT, CUDA_ERROR_HARDWARE_STACK_ERROR)
SAME(GPU_LAUNCH_FAILED, CUDA_ERROR_LAUNCH_FAILED)
SAME(GPU_STREAM_NON_BLOCKING, CU_STREAM_NON_BLOCKING)
SAME(GPU_CAPTURE_RELAXED, CU_STREAM_CAPTURE_MODE_RELAXED)
SAME(CUDA_CAPABILITY_MAJOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)
SAME(CUDA_CAPABILITY_MINOR, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)
SAME(CUDA_DYNAMIC_SHARED_BYTES, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)
SAME(CUDA_NODE_ARGUMENTS, offsetof(CUDA_KERNEL_NODE_PARAMS_v2, kernelParams))
SAME(CUDA_NODE_EXTRA, offsetof(CUDA_KERNEL_NODE_PARAMS_v2, extra))
static_assert(sizeof(CUDA_KERNEL_NODE_PARAMS_v2) <= CUDA_NODE_BYTES);
#else
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl_ext.h>
#define OPENCL_FITS(Result, name, ...) FITS(Result, cl##name, __VA_ARGS__)
#define OPENCL_SAME(name, value) SAME(value, CL_##name)
OPENCL_FUNCTIONS(OPENCL_FITS)
OPENCL_CONSTANTS(OPENCL_SAME)
#endif

#if CHECK_HIP || CHECK_CUDA
GPU_FUNCTIONS(SHARED_FITS)
RTC_FUNCTIONS(SHARED_FITS)
GPU_ATTRIBUTES(ATTRIBUTE)
#endif
