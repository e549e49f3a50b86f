/* Makes and frees what a solver holds. */
#include "space.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

enum { ITEMS = 256 };

void weft_ilu_forget_iteration(krylov_space *space) {
  if (!space) return;
  weft_graph_destroy(space->iteration);
  space->iteration = NULL;
}

void weft_ilu_free_space(krylov_space *space) {
  if (!space) return;
  weft_ilu_forget_iteration(space);
  for (int k = 0; k <= P; k++) weft_graph_destroy(space->sweeps[k]);
  for (int k = 0; k < BUFFER_COUNT; k++) weft_buffer_destroy(space->buffers[k]);
  for (int k = 0; k < IN_FLIGHT; k++) weft_event_destroy(space->arrived[k]);
  weft_module_destroy(space->vector_module);
  weft_module_destroy(space->product_module);
  if (space->seen) weft_host_free(space->ilu->device, space->seen);
  if (space->totals) weft_host_free(space->ilu->device, space->totals);
  free(space);
}

static bool load_kernels(krylov_space *space) {
  const weft_ilu *ilu = space->ilu;
  const int share = ilu->info.options.shape == WEFT_ILU_WIDE ? 1 : ilu->block;
  space->items = MIN(ITEMS, weft_device_traits(ilu->device)->max_group_size);
  space->product_items = (int64_t)ilu->length / share;
  space->border_items = (int64_t)weft_buffer_count(ilu->arrays[BORDER_ROWS]) * ilu->block / share;

  char defines[128];
  const int common = snprintf(defines, sizeof defines, "-DREAL_BITS=%zu -DITEMS=%d",
                              8 * weft_type_size(ilu->info.options.precision), space->items);
  if (!ilu_made(space->vector_module = weft_module_from_files(ilu->device, weft_ilu_kernels, "krylov.weft", defines)))
    return false;
  snprintf(defines + common, sizeof defines - (size_t)common, " -DBLOCK=%d -DSHARE=%d -DIS_PART=%d", ilu->block, share,
           ilu->ghosts || weft_buffer_count(ilu->arrays[OUTGOING_ROWS]));
  return ilu_made(space->product_module =
                      weft_module_from_files(ilu->device, weft_ilu_kernels, "product.weft", defines));
}

static bool make_buffers(krylov_space *space) {
  const weft_ilu *ilu = space->ilu;
  const weft_type real = ilu->info.options.precision;
  const size_t n = ilu->length, block = (size_t)ilu->block, restart = (size_t)space->restart, sums = MAX(restart, 2);
  const size_t counts[PROGRESS] = {[X] = n,
                                   [R] = n,
                                   [SHADOW] = n,
                                   [Z] = n,
                                   [T] = n,
                                   [P] = restart ? 0 : n,
                                   [V] = restart ? 0 : n,
                                   [BASIS] = restart * n,
                                   [PARTIALS] = sums * (size_t)groups_for(space, (int64_t)n),
                                   [SCALARS] = ILU_SCALARS,
                                   [SMALL] = (ILU_HESSENBERG + restart) * (restart + 1),
                                   [OUTGOING] = weft_buffer_count(ilu->arrays[OUTGOING_ROWS]) * block,
                                   [GHOSTS] = (size_t)ilu->ghosts * block,
                                   [BORDER_PARTIALS] = 2 * (size_t)groups_for(space, space->border_items),
                                   [TOTALS] = sums};
  for (int k = 0; k < PROGRESS; k++)
    if (!ilu_made(space->buffers[k] = weft_buffer_create(ilu->device, real, counts[k]))) return false;
  for (int k = 0; k < IN_FLIGHT; k++)
    if (!ilu_made(space->arrived[k] = weft_event_create(ilu->device))) return false;
  return ilu_made(space->buffers[PROGRESS] =
                      weft_buffer_create(ilu->device, weft_struct_type(sizeof(ilu_progress)), 1)) &&
         ilu_made(space->seen = weft_host_alloc(ilu->device, IN_FLIGHT * sizeof *space->seen)) &&
         ilu_made(space->totals = weft_host_alloc(ilu->device, sums * weft_type_size(real)));
}

bool weft_ilu_prepare_space(weft_ilu *ilu, const weft_ilu_settings *settings) {
  const int restart = settings->solver == WEFT_ILU_GMRES ? settings->restart : 0;
  if (!ilu->space || ilu->space->restart != restart) {
    weft_ilu_free_space(ilu->space);
    if (!ilu_allocate(ilu->space, 1)) return false;
    *ilu->space = (krylov_space){.ilu = ilu, .solver = settings->solver, .restart = restart};
    if (!load_kernels(ilu->space) || !make_buffers(ilu->space)) {
      weft_ilu_free_space(ilu->space);
      ilu->space = NULL;
      return false;
    }
  }
  if (ilu->space->tolerance != settings->tolerance || settings->peers) weft_ilu_forget_iteration(ilu->space);
  ilu->space->tolerance = settings->tolerance;
  ilu->space->peers = settings->peers;
  return true;
}
