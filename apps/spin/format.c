/* Chooses the fastest exchange format that fits every rank's device. */
#include <limits.h>
#include <sys/param.h>

#include "common/program.h"
#include "common/ranks.h"
#include "device.h"

enum { MOST_REPLICAS = 4096 };

typedef struct {
  double shared, each_replica;
} footprint;

/* Counting bonds is slow, and is left out where the atoms alone exceed `room`. */
static footprint footprint_of(const engine *it, double room) {
  const layout *plan = &it->plan;
  const double slots = (double)plan->slots, real = (double)weft_type_size(it->built.real);
  const double entry = has_classes(plan) ? 8 : 4;
  const double sums = 8.0 * SUMS * it->system->atoms.species_count / (plan->shape.tile * plan->shape.tiles);
  double shared = slots * (2 + (it->built.mapped ? 4 : 0) + (it->built.has_axes ? 3 * real : 0));
  if (plan->format == FORMAT_ELL) shared += slots * (4 + entry * plan->longest_row);
  const double each = slots * ((it->built.uses[METHOD_HEUN] ? 6 : 3) * real + (it->built.keeps_noise ? 12 : 0) + sums);
  if (plan->format == FORMAT_CSR) shared += slots * 12 + (each > room ? 0 : entry * (double)count_bonds(it->system));
  return (footprint){shared, each};
}

/* Plans a format, and counts the replicas that fit: perhaps none. */
static void plan_format(engine *it, const tuning *shape, int format, double room) {
  layout_free(&it->plan);
  schedule_free(&it->all_atoms);
  layout_plan(&it->plan, it->system, shape, format);
  it->built = features_choose(&it->plan, weft_device_traits(it->device), it->request.precision);
  const footprint own = footprint_of(it, room);
  double most[] = {own.shared, own.each_replica, (double)it->plan.slots};
  ranks_reduce(RANKS_MAX, WEFT_F64, most, COUNT_OF(most));
  const double fitting = most[2] > INT_MAX ? 0 : MAX(0, (room - most[0]) / most[1]);
  it->facts.format = format;
  it->facts.replicas = (int)MIN(fitting, MIN(it->request.replicas, MOST_REPLICAS));
  it->facts.device_bytes = (size_t)(most[0] + most[1]);
}

/* The stencil works on whole tiles and ELL on whole rows, so each yields to the next if most of that is waste. */
static bool is_wasteful(const engine *it) {
  const layout *plan = &it->plan;
  const double lanes = ((double)it->all_atoms.rows - 1) * plan->shape.tiles * plan->shape.tile;
  double excess = 0;
  if (plan->format == FORMAT_STENCIL) excess = lanes - (double)plan->shape.waste * it->system->own.atoms - 4096;
  if (plan->format == FORMAT_ELL) excess = lanes * plan->longest_row - 2.0 * (double)count_bonds(it->system);
  ranks_reduce(RANKS_SUM, WEFT_F64, &excess, 1);
  return excess > 0;
}

bool format_choose(engine *it) {
  const bool forced = it->request.format != FORMAT_AUTO;
  const weft_traits *traits = weft_device_traits(it->device);
  size_t free_bytes, least = SIZE_MAX;
  tuning shape;
  if (weft_device_memory(it->device, &free_bytes, NULL) != WEFT_OK) return complain_weft();
  if (!tuning_choose(&shape, traits, it->system, it->request.replicas, it->request.tuning)) return false;
  double room = (double)free_bytes;
  ranks_reduce(RANKS_MIN, WEFT_F64, &room, 1);
  int fallback = FORMAT_AUTO;
  for (int format = forced ? it->request.format : FORMAT_STENCIL; format <= (forced ? it->request.format : FORMAT_CSR);
       format++) {
    plan_format(it, &shape, format, 0.95 * room);
    least = MIN(least, it->facts.device_bytes);
    if (!it->facts.replicas) continue;
    if (!layout_fill(&it->plan, it->built.uses[METHOD_METROPOLIS]) ||
        !schedule_add(&it->all_atoms, &it->plan, ANY_COLOUR, it->everything.starts))
      return false;
    if (forced || !is_wasteful(it)) return true;
    fallback = format;
  }
  if (fallback == FORMAT_AUTO)
    return complain("the %lld atoms need at least %.3g GB%s, but %s has %.3g GB free",
                    (long long)it->system->atoms.atoms, 1e-9 * (double)least, rank_count() > 1 ? " on each rank" : "",
                    traits->info.spec, 1e-9 * room);
  it->request.format = fallback;
  return format_choose(it);
}
