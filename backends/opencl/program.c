/* Builds and loads OpenCL programs. */
#include <stdlib.h>
#include <string.h>

#include "../unrolling.h"
#include "opencl.h"

enum { MOST_KERNELS = 1000, MOST_CONTEXT_DEVICES = 64, NOTE_WORDS = 1 << 18 };

typedef struct {
  void *program;
  opencl_kernel kernels[];
} opencl_module;

/* A binary is opaque, so one more kernel copies out the signatures, which the dialect numbered by __COUNTER__. Each
 * test here raises the counter too: the one for signature k sees their number plus k. */
static char *describing_kernel(void) {
  weft_text text;
  if (weft_text_open(&text) != WEFT_OK) return NULL;
  FILE *out = text.out;
  fputs("#line 1 \"<weft>\"\n__kernel void weft_describe(__global unsigned *weft_out) {\n", out);
  for (int k = 0; k < MOST_KERNELS; k++)
    fprintf(
        out,
        "#if __COUNTER__ > %d\nweft_copy_out(weft_out, &weft_signature_%d, sizeof weft_signature_%d, %d);\n#endif\n",
        2 * k, k, k, NOTE_WORDS);
  fprintf(out, "#if __COUNTER__ > %d\n#error \"a module has at most %d kernels\"\n#endif\n}\n", 2 * MOST_KERNELS,
          MOST_KERNELS);
  return weft_text_close(&text, WEFT_OK);
}

static weft_status read_signatures(const opencl_device *self, void *program, uint32_t *words) {
  const size_t one = 1;
  int result;
  void *buffer = weft_cl.CreateBuffer(self->context, OCL_MEM_READ_WRITE, NOTE_WORDS * sizeof *words, NULL, &result);
  void *kernel = result ? NULL : weft_cl.CreateKernel(program, "weft_describe", &result);
  if (!result) result = weft_cl.EnqueueWriteBuffer(self->queue, buffer, true, 0, sizeof *words, words, 0, NULL, NULL);
  if (!result) result = weft_cl.SetKernelArg(kernel, 0, sizeof buffer, &buffer);
  if (!result) result = weft_cl.EnqueueNDRangeKernel(self->queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL);
  if (!result)
    result = weft_cl.EnqueueReadBuffer(self->queue, buffer, true, 0, NOTE_WORDS * sizeof *words, words, 0, NULL, NULL);
  if (kernel) weft_cl.ReleaseKernel(kernel);
  if (buffer) weft_cl.ReleaseMemObject(buffer);
  WEFT_TRY(weft_cl_check(result, "reading the kernels' signatures"));
  return words[0] < NOTE_WORDS ? WEFT_OK : weft_fail(WEFT_INVALID, "the kernels' signatures take more than 1 MiB");
}

/* In a wrapped context of several devices, ours is the first. */
static weft_status extract(void *program, const uint32_t *notes, weft_binary *binary) {
  static const char rolled_loops[] = "\n" WEFT_PTX_ROLLED_LOOPS "\n";
  size_t sizes[MOST_CONTEXT_DEVICES] = {0};
  WEFT_TRY(weft_cl_check(weft_cl.GetProgramInfo(program, OCL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, NULL),
                         "fetching a binary"));
  const size_t note_bytes = notes[0] * sizeof *notes;
  char *code = binary->bytes = weft_allocate(sizes[0] + sizeof rolled_loops + note_bytes, 1);
  char *places[MOST_CONTEXT_DEVICES] = {code};
  if (!code) return WEFT_NO_MEMORY;
  WEFT_TRY(weft_cl_check(weft_cl.GetProgramInfo(program, OCL_PROGRAM_BINARIES, sizeof places, places, NULL),
                         "fetching a binary"));
  binary->code_size = sizes[0];
  /* NVIDIA's binary is PTX, which is assembled when it is loaded. */
  if (strstr(code, "\n.target sm_") && weft_ptx_has_signed_bound(code))
    binary->code_size = (size_t)(stpcpy(code + strlen(code), rolled_loops) + 1 - code);
  memcpy(code + binary->code_size, notes + 1, note_bytes);
  binary->size = binary->code_size + note_bytes;
  return WEFT_OK;
}

/* NVIDIA's compiler ignores #line, and counts the lines of the whole text. */
static char *restore_places(const char *whole, char *log) {
  weft_text text;
  if (weft_text_open(&text) != WEFT_OK) return NULL;
  for (char *mark; (mark = strstr(log, "<kernel>:"));) {
    fwrite(log, 1, (size_t)(mark - log), text.out);
    weft_lines at = {.next = whole, .file = ""};
    for (long line = strtol(mark + strlen("<kernel>:"), &log, 10); line > 0 && weft_next_line(&at);) line--;
    fprintf(text.out, "%.*s:%d", at.file_length, at.file, at.line);
  }
  fputs(log, text.out);
  return weft_text_close(&text, WEFT_OK);
}

