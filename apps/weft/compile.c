/* weft compile: what a compiler makes of a file's kernels, with no device needed. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "commands.h"
#include "common/json.h"
#include "external.h"
#include "source.h"

/* ---- f64 among f32 ---- */

static bool takes_only_f32(const weft_signature *signature) {
  bool any = false;
  for (const weft_parameter *it = signature->parameters; it < signature->parameters + signature->count; it++) {
    if (it->type >= WEFT_F64) return false;
    any |= it->type == WEFT_F32;
  }
  return any;
}

static bool any_takes_only_f32(const weft_report *report) {
  for (size_t i = 0; i < report->kernel_count; i++)
    if (takes_only_f32(&report->kernels[i].signature)) return true;
  return false;
}

/* The kernel in the CPU's report, if it has a promotion that is worth a word; or NULL. */
static const weft_kernel_report *find_promotion(const weft_report *on_cpu, const weft_kernel_report *kernel) {
  for (size_t i = 0; on_cpu && takes_only_f32(&kernel->signature) && i < on_cpu->kernel_count; i++) {
    const weft_kernel_report *it = &on_cpu->kernels[i];
    if (it->promotion_line && strcmp(it->signature.name, kernel->signature.name) == 0) return it;
  }
  return NULL;
}

/* ---- Reports ---- */

static json_t *figure_json(int figure) { return figure < 0 ? json_null() : json_integer(figure); }

static json_t *report_json(const char *target, const weft_report *report, const weft_report *on_cpu) {
  json_t *kernels = json_array(), *phases = json_array();
  for (size_t i = 0; i < report->kernel_count; i++) {
    const weft_kernel_report *kernel = &report->kernels[i], *widened = find_promotion(on_cpu, kernel);
    const int *group = kernel->signature.group;
    json_array_append_new(
        kernels, json_pack("{s:s s:o s:I s:o s:o s:o s:o s:o s:o}", "name", kernel->signature.name, "group",
                           group[0] ? json_pack("[iii]", group[0], group[1], group[2]) : json_null(), "shared_bytes",
                           (json_int_t)kernel->signature.shared_bytes, "registers", figure_json(kernel->registers),
                           "spill_bytes", figure_json(kernel->spill_bytes), "stack_bytes",
                           figure_json(kernel->stack_bytes), "occupancy_percent", figure_json(kernel->occupancy),
                           "f64_line", figure_json(widened ? widened->promotion_line : -1), "f64_file",
                           json_from_text(widened ? widened->promotion_file : NULL)));
  }
  for (size_t i = 0; i < report->phase_count; i++) {
    const weft_phase_report *phase = &report->phases[i];
    json_array_append_new(phases, json_pack("{s:o s:i s:b s:o}", "file", json_from_text(phase->file), "line",
                                            phase->line, "simd", phase->simd, "reason", json_from_text(phase->reason)));
  }
  return json_pack("{s:s s:o s:o}", "target", target, "kernels", kernels, "phases", phases);
}

static void print_figure(int figure) {
  if (figure < 0)
    printf(" %10s", "-");
  else
    printf(" %10d", figure);
}

static bool print_report(const weft_report *report, const weft_report *on_cpu) {
  int width = (int)strlen("kernel");
  for (size_t i = 0; i < report->kernel_count; i++) {
    const int length = (int)strlen(report->kernels[i].signature.name);
    if (length > width) width = length;
  }
  printf("%-*s %10s %10s %10s %10s %10s %10s\n", width, "kernel", "group", "shared B", "registers", "spills B",
         "stack B", "occupied %");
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
    print_figure(kernel->occupancy);
    putchar('\n');
  }
  if (report->phase_count) puts("\nphases");
  for (const weft_phase_report *phase = report->phases; phase < report->phases + report->phase_count; phase++)
    printf("%s:%d: %s%s%s\n", phase->file, phase->line, phase->simd ? "SIMD" : "scalar", phase->reason ? ": " : "",
           phase->reason ? phase->reason : "");
  for (size_t i = 0; i < report->kernel_count; i++) {
    const weft_kernel_report *it = find_promotion(on_cpu, &report->kernels[i]);
    if (it)
      printf("\n%s:%d: %s takes only f32, but computes in f64 here; is an F missing, as in 0.5F or pow(x, 3.0F)?\n",
             it->promotion_file, it->promotion_line, it->signature.name);
  }
  return true;
}

static bool print_assembly(const weft_report *report) {
  nameless_file code;
  if (!nameless_open(&code, report->code, report->code_bytes)) return false;
  char command[64];
  const char *words[8] = {NULL};
  snprintf(command, sizeof command, "%s", report->disassembler);
  size_t count = 0;
  for (char *rest = command; rest && count < COUNT_OF(words) - 2;) words[count++] = strsep(&rest, " ");
  words[count] = code.path;
  const bool done = run_external("--assembly", words, stdout);
  nameless_close(&code);
  return done;
}

int compile_command(int argc, char **argv) {
  const char *target = "cpu";
  bool assembly = false;
  source_options source;
  const option_spec options[] = {
      {"target", "TARGET", "cpu, or a GPU architecture such as sm_90 or gfx942", .text = &target},
      {"assembly", NULL, "print the machine code instead", .flag = &assembly},
      {.table = source_table(&source)},
      {0}};
  const command_line line = parse_command(
      &(command_spec){
          .operands = "FILE",
          .least = 1,
          .most = 1,
          .summary =
              "Shows each kernel's registers, spills and occupancy on a GPU, or which phases are SIMD on the CPU.",
          .details = "It needs the target's compiler, but no GPU and no driver.",
          .example = "weft compile transpose.weft --target sm_90 -D TILE=32",
          .options = options},
      argc, argv);
  if (line.device && strcmp(line.device, target) != 0) usage_error("compile opens no device: name a --target instead");
  if (assembly && line.json) usage_error("--assembly prints text, and no JSON");
  char *compiler_options = source_finish(&source);
  if (!compiler_options) return finish(false);
  weft_report *report = weft_compile(target, line.operands[0], compiler_options);
  /* Only the CPU's compiler tells of promotions, so it is asked for a GPU's report too, if it can compile the file. */
  const bool asks_cpu = report && !assembly && strcmp(target, "cpu") != 0 && any_takes_only_f32(report);
  weft_report *on_cpu = asks_cpu ? weft_compile("cpu", line.operands[0], compiler_options) : report;
  const bool done = !report     ? complain_weft()
                    : assembly  ? print_assembly(report)
                    : line.json ? print_json(report_json(target, report, on_cpu))
                                : print_report(report, on_cpu);
  if (asks_cpu) weft_report_destroy(on_cpu);
  weft_report_destroy(report);
  free(compiler_options);
  return finish(done);
}
