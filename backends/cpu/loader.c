/* Loads what the compiler made. */
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cpu.h"

enum { DYNAMIC_STACK = 64 << 20 }; /* allowed for a frame whose size the compiler does not know */

typedef struct {
  void *library;
  int memory_file; /* stays open, since the loader knows the library by this descriptor's path */
  cpu_kernel kernels[];
} cpu_module;

/* Adds up the frames of a kernel and of all helpers, from lines of "place:function <tab> bytes <tab> kind". */
size_t weft_cpu_stack_bytes(const weft_binary *binary, const weft_kernel *kernel) {
  size_t total = 0;
  const char *line = binary->bytes + binary->code_size;
  for (const char *tab, *end; (tab = strchr(line, '\t')) && (end = strchr(tab, '\n')); line = end + 1) {
    const char *colon = memrchr(line, ':', (size_t)(tab - line)), *name = colon ? colon + 1 : line;
    if (strncmp(name, "run_", 4) == 0) name += 4;
    const size_t length = strcspn(name, ".\t");
    const bool is_own = length == strlen(kernel->symbol) && strncmp(name, kernel->symbol, length) == 0;
    if (!is_own && strncmp(name, "weft_entry_", 11) == 0) continue;
    char *kind;
    total += strtoul(tab + 1, &kind, 10);
    if (strncmp(kind, "\tdynamic\n", 9) == 0) total += DYNAMIC_STACK;
  }
  return total;
}

/* For a cache that is not there, or on a disk that runs no programs. */
static weft_status open_from_memory(cpu_module *self, const weft_binary *binary) {
  self->memory_file = memfd_create("weft", MFD_CLOEXEC);
  if (self->memory_file < 0 || write(self->memory_file, binary->bytes, binary->code_size) != (ssize_t)binary->code_size)
    return weft_fail(WEFT_NO_MEMORY, "its code cannot be put in memory: %s", strerror(errno));
  char path[64];
  snprintf(path, sizeof path, "/proc/self/fd/%d", self->memory_file);
  self->library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
  return self->library ? WEFT_OK : weft_fail(WEFT_DRIVER_FAILED, "%s", dlerror());
}

weft_status weft_cpu_load(weft_module *module, const weft_binary *binary) {
  cpu_module *self = module->state = weft_allocate(1, sizeof *self + module->count * sizeof(cpu_kernel));
  if (!self) return WEFT_NO_MEMORY;
  self->memory_file = -1;
  if (!binary->path || !(self->library = dlopen(binary->path, RTLD_NOW | RTLD_LOCAL)))
    WEFT_TRY(open_from_memory(self, binary));
  for (size_t i = 0; i < module->count; i++) {
    weft_kernel *kernel = &module->kernels[i];
    cpu_kernel *state = kernel->state = &self->kernels[i];
    state->stack_bytes = weft_cpu_stack_bytes(binary, kernel);
    if (!(state->entry = (cpu_entry *)dlsym(self->library, kernel->symbol)))
      return weft_fail(WEFT_DRIVER_FAILED, "%s", dlerror());
  }
  return WEFT_OK;
}

void weft_cpu_unload(weft_module *module) {
  cpu_module *self = module->state;
  if (!self) return;
  if (self->library) dlclose(self->library);
  if (self->memory_file >= 0) close(self->memory_file);
  free(self);
}
