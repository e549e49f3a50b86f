/* What a command is on the CPU: groups, boxes of a flat kernel's items, or stretches of bytes. */
#include <string.h>

#include "cpu.h"

enum {
  STRETCH_BYTES = 64 << 10,
  BOXES_PER_THREAD = 16,
  LARGEST_BOX = 1 << 22,
  PLANE_ITEMS = 16384, /* a few planes of a box stay in the cache, which serves stencils */
  CLAIM_NS = 5000,     /* a claim costs under a hundredth of this */
  BRIEF_NS = 150       /* for each thread */
};

/* Boxes of whole rows where that leaves enough boxes, since long loops are what SIMD and prefetching want.
 * They do not depend on timings, so that an item is in the SIMD part of its loop in every run or in none. */
static void choose_box(const int64_t *range, int threads, int *size) {
  const long items = range[0] * range[1] * range[2], share = weft_divide_up(items, threads);
  long box = WEFT_MAX_OF(share / BOXES_PER_THREAD, WEFT_MIN_OF(share, 16));
  box = WEFT_MIN_OF(box, LARGEST_BOX);
  size[0] = (int)WEFT_MIN_OF(range[0], box > 16 ? (box + 63) / 64 * 64 : box);
  size[1] = size[2] = 1;
  if (size[0] < range[0] || items == range[0]) return;
  const long rows = WEFT_MAX_OF(box / range[0], 1), plane_rows = WEFT_MAX_OF(PLANE_ITEMS / range[0], 8);
  const long most = range[2] > 1 && rows >= 4 * plane_rows ? plane_rows : rows;
  size[1] = (int)weft_divide_up(range[1], weft_divide_up(range[1], most));
  size[2] = (int)WEFT_MIN_OF(range[2], WEFT_MAX_OF(rows / size[1], 1));
}

static long item_count(const weft_grid *grid) { return grid->range[0] * grid->range[1] * grid->range[2]; }

void weft_cpu_plan(const cpu_job *job, int threads, cpu_plan *plan) {
  const weft_command *command = &job->command;
  plan->job = job;
  plan->units = plan->least = 1;
  plan->is_brief = plan->needs_stack = false;
  plan->entry = NULL;
  if (command->action != WEFT_DO_LAUNCH) {
    plan->units = weft_divide_up((long)command->bytes, STRETCH_BYTES);
    plan->least = plan->units; /* libc copies long stretches best */
    return;
  }
  const int64_t *range = command->range.size;
  const int *group = command->kernel->signature.group;
  const cpu_kernel *kernel = command->kernel->state;
  const float item_ns = atomic_load_explicit(&kernel->item_ns, memory_order_relaxed);
  weft_grid *grid = &plan->grid;
  plan->entry = kernel->entry;
  plan->needs_stack = kernel->stack_bytes > CPU_SMALL_STACK;
  if (group[0])
    memcpy(grid->size, group, sizeof grid->size);
  else if ((range[0] | range[1] | range[2]) == 1)
    grid->size[0] = grid->size[1] = grid->size[2] = 1;
  else
    choose_box(range, threads, grid->size);
  for (int d = 0; d < 3; d++) {
    grid->range[d] = range[d];
    plan->units *= grid->groups[d] = range[d] <= grid->size[d] ? 1 : weft_divide_up(range[d], grid->size[d]);
  }
  if (plan->units == 1 || item_ns <= 0) return;
  const float total_ns = item_ns * (float)item_count(grid);
  plan->least = total_ns < CLAIM_NS ? plan->units : 1 + (long)((float)plan->units * CLAIM_NS / total_ns);
  plan->is_brief = total_ns < (float)(BRIEF_NS * (threads + 2));
}

void weft_cpu_learn(const cpu_plan *plan, long units, int64_t nanoseconds) {
  if (!plan->entry || !units) return;
  cpu_kernel *kernel = plan->job->command.kernel->state;
  const float items = (float)item_count(&plan->grid) * (float)units / (float)plan->units;
  atomic_store_explicit(&kernel->item_ns, (float)(nanoseconds + 1) / items, memory_order_relaxed);
}

void weft_cpu_run(const cpu_plan *plan, long from, long to) {
  const weft_command *command = &plan->job->command;
  if (plan->entry) {
    plan->entry(&plan->grid, plan->job->faults, plan->job->block, from, to);
    return;
  }
  const size_t first = (size_t)from * STRETCH_BYTES,
               bytes = WEFT_MIN_OF((size_t)to * STRETCH_BYTES, command->bytes) - first;
  if (command->action == WEFT_DO_SET)
    memset((char *)command->to.base + first, command->byte, bytes);
  else if (command->to.base != command->from.base) /* a wrapped array may be read into itself */
    memmove((char *)command->to.base + first, (char *)command->from.base + first, bytes);
}
