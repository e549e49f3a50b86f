/* A libOpenCL whose devices admit to no extensions, so to neither f64 nor 64-bit atomics. It forwards to the loader
 * that REAL_OPENCL names, and is never installed. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "../../backends/opencl/driver.h"

/* Forwards any function with up to ten arguments that are whole numbers or pointers. */
#define WORDS long a, long b, long c, long d, long e, long f, long g, long h, long i, long j
static long forward(const char *name, WORDS) {
  static void *loader;
  if (!loader) loader = dlopen(getenv("REAL_OPENCL"), RTLD_NOW | RTLD_DEEPBIND);
  const long result = ((long (*)(WORDS))dlsym(loader, name))(a, b, c, d, e, f, g, h, i, j);
  if (strcmp(name, "clGetDeviceInfo") == 0 && (int)b == OCL_DEVICE_EXTENSIONS && d) *(char *)d = 0;
  return result;
}

#define FORWARD(Result, name, ...) \
  long cl##name(WORDS);            \
  long cl##name(WORDS) { return forward("cl" #name, a, b, c, d, e, f, g, h, i, j); }
OPENCL_FUNCTIONS(FORWARD)
