/* Reads from the compiler's log which phases became SIMD, why others did not, and where floats become doubles. */
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "cpu.h"

/* What follows `words` in the line at `at`, or NULL. */
static const char *after_in_line(const char *at, const char *words) {
  const char *found = memmem(at, strcspn(at, "\n"), words, strlen(words));
  return found ? found + strlen(words) : NULL;
}

static const char *next_line(const char *at) { return at + strcspn(at, "\n") + (strchr(at, '\n') != NULL); }

/* GCC tries ever narrower vectors, and its first complaint is the telling one. That the y and z loops hold the x loop
 * is no news. */
static const char *reason_in(const char *line) {
  if (after_in_line(line, "nested loops") || after_in_line(line, "no vectype")) return NULL;
  return after_in_line(line, "not vectorized: ");
}

/* Adds a phase if the log has a verdict on its line, which leaves out those that no kernel uses. The reasons come
 * before a verdict. GCC starts that with its place; Clang may give the place in a later note, since it doubts a #line.
 */
static weft_status report_phase(const char *log, const weft_lines *phase, weft_report *report) {
  char place[PATH_MAX + 32];
  snprintf(place, sizeof place, "%.*s:%d:", phase->file_length, phase->file, phase->line);
  bool compiled = false, simd = false, succeeded = false, awaits_place = false;
  const char *reason = NULL, *pending = NULL, *given = NULL;
  for (const char *line = log; *line; line = next_line(line)) {
    const bool success = after_in_line(line, "optimized: ") || after_in_line(line, "[-Rpass=");
    const bool is_verdict =
        success || after_in_line(line, "couldn't vectorize loop") || after_in_line(line, "[-Rpass-missed");
    if (is_verdict) {
      succeeded = success;
      given = pending;
      pending = NULL;
    } else if (!pending && !(awaits_place && after_in_line(line, "missed: "))) {
      pending = reason_in(line);
    }
    awaits_place = is_verdict || (awaits_place && after_in_line(line, "note: "));
    if (!awaits_place || !after_in_line(line, place)) continue;
    compiled = true;
    simd |= succeeded;
    if (!reason) reason = given;
  }
  if (!compiled) return WEFT_OK;
  weft_phase_report *phases = reallocarray(report->phases, report->phase_count + 1, sizeof *phases);
  if (!phases) return weft_out_of_memory();
  weft_phase_report *added = &(report->phases = phases)[report->phase_count++];
  *added = (weft_phase_report){weft_format("%.*s", phase->file_length, phase->file), phase->line, simd, NULL};
  if (reason && !simd) {
    const char *option = after_in_line(reason, " [-Rpass");
    added->reason =
        weft_format("%.*s", (int)(option ? option - strlen(" [-Rpass") - reason : (long)strcspn(reason, "\n")), reason);
  }
  return added->file ? WEFT_OK : WEFT_NO_MEMORY;
}

/* The warnings of a function follow a line that names it. */
static int promotion_line(const char *log, const weft_kernel *kernel) {
  char heading[512];
  snprintf(heading, sizeof heading, "In function 'body_%s':\n", kernel->symbol);
  const char *at = strstr(log, heading);
  for (; at && *(at = next_line(at)) && !after_in_line(at, "In function '");) {
    const char *end = after_in_line(at, ": warning: ");
    if (!end || !after_in_line(at, "[-Wdouble-promotion]") || after_in_line(at, "passing argument")) continue;
    for (int colons = 0; end > at && colons < 4;) colons += *--end == ':';
    return (int)strtol(end + 1, NULL, 10);
  }
  return 0;
}

weft_status weft_cpu_report(const weft_target *target, const weft_source *source, const weft_binary *binary,
                            const weft_kernel *kernels, weft_report *report) {
  (void)target;
  const char *log = binary->log ? binary->log : "";
  report->disassembler = "objdump -d --no-show-raw-insn";
  for (size_t i = 0; i < report->kernel_count; i++) {
    report->kernels[i].stack_bytes = (int)WEFT_MIN_OF(weft_cpu_stack_bytes(binary, &kernels[i]), INT_MAX);
    report->kernels[i].promotion_line = promotion_line(log, &kernels[i]);
  }
  for (weft_lines at = {.next = source->text, .file = ""}; weft_next_line(&at);)
    if (after_in_line(at.text, "EACH_ITEM") || after_in_line(at.text, "EACH_INDEX") ||
        after_in_line(at.text, "EACH_FIRST"))
      WEFT_TRY(report_phase(log, &at, report));
  return WEFT_OK;
}
