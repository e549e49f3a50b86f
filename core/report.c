/* weft_compile: what a compiler makes of a file, for a device that need not be here. */
#include "core.h"

/* The public part is first; its signatures point into the kernels. */
typedef struct {
  weft_report report;
  weft_kernel *kernels;
} full_report;

static weft_status aim(const char *name, weft_target *target) {
  target->backend = strcmp(name, "cpu") == 0       ? &weft_cpu_backend
                    : strncmp(name, "sm_", 3) == 0 ? &weft_cuda_backend
                    : strncmp(name, "gfx", 3) == 0 ? &weft_hip_backend
                                                   : NULL;
  if (!target->backend || strlen(name) >= sizeof target->traits.info.spec)
    return weft_fail(WEFT_INVALID, "\"%s\" is no target: name cpu, or an architecture such as sm_90 or gfx942", name);
  snprintf(target->architecture, sizeof target->architecture, "%s", name);
  snprintf(target->traits.info.spec, sizeof target->traits.info.spec, "%s", name);
  WEFT_TRY(target->backend->aim(target));
  if (*target->compiler) return WEFT_OK;
  return weft_fail(WEFT_UNAVAILABLE, "there is no compiler for %s: %s", name, target->traits.info.problem);
}

static weft_status fill_report(const weft_target *target, weft_source *source, weft_binary *binary, full_report *full) {
  weft_report *report = &full->report;
  source->for_report = true;
  WEFT_TRY(target->backend->compile(target, source, binary));
  WEFT_TRY(weft_read_signatures(binary, &full->kernels, &report->kernel_count));
  if (!(report->kernels = weft_allocate(report->kernel_count, sizeof *report->kernels))) return WEFT_NO_MEMORY;
  for (size_t i = 0; i < report->kernel_count; i++)
    report->kernels[i] = (weft_kernel_report){full->kernels[i].signature, -1, -1, -1, -1, 0, NULL};
  WEFT_TRY(target->backend->report(target, source, binary, full->kernels, report));
  report->code = binary->bytes;
  report->code_bytes = binary->code_size;
  binary->bytes = NULL;
  return (report->source = weft_format("%s%s", source->prelude, source->text)) ? WEFT_OK : WEFT_NO_MEMORY;
}

weft_report *weft_compile(const char *name, const char *path, const char *options) {
  weft_target target = {0};
  if (!name || !path) weft_fail(WEFT_INVALID, "the target or the path is NULL");
  if (!name || !path || aim(name, &target) != WEFT_OK || !target.backend) return NULL;
  weft_source source = {0};
  weft_binary binary = {0};
  weft_prelude *prelude = weft_prelude_create(&target);
  full_report *full = weft_allocate(1, sizeof *full);
  const bool done =
      prelude && full &&
      weft_source_create(&target, prelude, &(weft_file){path, NULL, path}, NULL, options, &source) == WEFT_OK &&
      fill_report(&target, &source, &binary, full) == WEFT_OK;
  weft_binary_free(&binary);
  free((void *)source.text);
  free(prelude);
  if (!done) weft_report_destroy((weft_report *)full);
  return done ? &full->report : NULL;
}

void weft_report_destroy(weft_report *report) {
  if (!report) return;
  weft_free_signatures(((full_report *)report)->kernels, report->kernel_count);
  for (size_t i = 0; report->kernels && i < report->kernel_count; i++) free((void *)report->kernels[i].promotion_file);
  for (size_t i = 0; i < report->phase_count; i++) {
    free((void *)report->phases[i].file);
    free((void *)report->phases[i].reason);
  }
  free((void *)report->code);
  free((void *)report->source);
  free(report->phases);
  free(report->kernels);
  free(report);
}
