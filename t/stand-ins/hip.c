/* A libamdhip64 that runs on an NVIDIA card, so that the tests can pass through Weft's HIP backend without an AMD one.
 * It is compiled against the real HIP headers, and is never installed. It has one device, with waves of 32. */
#define __HIP_PLATFORM_AMD__
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>
#include <hip/hiprtc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../../backends/gpu/driver.h"
#include "../../backends/unrolling.h"

enum { SHARED_BYTES = 65536 };
static gpu_functions cuda;
static rtc_functions nvrtc;
static void *context;

/* HIP needs no context to be made current. */
#define CUDA(call) (cuda.context_set(context), (hipError_t)cuda.call)

__attribute__((constructor)) static void start(void) {
  void *driver = dlopen("libcuda.so.1", RTLD_NOW), *compiler = dlopen("libnvrtc.so.13", RTLD_NOW);
  if (!compiler) compiler = dlopen("libnvrtc.so.12", RTLD_NOW);
  if (!driver || !compiler) return;
#define FROM_DRIVER(field, name, ...) *(void **)&cuda.field = dlsym(driver, #name);
#define OWN_FROM_DRIVER(field, Result, name, ...) FROM_DRIVER(field, name, )
#define FROM_COMPILER(field, name, ...) *(void **)&nvrtc.field = dlsym(compiler, #name);
  GPU_FUNCTIONS(FROM_DRIVER)
  CUDA_FUNCTIONS(OWN_FROM_DRIVER)
  RTC_FUNCTIONS(FROM_COMPILER)
}

hipError_t hipInit(unsigned flags) {
  return cuda.init && !cuda.init(flags) ? cuda.context_retain(&context, 0) : hipErrorNoDevice;
}
hipError_t hipSetDevice(int device) { return device ? hipErrorInvalidDevice : hipSuccess; }

hipError_t hipRuntimeGetVersion(int *version) {
  *version = HIP_CAPTURING_VERSION;
  return hipSuccess;
}

hipError_t hipGetDeviceCount(int *count) {
  *count = 1;
  return hipSuccess;
}

const char *hipGetErrorString(hipError_t error) {
  const char *text = "unknown";
  cuda.explain(error, &text);
  return text;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device) {
  *properties = (hipDeviceProp_t){.gcnArchName = "gfx1030"};
  return hipSetDevice(device);
}

hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device) {
  *value = SHARED_BYTES;
  if (attribute == hipDeviceAttributeMaxSharedMemoryPerBlock) return hipSuccess;
#define TRANSLATE(name, cuda_value, cuda_name, hip_value, hip_name) \
  if (attribute == hip_name) return CUDA(device_attribute(value, cuda_value, device));
  GPU_ATTRIBUTES(TRANSLATE)
  return hipErrorInvalidValue;
}

/* HIP goes on reading a module's image, so this one looks at it again when the module is unloaded. */
typedef struct {
  void *native;
  const void *image;
  char start[64];
} loaded_module;

/* HIP asks no permission for large shared memory. */
hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name) {
  const hipError_t result = CUDA(module_function((void **)function, ((loaded_module *)module)->native, name));
  if (!result) cuda.function_set(*function, CUDA_DYNAMIC_SHARED_BYTES, SHARED_BYTES);
  return result;
}

hipError_t hipModuleLoadData(hipModule_t *module, const void *image) {
  loaded_module *self = malloc(sizeof *self);
  if (!self) return hipErrorOutOfMemory;
  *self = (loaded_module){.image = image};
  memcpy(self->start, image, sizeof self->start);
  *module = (hipModule_t)self;
  return CUDA(module_load(&self->native, image));
}

hipError_t hipModuleUnload(hipModule_t module) {
  loaded_module *self = (loaded_module *)module;
  if (memcmp(self->start, self->image, sizeof self->start) != 0) abort();
  const hipError_t result = CUDA(module_unload(self->native));
  free(self);
  return result;
}

/* clang-format off */
#define FORWARD(name, call, ...) hipError_t name(__VA_ARGS__) { return CUDA(call); }
FORWARD(hipGetDevice, current_device(d), int *d)
FORWARD(hipDeviceGetName, device_name(name, n, d), char *name, int n, hipDevice_t d)
FORWARD(hipMemGetInfo, memory_info(left, total), size_t *left, size_t *total)
FORWARD(hipMalloc, allocate(p, n), void **p, size_t n)
FORWARD(hipFree, release(p), void *p)
FORWARD(hipHostMalloc, pin(p, n, flags), void **p, size_t n, unsigned flags)
FORWARD(hipHostFree, unpin(p), void *p)
FORWARD(hipMemcpyHtoDAsync, write(to, from, n, s), hipDeviceptr_t to, void *from, size_t n, hipStream_t s)
FORWARD(hipMemcpyDtoHAsync, read(to, from, n, s), void *to, hipDeviceptr_t from, size_t n, hipStream_t s)
FORWARD(hipMemcpyDtoDAsync, copy(to, from, n, s), hipDeviceptr_t to, hipDeviceptr_t from, size_t n, hipStream_t s)
FORWARD(hipMemsetD8Async, set(to, byte, n, s), hipDeviceptr_t to, unsigned char byte, size_t n, hipStream_t s)
FORWARD(hipModuleLaunchKernel, launch(f, x, y, z, i, j, k, shared, s, arguments, extra), hipFunction_t f, unsigned x,
        unsigned y, unsigned z, unsigned i, unsigned j, unsigned k, unsigned shared, hipStream_t s, void **arguments,
        void **extra)
