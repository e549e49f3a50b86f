/* Reads from the compiler's log which phases became SIMD, why others did not, and where doubles are made. */
#include <ctype.h>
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

/* The name in a #line is a string of C, whose escapes are a letter or three octal digits. */
static void unescape(char name[PATH_MAX], const weft_lines *at) {
  const char *from = at->file, *end = from + at->file_length;
  for (char *to = name; from < end && to < name + PATH_MAX - 1; to++) {
    const bool is_octal = *from == '\\' && isdigit((unsigned char)*++from);
    *to = is_octal ? (char)((from[0] - '0') * 64 + (from[1] - '0') * 8 + from[2] - '0') : *from;
    from += is_octal ? 3 : 1;
  }
}

/* Adds a phase if the log has a verdict on its line, which leaves out those that no kernel uses. The reasons come
 * before a verdict. GCC starts that with its place; Clang may give the place in a later note, since it doubts a #line.
 */
static weft_status report_phase(const char *log, const weft_lines *phase, weft_report *report) {
  char file[PATH_MAX] = "", place[PATH_MAX + 32];
  unescape(file, phase);
  snprintf(place, sizeof place, "%s:%d:", file, phase->line);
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
  *added = (weft_phase_report){weft_format("%s", file), phase->line, simd, NULL};
  if (reason && !simd) {
    const char *option = after_in_line(reason, " [-Rpass");
    added->reason =
        weft_format("%.*s", (int)(option ? option - strlen(" [-Rpass") - reason : (long)strcspn(reason, "\n")), reason);
  }
  return added->file ? WEFT_OK : WEFT_NO_MEMORY;
}

/* The first colon of the line that two numbers follow, or NULL. */
static const char *place_end(const char *at) {
  for (; *at && *at != '\n'; at++) {
    const size_t digits = *at == ':' ? strspn(at + 1, "0123456789") : 0;
    if (digits && at[1 + digits] == ':' && isdigit((unsigned char)at[2 + digits])) return at;
  }
  return NULL;
}

/* GCC's dump has the kernel with its helpers inlined and needless conversions gone, as "[file:line:column] statement".
 * What comes from the dialect gets the last place seen outside it. */
static weft_status find_promotion(const char *log, const weft_kernel *kernel, weft_kernel_report *report) {
  char heading[512];
  snprintf(heading, sizeof heading, ";; Function run_%s ", kernel->symbol);
  const char *file = NULL, *end = NULL;
  for (const char *at = strstr(log, heading); at && *(at = next_line(at)) && *at != '}';) {
    const char *close = strncmp(at, "  [", 3) == 0 ? place_end(at) : NULL;
    if (close && !after_in_line(at, "  [backends/cpu/") && !after_in_line(at, "  [include/dialect/"))
      file = at + 3, end = close;
    if (!file || !after_in_line(at, " = (double) ")) continue;
    report->promotion_line = (int)strtol(end + 1, NULL, 10);
    return (report->promotion_file = weft_format("%.*s", (int)(end - file), file)) ? WEFT_OK : WEFT_NO_MEMORY;
  }
  return WEFT_OK;
}

weft_status weft_cpu_report(const weft_target *target, const weft_source *source, const weft_binary *binary,
                            const weft_kernel *kernels, weft_report *report) {
  (void)target;
  const char *log = binary->log ? binary->log : "";
  report->disassembler = "objdump -d --no-show-raw-insn";
  for (size_t i = 0; i < report->kernel_count; i++) {
    report->kernels[i].stack_bytes = (int)WEFT_MIN_OF(weft_cpu_stack_bytes(binary, &kernels[i]), INT_MAX);
    WEFT_TRY(find_promotion(log, &kernels[i], &report->kernels[i]));
  }
  for (weft_lines at = {.next = source->text, .file = ""}; weft_next_line(&at);)
    if (after_in_line(at.text, "EACH_ITEM") || after_in_line(at.text, "EACH_INDEX") ||
        after_in_line(at.text, "EACH_FIRST"))
      WEFT_TRY(report_phase(log, &at, report));
  return WEFT_OK;
}