static weft_status fail_build(const weft_target *target, const weft_source *source, void *program, int result) {
  const opencl_device *self = target->state;
  if (result == OCL_OUT_OF_HOST_MEMORY || result == OCL_OUT_OF_RESOURCES) return weft_cl_check(result, "compiling");
  size_t size = 0;
  weft_cl.GetProgramBuildInfo(program, self->id, OCL_PROGRAM_BUILD_LOG, 0, NULL, &size);
  char *log = weft_allocate(size + 1, 1), *whole = weft_format("%s%s", source->prelude, source->text);
  if (log) weft_cl.GetProgramBuildInfo(program, self->id, OCL_PROGRAM_BUILD_LOG, size, log, NULL);
  char *restored = log && whole ? restore_places(whole, log) : NULL;
  const weft_status status = restored ? weft_fail_compile(source, target, restored) : WEFT_NO_MEMORY;
  free(restored);
  free(whole);
  free(log);
  return status;
}

static weft_status build(const weft_target *target, const weft_source *source, void *program, weft_binary *binary) {
  const opencl_device *self = target->state;
  /* The default language is OpenCL C 1.2. Asking for it makes NVIDIA's compiler refuse variadic macros. */
  char options[256];
  snprintf(options, sizeof options, "-w%s%s", target->traits.has_f64 ? "" : " -cl-single-precision-constant",
           source->fast_math       ? " -cl-fast-relaxed-math"
           : self->divides_exactly ? " -cl-fp32-correctly-rounded-divide-sqrt"
                                   : "");
  const int result = weft_cl.BuildProgram(program, 1, &self->id, options, NULL, NULL);
  if (result) return fail_build(target, source, program, result);
  uint32_t *notes = weft_allocate(NOTE_WORDS, sizeof *notes);
  weft_status status = notes ? read_signatures(self, program, notes) : WEFT_NO_MEMORY;
  if (notes && status == WEFT_OK) status = extract(program, notes, binary);
  free(notes);
  return status;
}

weft_status weft_cl_compile(const weft_target *target, const weft_source *source, weft_binary *binary) {
  const opencl_device *self = target->state;
  char *last = describing_kernel();
  if (!last) return WEFT_NO_MEMORY;
  int result;
  void *program = weft_cl.CreateProgramWithSource(self->context, 3,
                                                  (const char *[]){source->prelude, source->text, last}, NULL, &result);
  free(last);
  WEFT_TRY(weft_cl_check(result, "making a program"));
  const weft_status status = build(target, source, program, binary);
  weft_cl.ReleaseProgram(program);
  return status;
}

weft_status weft_cl_load(weft_module *module, const weft_binary *binary) {
  const opencl_device *device = module->object.device->target.state;
  opencl_module *self = module->state = weft_allocate(1, sizeof *self + module->count * sizeof(opencl_kernel));
  if (!self) return WEFT_NO_MEMORY;
  int result;
  const unsigned char *code = (const unsigned char *)binary->bytes;
  self->program =
      weft_cl.CreateProgramWithBinary(device->context, 1, &device->id, &binary->code_size, &code, NULL, &result);
  /* NULL stands for the options that the binary was built with, and "" for none. */
  if (!result) result = weft_cl.BuildProgram(self->program, 1, &device->id, NULL, NULL, NULL);
  for (size_t i = 0; !result && i < module->count; i++) {
    opencl_kernel *kernel = module->kernels[i].state = &self->kernels[i];
    size_t limit = 1;
    pthread_mutex_init(&kernel->lock, NULL);
    if (!(kernel->block = weft_allocate(module->kernels[i].block_bytes, 1))) return WEFT_NO_MEMORY;
    kernel->kernel = weft_cl.CreateKernel(self->program, module->kernels[i].symbol, &result);
    if (!result)
      result = weft_cl.GetKernelWorkGroupInfo(kernel->kernel, device->id, OCL_KERNEL_WORK_GROUP_SIZE, sizeof limit,
                                              &limit, NULL);
    kernel->flat_limit = (unsigned)WEFT_MIN_OF(limit, device->flat_limit);
  }
  return weft_cl_check(result, "loading the code");
}

void weft_cl_unload(weft_module *module) {
  opencl_module *self = module->state;
  if (!self) return;
  for (size_t i = 0; i < module->count; i++) {
    if (self->kernels[i].kernel) weft_cl.ReleaseKernel(self->kernels[i].kernel);
    free(self->kernels[i].block);
  }
  if (self->program) weft_cl.ReleaseProgram(self->program);
  free(self);
}
