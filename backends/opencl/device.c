/* Finds OpenCL's devices through the ICD loader, and learns what each can do. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "opencl.h"

enum { MOST_PLATFORMS = 16, MOST_DEVICES = 64, NVIDIA_FAULT = -9999 };

opencl_functions weft_cl;
static char problem[400];
static void *devices[MOST_DEVICES];
static int device_count;

weft_status weft_cl_check(int result, const char *doing) {
  switch (result) {
  case 0: return WEFT_OK;
  case OCL_MEM_OBJECT_ALLOCATION_FAILURE:
  case OCL_OUT_OF_HOST_MEMORY: return weft_fail(WEFT_NO_MEMORY, "%s failed: out of memory", doing);
  case OCL_INVALID_BUFFER_SIZE:
    return weft_fail(WEFT_NO_MEMORY, "%s failed: the driver allows no single buffer so large", doing);
  case OCL_INVALID_WORK_GROUP_SIZE:
    return weft_fail(WEFT_DRIVER_FAILED, "%s failed: the driver allows this kernel only a smaller group", doing);
  case OCL_OUT_OF_RESOURCES:
    return weft_fail(WEFT_DRIVER_FAILED, "%s failed: the device is out of resources, or a kernel faulted", doing);
  case OCL_INVALID_COMMAND_QUEUE:
  case NVIDIA_FAULT:
    return weft_fail(WEFT_DEVICE_LOST,
                     "a kernel faulted, and this process cannot use the device again (OpenCL error %d)", result);
  default: return weft_fail(WEFT_DRIVER_FAILED, "%s failed with OpenCL error %d", doing, result);
  }
}

/* Questions to a device, and the first failure among them. */
typedef struct {
  void *id;
  int result;
} inquiry;

static size_t ask(inquiry *device, unsigned question, void *answer, size_t room) {
  size_t size = 0;
  if (!device->result) device->result = weft_cl.GetDeviceInfo(device->id, question, room, answer, &size);
  return size;
}

/* An answer of 32 or 64 bits. */
static uint64_t number(inquiry *device, unsigned question) {
  union {
    uint32_t narrow;
    uint64_t wide;
  } answer = {.wide = 0};
  return ask(device, question, &answer, sizeof answer) == sizeof answer.narrow ? answer.narrow : answer.wide;
}

/* Debian 12's ROCm has its own Clang on the system's LLVM 15. When PoCL or Mesa adds another, LLVM ends the process. */
static bool has_clang_of_rocm(void) {
  return dlopen("libamd_comgr.so.2", RTLD_LAZY | RTLD_NOLOAD) && dlopen("libLLVM-15.so.1", RTLD_LAZY | RTLD_NOLOAD);
}

/* GPUs come first, so that "opencl" means one if there is one. */
static void find_devices(void) {
#define NAME(Result, name, ...) "cl" #name,
  static const char *const names[] = {OPENCL_FUNCTIONS(NAME)};
  if (has_clang_of_rocm()) {
    snprintf(problem, sizeof problem, "its drivers cannot share LLVM 15 with HIP, which this process has started");
    return;
  }
  if (!weft_library_open((const char *[]){"libOpenCL.so.1", NULL}, names, WEFT_LENGTH(names), &weft_cl, problem,
                         sizeof problem))
    return;
  void *platforms[MOST_PLATFORMS], *found[MOST_DEVICES];
  unsigned platform_count = 0;
  if (weft_cl.GetPlatformIDs(MOST_PLATFORMS, platforms, &platform_count) != 0 || !platform_count) {
    snprintf(problem, sizeof problem, "no OpenCL driver is installed");
    return;
  }
  for (int gpus = 1; gpus >= 0; gpus--) {
    for (unsigned p = 0, count; p < WEFT_MIN_OF(platform_count, MOST_PLATFORMS); p++) {
      if (weft_cl.GetDeviceIDs(platforms[p], UINT32_MAX, MOST_DEVICES, found, &count) != 0) continue;
      for (unsigned i = 0; i < WEFT_MIN_OF(count, MOST_DEVICES) && device_count < MOST_DEVICES; i++)
        if (((number(&(inquiry){found[i], 0}, OCL_DEVICE_TYPE) & OCL_DEVICE_TYPE_GPU) != 0) == gpus)
          devices[device_count++] = found[i];
    }
  }
}

weft_status weft_cl_count(const weft_backend *backend, int *count) {
  (void)backend;
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, find_devices);
  *count = device_count;
  return *problem ? weft_fail(WEFT_UNAVAILABLE, "%s", problem) : WEFT_OK;
}

static weft_status describe(void *device, weft_device_info *info) {
  inquiry *id = &(inquiry){device, 0};
  char version[256] = "";
  ask(id, OCL_DEVICE_NAME, info->name, sizeof info->name);
  ask(id, OCL_DEVICE_VERSION, version, sizeof version);
  info->is_gpu = number(id, OCL_DEVICE_TYPE) & OCL_DEVICE_TYPE_GPU;
  const bool has_compiler = number(id, OCL_DEVICE_COMPILER_AVAILABLE), is_available = number(id, OCL_DEVICE_AVAILABLE);
  WEFT_TRY(weft_cl_check(id->result, "asking about the device"));
  if (!has_compiler) snprintf(info->problem, sizeof info->problem, "its driver has no compiler");
  if (strverscmp(version, "OpenCL 1.2") < 0)
    return weft_fail(WEFT_UNAVAILABLE, "it has %s, and Weft needs 1.2", version);
  return is_available ? WEFT_OK : weft_fail(WEFT_UNAVAILABLE, "its driver says that it is not available");
}

