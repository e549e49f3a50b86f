/* Opens the vendors' libraries, and hides the few things that they do differently. */
#include <dlfcn.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "gpu.h"

gpu_vendor weft_cuda_vendor = {.is_hip = false, .driver_once = PTHREAD_ONCE_INIT, .compiler_once = PTHREAD_ONCE_INIT};
gpu_vendor weft_hip_vendor = {.is_hip = true, .driver_once = PTHREAD_ONCE_INIT, .compiler_once = PTHREAD_ONCE_INIT};

#define CUDA_NAME(field, cuda, ...) #cuda,
#define HIP_NAME(field, cuda, hip, ...) #hip,
#define NO_NAME(...) NULL,
static const char *const cuda_names[] = {GPU_FUNCTIONS(CUDA_NAME) CUDA_FUNCTIONS(HIP_NAME) HIP_FUNCTIONS(NO_NAME)};
static const char *const hip_names[] = {GPU_FUNCTIONS(HIP_NAME) CUDA_FUNCTIONS(NO_NAME) HIP_FUNCTIONS(HIP_NAME)};
static const char *const nvrtc_names[] = {RTC_FUNCTIONS(CUDA_NAME) NVRTC_FUNCTIONS(HIP_NAME)};
static const char *const hiprtc_names[] = {RTC_FUNCTIONS(HIP_NAME) NVRTC_FUNCTIONS(NO_NAME)};

enum { MOST_FILES = 8 };

/* Tries the files in the toolkit that the user names, then by the loader's search, then in the usual toolkit. */
static void *open_toolkit(const gpu_vendor *vendor, const char *const *files, const char *const *names, size_t count,
                          void *table, char *problem) {
  const char *home = secure_getenv(vendor->is_hip ? "ROCM_PATH" : "CUDA_HOME");
  const char *const homes[] = {home && *home ? home : NULL, "", vendor->is_hip ? "/opt/rocm" : "/usr/local/cuda"};
  char paths[WEFT_LENGTH(homes) * MOST_FILES][512];
  const char *list[WEFT_LENGTH(paths) + 1] = {NULL};
  size_t length = 0;
  /* Debian 12's ROCm 5 would end a process in which an OpenCL driver has loaded Clang 15. */
  const bool clashes = vendor->is_hip && dlopen("libclang-cpp.so.15", RTLD_LAZY | RTLD_NOLOAD);
  for (size_t i = 0; i < WEFT_LENGTH(homes); i++) {
    for (const char *const *file = files; homes[i] && *file; file++) {
      if (clashes && strstr(*file, ".so.5")) continue;
      snprintf(paths[length], sizeof paths[length], "%s%s%s", homes[i],
               !*homes[i]       ? ""
               : vendor->is_hip ? "/lib/"
                                : "/lib64/",
               *file);
      list[length] = paths[length];
      length++;
    }
  }
  void *library = weft_library_open(list, names, count, table, problem, sizeof vendor->driver_problem);
  if (!library && clashes)
    snprintf(problem, sizeof vendor->driver_problem, "once OpenCL has loaded Clang 15, it needs ROCm 6 or later");
  return library;
}

static void open_driver(gpu_vendor *vendor) {
  static const char *const cuda[] = {"libcuda.so.1", NULL};
  static const char *const hip[] = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", NULL};
  char *problem = vendor->driver_problem;
  vendor->library = vendor->is_hip ? open_toolkit(vendor, hip, hip_names, WEFT_LENGTH(hip_names), &vendor->api, problem)
                                   : weft_library_open(cuda, cuda_names, WEFT_LENGTH(cuda_names), &vendor->api, problem,
                                                       sizeof vendor->driver_problem);
  if (!vendor->library) return;
  const int result = vendor->api.init(0);
  if (result == GPU_NO_DEVICE || result == GPU_INVALID_DEVICE)
    snprintf(problem, sizeof vendor->driver_problem, "its driver finds no device");
  else if (weft_gpu_check(vendor, result, "starting the driver") != WEFT_OK)
    snprintf(problem, sizeof vendor->driver_problem, "%.390s", weft_error());
}

static void open_cuda_driver(void) { open_driver(&weft_cuda_vendor); }
static void open_hip_driver(void) { open_driver(&weft_hip_vendor); }

const gpu_vendor *weft_gpu_driver(const weft_backend *backend) {
  gpu_vendor *vendor = (gpu_vendor *)backend->vendor;
  pthread_once(&vendor->driver_once, vendor->is_hip ? open_hip_driver : open_cuda_driver);
  return vendor;
}

