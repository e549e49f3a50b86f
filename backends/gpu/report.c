/* Reads a kernel's registers and spills from ptxas's log or from an AMD code object, and works out its occupancy. */
#include <stdlib.h>
#include <string.h>

#include "gpu.h"

/* What one multiprocessor or compute unit holds. Registers are those of one lane of one of its SIMD units. */
typedef struct {
  const char *architecture; /* or the start of several */
  int simds, registers, register_step, waves_per_simd, groups, shared_kilobytes, reserved_bytes;
} capacity;

static const capacity capacities[] = {
    {"sm_70", 4, 512, 8, 16, 32, 96, 0},      {"sm_75", 4, 512, 8, 8, 16, 64, 0},
    {"sm_80", 4, 512, 8, 16, 32, 164, 1024},  {"sm_86", 4, 512, 8, 12, 16, 100, 1024},
    {"sm_89", 4, 512, 8, 12, 24, 100, 1024},  {"sm_90", 4, 512, 8, 16, 32, 228, 1024},
    {"sm_100", 4, 512, 8, 16, 32, 228, 1024}, {"gfx90a", 4, 512, 8, 8, 32, 64, 0},
    {"gfx94", 4, 512, 8, 8, 32, 64, 0},       {"gfx950", 4, 512, 8, 8, 32, 160, 0},
    {"gfx90", 4, 256, 4, 10, 40, 64, 0},      {"gfx103", 4, 1024, 16, 16, 64, 128, 0}};

static int occupancy(const weft_target *target, const weft_kernel_report *kernel, int fixed_shared) {
  const capacity *unit = capacities;
  while (strncmp(target->architecture, unit->architecture, strlen(unit->architecture)) != 0)
    if (++unit == capacities + WEFT_LENGTH(capacities)) return -1;
  const int *group = kernel->signature.group;
  const long waves =
      weft_divide_up(group[0] ? group[0] * group[1] * group[2] : WEFT_FLAT_GROUP_SIZE, target->traits.lanes);
  const long registers = weft_divide_up(WEFT_MAX_OF(kernel->registers, 1), unit->register_step) * unit->register_step;
  const size_t declared = kernel->signature.shared_bytes;
  const long shared = fixed_shared + (declared > WEFT_FIXED_SHARED_BYTES ? (long)declared : 0) + unit->reserved_bytes;
  long groups =
      WEFT_MIN_OF(unit->groups, unit->simds * WEFT_MIN_OF(unit->waves_per_simd, unit->registers / registers) / waves);
  if (shared > 0) groups = WEFT_MIN_OF(groups, unit->shared_kilobytes * 1024L / shared);
  return (int)(100 * groups * waves / (unit->simds * unit->waves_per_simd));
}

/* The number that ends before some words of ptxas's. */
static int number_before(const char *text, const char *words) {
  const char *at = text ? strstr(text, words) : NULL;
  if (!at) return -1;
  while (at > text && at[-1] != ' ') at--;
  return (int)strtol(at, NULL, 10);
}

/* The whole number after a key of a code object's metadata, which is MessagePack. */
static int number_after(const weft_binary *binary, const char *from, const char *key) {
  const char *end = binary->bytes + binary->size;
  const unsigned char *at = from ? memmem(from, (size_t)(end - from), key, strlen(key)) : NULL;
  if (!at || (const char *)(at += strlen(key)) + 5 > end) return -1;
  if (*at < 0x80) return *at;
  int value = 0;
  for (int i = 1; *at >= 0xCC && *at <= 0xCE && i <= 1 << (*at - 0xCC); i++) value = value * 256 + at[i];
  return value;
}

/* A kernel's keys are in the order of the alphabet, so those wanted here follow its name. */
static const char *find_metadata(const weft_binary *binary, const char *symbol) {
  const char *end = binary->bytes + binary->size;
  const size_t length = strlen(symbol);
  for (const char *at = binary->bytes; (at = memmem(at, (size_t)(end - at), "\xA5.name", 6)); at++) {
    const unsigned char *head = (const unsigned char *)at + 6;
    const bool is_long = *head == 0xD9;
    if (at + 8 + length <= end && (is_long ? head[1] : *head - 0xA0U) == length &&
        memcmp(head + 1 + is_long, symbol, length) == 0)
      return at;
  }
  return NULL;
}

weft_status weft_gpu_report(const weft_target *target, const weft_source *source, const weft_binary *binary,
                            const weft_kernel *kernels, weft_report *report) {
  (void)source;
  const bool is_hip = ((const gpu_vendor *)target->backend->vendor)->is_hip;
  report->disassembler = is_hip ? "llvm-objdump -d" : "nvdisasm";
  for (size_t i = 0; i < report->kernel_count; i++) {
    weft_kernel_report *figures = &report->kernels[i];
    int shared;
    if (is_hip) {
      const char *metadata = find_metadata(binary, kernels[i].symbol), *start = binary->bytes;
      /* This one key comes before the name. */
      for (const char *at = start; metadata && (at = memmem(at, (size_t)(metadata - at), ".group_segment", 14)); at++)
        start = at;
      shared = number_after(binary, start, ".group_segment_fixed_size");
      figures->registers = number_after(binary, metadata, ".vgpr_count");
      figures->spill_bytes = 4 * number_after(binary, metadata, ".vgpr_spill_count");
      figures->stack_bytes = number_after(binary, metadata, ".private_segment_fixed_size");
    } else {
      char *heading = weft_format("properties for %s\n", kernels[i].symbol);
      if (!heading) return WEFT_NO_MEMORY;
      const char *part = binary->log ? strstr(binary->log, heading) : NULL,
                 *used = part ? strstr(part, " registers") : NULL;
      free(heading);
      shared = used && memmem(used, strcspn(used, "\n"), " smem", 5) ? number_before(used, " bytes smem") : 0;
      figures->registers = number_before(part, " registers");
      figures->spill_bytes = number_before(part, " bytes spill stores");
      figures->stack_bytes = number_before(part, " bytes stack frame");
    }
    figures->occupancy = occupancy(target, figures, shared);
  }
  return WEFT_OK;
}