weft_status weft_cl_describe(const weft_backend *backend, int index, weft_device_info *info) {
  (void)backend;
  return describe(devices[index], info);
}

static weft_status survey(weft_target *target, opencl_device *self) {
  weft_traits *traits = &target->traits;
  inquiry *id = &(inquiry){self->id, 0};
  char extensions[16384] = "", version[256] = "", driver[256] = "";
  ask(id, OCL_DEVICE_EXTENSIONS, extensions, sizeof extensions);
  ask(id, OCL_DEVICE_VERSION, version, sizeof version);
  ask(id, OCL_DRIVER_VERSION, driver, sizeof driver);
  const bool is_nvidia = strstr(extensions, "cl_nv_device_attribute_query");
  const bool has_ptx = is_nvidia && number(id, OCL_DEVICE_COMPUTE_CAPABILITY_MAJOR_NV) >= 7;
  const int wave = is_nvidia ? 32
                   : strstr(extensions, "cl_amd_device_attribute_query")
                       ? (int)number(id, OCL_DEVICE_WAVEFRONT_WIDTH_AMD)
                       : 0;
  size_t axes[16] = {1, 1, 1};
  ask(id, OCL_DEVICE_MAX_WORK_ITEM_SIZES, axes, sizeof axes);

  traits->memory_bytes = number(id, OCL_DEVICE_GLOBAL_MEM_SIZE);
  traits->cache_bytes = number(id, OCL_DEVICE_GLOBAL_MEM_CACHE_SIZE);
  traits->units = (int)number(id, OCL_DEVICE_MAX_COMPUTE_UNITS);
  traits->lanes = wave                  ? wave
                  : traits->info.is_gpu ? 16
                                        : (int)WEFT_MAX_OF(number(id, OCL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT), 1);
  traits->max_group_size = (int)WEFT_MIN_OF(WEFT_MIN_OF(number(id, OCL_DEVICE_MAX_WORK_GROUP_SIZE), axes[0]), 1024);
  /* The dialect's collectives take a word for each item, and drivers a few bytes. */
  const size_t local = number(id, OCL_DEVICE_LOCAL_MEM_SIZE), taken = 8 * (size_t)traits->max_group_size + 64;
  traits->shared_bytes = local > taken ? local - taken : 0;
  traits->groups_can_wait = has_ptx; /* the code and the scheduler are then CUDA's */
  traits->has_f64 = strstr(extensions, "cl_khr_fp64");
  traits->has_atomics64 =
      strstr(extensions, "cl_khr_int64_base_atomics") && strstr(extensions, "cl_khr_int64_extended_atomics");
  self->starts_at_once = is_nvidia;
  self->divides_exactly = number(id, OCL_DEVICE_SINGLE_FP_CONFIG) & OCL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
  self->is_oclgrind = strstr(version, "Oclgrind");
  self->flat_limit = (unsigned)WEFT_MIN_OF(WEFT_MIN_OF(axes[0], axes[1]), WEFT_FLAT_GROUP_SIZE);

  target->argument_bytes = WEFT_MIN_OF(number(id, OCL_DEVICE_MAX_PARAMETER_SIZE) - 128, WEFT_MAX_BLOCK_BYTES);
  snprintf(target->defines, sizeof target->defines, "#define WEFT_PTX %d\n", has_ptx);
  snprintf(target->architecture, sizeof target->architecture, "%s", traits->info.name);
  snprintf(target->machine, sizeof target->machine, "%s\n%s", version, driver);
  if (!*traits->info.problem) snprintf(target->compiler, sizeof target->compiler, "the driver's");
  return weft_cl_check(id->result, "asking about the device");
}

static weft_status start(weft_device *device, opencl_device *self, int index) {
  int result = 0;
  if (index < 0) {
    void *members[MOST_DEVICES];
    if (!device->native ||
        weft_cl.GetContextInfo(device->native, OCL_CONTEXT_DEVICES, sizeof members, members, NULL) != 0)
      return weft_fail(WEFT_INVALID, "what is to be wrapped is no context");
    self->id = members[0];
    weft_cl.RetainContext(self->context = device->native);
  } else {
    self->id = devices[index];
  }
  WEFT_TRY(describe(self->id, &device->target.traits.info));
  if (!self->context) device->native = self->context = weft_cl.CreateContext(NULL, 1, &self->id, NULL, NULL, &result);
  WEFT_TRY(weft_cl_check(result, "making a context"));
  self->queue = weft_cl.CreateCommandQueue(self->context, self->id, 0, &result);
  WEFT_TRY(weft_cl_check(result, "making a queue"));
  return survey(&device->target, self);
}

weft_status weft_cl_open(weft_device *device, int index) {
  opencl_device *self = device->target.state = weft_allocate(1, sizeof *self);
  if (!self) return WEFT_NO_MEMORY;
  const weft_status status = start(device, self, index);
  if (status != WEFT_OK) weft_cl_close(device);
  return status;
}

void weft_cl_close(weft_device *device) {
  opencl_device *self = device->target.state;
  if (self->queue) weft_cl.ReleaseCommandQueue(self->queue);
  if (self->context) weft_cl.ReleaseContext(self->context);
  free(self);
}