void *weft_gpu_open_beside(const gpu_vendor *vendor, const char *name) {
  Dl_info place;
  const char *slash = dladdr((void *)vendor->rtc.compile, &place) ? strrchr(place.dli_fname, '/') : NULL;
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash + 1 - place.dli_fname) : 0, slash ? place.dli_fname : "",
           name);
  return dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

/* The identity has the library's size and time, since its version leaves out patches. */
static void open_compiler(gpu_vendor *vendor, const char *const *files) {
  const char *const *names = vendor->is_hip ? hiprtc_names : nvrtc_names;
  if (!open_toolkit(vendor, files, names, WEFT_LENGTH(nvrtc_names), &vendor->rtc, vendor->compiler_problem)) return;
  int major = 0, minor = 0;
  Dl_info place;
  struct stat status = {0};
  vendor->rtc.version(&major, &minor);
  if (dladdr((void *)vendor->rtc.compile, &place)) stat(place.dli_fname, &status);
  snprintf(vendor->compiler, sizeof vendor->compiler, "%d.%d %ld %ld", major, minor, (long)status.st_size,
           (long)status.st_mtime);
  if (vendor->is_hip) return;
  /* NVRTC asks the loader for this by its name alone, which fails in a toolkit that the loader does not search. */
  char builtins[64];
  snprintf(builtins, sizeof builtins, "libnvrtc-builtins.so.%d.%d", major, minor);
  weft_gpu_open_beside(vendor, builtins);
}

/* A driver runs no code from a newer major version of NVRTC, and version 13 has dropped the GPUs before Turing. */
static void open_nvrtc(void) {
  const gpu_vendor *driver = weft_gpu_driver(&weft_cuda_backend);
  int version = INT_MAX, devices = 0;
  if (!*driver->driver_problem && driver->api.version(&version) == 0) driver->api.device_count(&devices);
  bool needs_older = version < 13000;
  for (int device = 0, major = 0, minor = 0; device < devices; device++)
    needs_older |= driver->api.device_attribute(&major, CUDA_CAPABILITY_MAJOR, device) == 0 &&
                   driver->api.device_attribute(&minor, CUDA_CAPABILITY_MINOR, device) == 0 && 10 * major + minor < 75;
  static const char *const files[] = {"libnvrtc.so.13", "libnvrtc.so.12", NULL};
  open_compiler(&weft_cuda_vendor, files + needs_older);
}

static void open_hiprtc(void) {
  open_compiler(&weft_hip_vendor, (const char *[]){"libhiprtc.so.7", "libhiprtc.so.6", "libhiprtc.so.5",
                                                   "libamdhip64.so.6", "libamdhip64.so.5", NULL});
}

const gpu_vendor *weft_gpu_compiler(const weft_backend *backend) {
  gpu_vendor *vendor = (gpu_vendor *)backend->vendor;
  pthread_once(&vendor->compiler_once, vendor->is_hip ? open_hiprtc : open_nvrtc);
  return vendor;
}

weft_status weft_gpu_check(const gpu_vendor *vendor, int result, const char *doing) {
  if (!result) return WEFT_OK;
  const char *text = NULL;
  if (vendor->is_hip)
    text = vendor->api.error_text(result);
  else
    vendor->api.explain(result, &text);
  if (!text) text = "unknown error";
  if (result == GPU_ILLEGAL_ADDRESS || result == GPU_LAUNCH_TIMEOUT || result == GPU_ASSERT ||
      (result >= GPU_FIRST_FAULT && result <= GPU_LAUNCH_FAILED))
    return weft_fail(WEFT_DEVICE_LOST, "a kernel faulted, and this process cannot use the GPU again: %s", text);
  return weft_fail(result == GPU_OUT_OF_MEMORY ? WEFT_NO_MEMORY : WEFT_DRIVER_FAILED, "%s failed: %s (%s error %d)",
                   doing, text, vendor->is_hip ? "HIP" : "CUDA", result);
}

gpu_visit weft_gpu_visit(const weft_device *device) {
  const gpu_device *self = device->target.state;
  const gpu_functions *api = &self->vendor->api;
  gpu_visit visit = {self->vendor, api, false, NULL, 0};
  if (self->vendor->is_hip)
    visit.moved = api->current_device(&visit.ordinal) == 0 && visit.ordinal != self->ordinal &&
                  api->device_set(self->ordinal) == 0;
  else
    visit.moved = api->context_get(&visit.context) == 0 && visit.context != device->native &&
                  api->context_set(device->native) == 0;
  return visit;
}

void weft_gpu_end_visit(const gpu_visit *visit) {
  if (visit->moved && visit->vendor->is_hip) visit->api->device_set(visit->ordinal);
  if (visit->moved && !visit->vendor->is_hip) visit->api->context_set(visit->context);
}
