/* Compiles with NVRTC or hiprtc, which need no GPU. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "../unrolling.h"
#include "gpu.h"

/* hiprtc ends the process for an architecture that it does not know, so its code object manager is asked first. */
static bool hiprtc_knows(const gpu_vendor *vendor, const char *architecture) {
  struct {
    int (*count)(size_t *);
    int (*name)(size_t, const char **);
  } isa;
  void *manager = weft_gpu_open_beside(vendor, "libamd_comgr.so.3");
  if (!manager) manager = weft_gpu_open_beside(vendor, "libamd_comgr.so.2");
  size_t count = 0;
  if (!manager || !(*(void **)&isa.count = dlsym(manager, "amd_comgr_get_isa_count")) ||
      !(*(void **)&isa.name = dlsym(manager, "amd_comgr_get_isa_name")) || isa.count(&count) != 0)
    return true;
  const size_t length = strcspn(architecture, ":");
  for (size_t i = 0; i < count; i++) {
    const char *name = NULL;
    if (isa.name(i, &name) == 0 && (name = strstr(name, "gfx")) && strcspn(name, ":") == length &&
        strncmp(name, architecture, length) == 0)
      return true;
  }
  return false;
}

static size_t most_shared_bytes(const char *architecture) {
  static const struct {
    const char *start; /* of the architectures' names */
    size_t kilobytes;
  } limits[] = {{"gfx950", 160}, {"gfx", 64},    {"sm_5", 48},   {"sm_6", 48},   {"sm_75", 64},  {"sm_7", 96},
                {"sm_80", 163},  {"sm_87", 163}, {"sm_90", 227}, {"sm_10", 227}, {"sm_11", 227}, {"", 99}};
  size_t i = 0;
  while (strncmp(architecture, limits[i].start, strlen(limits[i].start)) != 0) i++;
  return 1024 * limits[i].kilobytes;
}

/* The limits are the most that the architecture has; an open device overwrites them with its own. */
weft_status weft_gpu_aim(weft_target *target) {
  const gpu_vendor *vendor = weft_gpu_compiler(target->backend);
  weft_traits *traits = &target->traits;
  const bool is_wave64 = vendor->is_hip && strcspn(target->architecture, ":") == strlen("gfx900");
  const long capability = vendor->is_hip ? 0 : strtol(target->architecture + strlen("sm_"), NULL, 10);
  traits->info.is_gpu = traits->has_f64 = traits->has_atomics64 = traits->has_pointers = true;
  traits->lanes = is_wave64 ? 64 : 32;
  traits->max_group_size = 1024;
  traits->shared_bytes = most_shared_bytes(target->architecture) - gpu_scratch_bytes(vendor);
  traits->groups_can_wait = capability >= 70;
  target->argument_bytes = WEFT_MAX_BLOCK_BYTES;
  snprintf(target->defines, sizeof target->defines, "#define WEFT_HIP %d\n", vendor->is_hip);
  snprintf(traits->info.problem, sizeof traits->info.problem, "%s", vendor->compiler_problem);
  if (vendor->is_hip && *vendor->compiler && !hiprtc_knows(vendor, target->architecture))
    snprintf(traits->info.problem, sizeof traits->info.problem, "this version of hiprtc does not know %s",
             target->architecture);
  else
    snprintf(target->compiler, sizeof target->compiler, "%s", vendor->compiler);
  return WEFT_OK;
}

static char *fetch(void *program, int (*measure)(void *, size_t *), int (*get)(void *, char *), size_t *size) {
  char *bytes = measure(program, size) == 0 && *size ? calloc(*size + 1, 1) : NULL;
  if (bytes && get(program, bytes) == 0) return bytes;
  free(bytes);
  return NULL;
}

/* Gives NULL without memory. */
static void *make_program(const rtc_functions *rtc, const char *opening, const weft_source *source) {
  char *text = weft_format("%s%s%s", opening, source->prelude, source->text);
  void *program = NULL;
  const bool created = text && rtc->create(&program, text, "module", 0, NULL, NULL) == 0;
  free(text);
  return created ? program : NULL;
}

static bool may_unroll_wrongly(const rtc_functions *rtc, void *program) {
  size_t size;
  char *ptx = fetch(program, rtc->ptx_size, rtc->ptx, &size);
  const bool may = !ptx || weft_ptx_has_signed_bound(ptx);
  free(ptx);
  return may;
}

weft_status weft_gpu_compile(const weft_target *target, const weft_source *source, weft_binary *binary) {
  const gpu_vendor *vendor = target->backend->vendor;
  const rtc_functions *rtc = &vendor->rtc;
  char architecture[sizeof target->architecture + 32];
  snprintf(architecture, sizeof architecture, "--%s=%s", vendor->is_hip ? "offload-arch" : "gpu-architecture",
           target->architecture);
  /* What C allows and C++ frowns on: a macro defined again, and an initialiser that narrows. */
  const char *cuda[8] = {architecture, "-std=c++17", "-default-device", "-w", "--diag-suppress=2361"};
  const char *hip[8] = {architecture, "-std=c++17", "-O3", "-w", "-Wno-c++11-narrowing"};
  const char **options = vendor->is_hip ? hip : cuda;
  int count = 5;
  if (source->fast_math) options[count++] = vendor->is_hip ? "-ffast-math" : "--use_fast_math";
  if (source->for_report && !vendor->is_hip) {
    /* From 12.9 NVRTC has a cache of its own, whose hits come without the assembler's log. */
    int major = 0, minor = 0;
    rtc->version(&major, &minor);
    options[count++] = "--ptxas-options=-v";
    if (100 * major + minor >= 1209) options[count++] = "--no-cache";
  }

  void *program = make_program(rtc, "", source);
  bool compiled = program && rtc->compile(program, count, options) == 0;
  if (compiled && !vendor->is_hip && may_unroll_wrongly(rtc, program)) {
    rtc->destroy(&program);
    program = make_program(rtc, WEFT_CUDA_ROLLED_LOOPS, source);
    compiled = program && rtc->compile(program, count, options) == 0;
  }
  if (!program) return weft_out_of_memory();
  size_t size;
  if (compiled) binary->bytes = fetch(program, rtc->code_size, rtc->code, &binary->size);
  binary->code_size = binary->size;
  binary->log = fetch(program, rtc->log_size, rtc->log, &size);
  rtc->destroy(&program);
  return binary->bytes ? WEFT_OK : weft_fail_compile(source, target, binary->log);
}