FORWARD(hipStreamCreateWithFlags, stream_create((void **)s, flags), hipStream_t *s, unsigned flags)
FORWARD(hipStreamDestroy, stream_destroy(s), hipStream_t s)
FORWARD(hipStreamSynchronize, stream_wait(s), hipStream_t s)
FORWARD(hipStreamWaitEvent, stream_follow(s, e, flags), hipStream_t s, hipEvent_t e, unsigned flags)
FORWARD(hipEventCreateWithFlags, event_create((void **)e, flags), hipEvent_t *e, unsigned flags)
FORWARD(hipEventDestroy, event_destroy(e), hipEvent_t e)
FORWARD(hipEventRecord, event_record(e, s), hipEvent_t e, hipStream_t s)
FORWARD(hipEventQuery, event_query(e), hipEvent_t e)
FORWARD(hipEventSynchronize, event_wait(e), hipEvent_t e)
FORWARD(hipEventElapsedTime, event_elapsed(ms, start, stop), float *ms, hipEvent_t start, hipEvent_t stop)
FORWARD(hipStreamBeginCapture, capture_begin(s, mode), hipStream_t s, hipStreamCaptureMode mode)
FORWARD(hipStreamEndCapture, capture_end(s, (void **)g), hipStream_t s, hipGraph_t *g)
FORWARD(hipGraphInstantiateWithFlags, graph_instantiate((void **)x, g, flags), hipGraphExec_t *x, hipGraph_t g,
        unsigned long long flags)
FORWARD(hipGraphDestroy, graph_destroy(g), hipGraph_t g)
FORWARD(hipGraphLaunch, graph_launch(x, s), hipGraphExec_t x, hipStream_t s)
FORWARD(hipGraphExecDestroy, instance_destroy(x), hipGraphExec_t x)

#define TO_NVRTC(name, call, ...) hiprtcResult name(__VA_ARGS__) { return (hiprtcResult)nvrtc.call; }
TO_NVRTC(hiprtcVersion, version(major, minor), int *major, int *minor)
TO_NVRTC(hiprtcDestroyProgram, destroy((void **)p), hiprtcProgram *p)
TO_NVRTC(hiprtcGetProgramLogSize, log_size(p, n), hiprtcProgram p, size_t *n)
TO_NVRTC(hiprtcGetProgramLog, log(p, text), hiprtcProgram p, char *text)
TO_NVRTC(hiprtcGetCodeSize, code_size(p, n), hiprtcProgram p, size_t *n)
TO_NVRTC(hiprtcGetCode, code(p, bytes), hiprtcProgram p, char *bytes)
/* clang-format on */

hiprtcResult hiprtcCreateProgram(hiprtcProgram *program, const char *text, const char *name, int count,
                                 const char **headers, const char **names) {
  char *whole;
  if (asprintf(&whole,
               "#define __shfl(...) __shfl_sync(~0U, __VA_ARGS__)\n#define __ballot(x) __ballot_sync(~0U, x)\n%s%s",
               WEFT_CUDA_ROLLED_LOOPS, text) < 0)
    return HIPRTC_ERROR_OUT_OF_MEMORY;
  const int result = nvrtc.create((void **)program, whole, name, count, headers, names);
  free(whole);
  return (hiprtcResult)result;
}

hiprtcResult hiprtcCompileProgram(hiprtcProgram program, int count, const char **options) {
  int major, minor;
  char architecture[32];
  cuda.device_attribute(&major, CUDA_CAPABILITY_MAJOR, 0);
  cuda.device_attribute(&minor, CUDA_CAPABILITY_MINOR, 0);
  snprintf(architecture, sizeof architecture, "-arch=sm_%d%d", major, minor);
  if (count < 1 || strcmp(options[0], "--offload-arch=gfx1030") != 0) return HIPRTC_ERROR_INVALID_OPTION;
  return (hiprtcResult)nvrtc.compile(program, 4,
                                     (const char *[]){architecture, "-default-device", "-w", "--diag-suppress=2361"});
}
