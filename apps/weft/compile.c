/* weft compile: what a compiler makes of a file's kernels, with no device needed. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "common/json.h"
#include "source.h"

static json_t *figure_json(int figure) { return figure < 0 ? json_null() : json_integer(figure); }

static json_t *report_json(const char *target, const weft_report *report) {
  json_t *kernels = json_array(), *phases = json_array();
  for (size_t i = 0; i < report->kernel_count; i++) {
    const weft_kernel_report *kernel = &report->kernels[i];
    const int *group = kernel->signature.group;
    json_array_append_new(kernels,
                          json_pack("{s:s s:o s:I s:o s:o s:o}", "name", kernel->signature.name, "group",
                                    group[0] ? json_pack("[iii]", group[0], group[1], group[2]) : json_null(),
                                    "shared_bytes", (json_int_t)kernel->signature.shared_bytes, "registers",
                                    figure_json(kernel->registers), "spill_bytes", figure_json(kernel->spill_bytes),
                                    "stack_bytes", figure_json(kernel->stack_bytes)));
  }
  for (size_t i = 0; i < report->phase_count; i++) {
    const weft_phase_report *phase = &report->phases[i];
    json_array_append_new(phases, json_pack("{s:o s:i s:b}", "file", json_from_text(phase->file), "line", phase->line,
                                            "simd", phase->simd));
  }
  return json_pack("{s:s s:o s:o}", "target", target, "kernels", kernels, "phases", phases);
}

static void print_figure(int figure) {
  if (figure < 0)
    printf(" %10s", "-");
  else
    printf(" %10d", figure);
}

static bool print_report(const weft_report *report) {
  int width = (int)strlen("kernel");
  for (size_t i = 0; i < report->kernel_count; i++) {
    const int length = (int)strlen(report->kernels[i].signature.name);
    if (length > width) width = length;
  }
  printf("%-*s %10s %10s %10s %10s %10s\n", width, "kernel", "group", "shared B", "registers", "spills B", "stack B");
  for (size_t i = 0; i < report->kernel_count; i++) {
    const weft_kernel_report *kernel = &report->kernels[i];
    const int *group = kernel->signature.group;
    char shape[40] = "flat";
    if (group[0])
      snprintf(shape, sizeof shape,
               group[2] > 1   ? "%dx%dx%d"
               : group[1] > 1 ? "%dx%d"
                              : "%d",
               group[0], group[1], group[2]);
    printf("%-*s %10s %10zu", width, kernel->signature.name, shape, kernel->signature.shared_bytes);
    print_figure(kernel->registers);
    print_figure(kernel->spill_bytes);
    print_figure(kernel->stack_bytes);
    putchar('\n');
  }
  if (report->phase_count) puts("\nphases");
  for (size_t i = 0; i < report->phase_count; i++)
    printf("%s:%d: %s\n", report->phases[i].file, report->phases[i].line, report->phases[i].simd ? "SIMD" : "scalar");
  return true;
}

int compile_command(int argc, char **argv) {
  const char *target = "cpu";
  source_options source;
  const option_spec options[] = {
      {"target", "TARGET", "cpu, or a GPU architecture such as sm_90 or gfx942", .text = &target},
      {.table = source_table(&source)},
      {0}};
  const command_line line = parse_command(
      &(command_spec){.operands = "FILE",
                      .least = 1,
                      .most = 1,
                      .summary =
                          "Shows each kernel's registers and spills on a GPU, or which phases are SIMD on the CPU.",
                      .details = "It needs the target's compiler, but no GPU and no driver.",
                      .example = "weft compile transpose.weft --target sm_90 -D TILE=32",
                      .options = options},
      argc, argv);
  if (line.device && strcmp(line.device, target) != 0) usage_error("compile opens no device: name a --target instead");
  char *compiler_options = source_finish(&source);
  if (!compiler_options) return finish(false);
  weft_report *report = weft_compile(target, line.operands[0], compiler_options);
  const bool done = !report     ? complain_weft()
                    : line.json ? print_json(report_json(target, report))
                                : print_report(report);
  weft_report_destroy(report);
  free(compiler_options);
  return finish(done);
}
