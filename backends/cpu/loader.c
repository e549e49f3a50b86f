/* Loads what the compiler made, and reads what it said about it. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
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
static size_t stack_bytes(const weft_binary *binary, const weft_kernel *kernel) {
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
    state->stack_bytes = stack_bytes(binary, kernel);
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

/* Adds a phase if the compiler's log speaks of its line, which leaves out those that no kernel uses. */
static weft_status report_phase(const char *log, const char *file, int length, int line, weft_report *report) {
  char place[PATH_MAX + 32];
  snprintf(place, sizeof place, "%.*s:%d:", length, file, line);
  bool compiled = false, simd = false;
  for (const char *at = log; (at = strstr(at, place)); at++) {
    /* GCC starts a remark with its place. Clang may give that in a later note, since it doubts a #line. */
    const char *remark = at;
    if (at != log && at[-1] != '\n')
      while (remark > log && strncmp(remark, ": remark: ", 10) != 0) remark--;
    const size_t size = strcspn(remark, "\n");
    compiled = true;
    simd |= memmem(remark, size, "optimized: ", 11) || memmem(remark, size, "[-Rpass=", 8);
  }
  if (!compiled) return WEFT_OK;
  weft_phase_report *phases = reallocarray(report->phases, report->phase_count + 1, sizeof *phases);
  if (!phases) return weft_out_of_memory();
  report->phases = phases;
  phases[report->phase_count] = (weft_phase_report){weft_format("%.*s", length, file), line, simd};
  return phases[report->phase_count++].file ? WEFT_OK : WEFT_NO_MEMORY;
}

weft_status weft_cpu_report(const weft_source *source, const weft_binary *binary, const weft_kernel *kernels,
                            weft_report *report) {
  for (size_t i = 0; i < report->kernel_count; i++)
    report->kernels[i].stack_bytes = (int)WEFT_MIN_OF(stack_bytes(binary, &kernels[i]), INT_MAX);
  for (weft_lines at = {.next = source->text, .file = ""}; binary->log && weft_next_line(&at);) {
    const size_t size = (size_t)at.length;
    if (memmem(at.text, size, "EACH_ITEM", 9) || memmem(at.text, size, "EACH_INDEX", 10) ||
        memmem(at.text, size, "EACH_FIRST", 10))
      WEFT_TRY(report_phase(binary->log, at.file, at.file_length, at.line, report));
  }
  return WEFT_OK;
}
