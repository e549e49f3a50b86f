/* The shapes of the kernels that measured best on each kind of device. */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "common/numbers.h"
#include "common/program.h"
#include "common/ranks.h"
#include "layout.h"

enum { WHOLE_AXIS = 1 << 30, MOST_MARCHING_ATOMS = 1 << 23 /* so that a launch's tickets fit an int */ };

static bool override(tuning *shape, char *setting) {
  const struct {
    const char *name;
    int *value, least, most;
  } table[] = {{"tile", &shape->tile, 8, 32},
               {"tiles", &shape->tiles, 1, 64},
               {"staged", &shape->staged, 0, 1},
               {"wrap", &shape->wrap, 0, 1},
               {"unroll", &shape->unroll, 0, 512},
               {"join", &shape->join, 0, 1},
               {"list", &shape->list, 0, 1},
               {"keep", &shape->keep, 0, 1},
               {"ahead", &shape->ahead, 0, 64},
               {"waste", &shape->waste, 1, 1000},
               {"run", &shape->run, 0, 1},
               {"march", &shape->march, 0, 1},
               {"reverse", &shape->reverse, 0, 1},
               {"x", &shape->block[0], 1, WHOLE_AXIS},
               {"y", &shape->block[1], 1, WHOLE_AXIS},
               {"z", &shape->block[2], 1, WHOLE_AXIS}};
  const char *name = strsep(&setting, "=");
  for (size_t i = 0; i < COUNT_OF(table); i++) {
    int64_t value;
    if (strcmp(table[i].name, name) != 0) continue;
    if (!setting || !parse_integer(setting, &value) || value < table[i].least || value > table[i].most)
      return complain("--tune: %s needs a value from %d to %d", name, table[i].least, table[i].most);
    *table[i].value = (int)value;
    return true;
  }
  return complain("--tune has no setting \"%s\"", name);
}

bool tuning_choose(tuning *shape, const weft_traits *traits, const model *system, int replicas, const char *overrides) {
  const int64_t atoms = system->atoms.atoms / rank_count();
  /* A GPU with a wave or two for each scheduler waits on latencies; beyond that, on its caches. */
  const bool busy = atoms * replicas > (int64_t)traits->units * 2048;
  const bool uncached = atoms > 200000, is_heun = system->all->run.method == METHOD_HEUN;
  /* On the CPU short rows suit the first cache, and long ones spare Monte Carlo its shared count of rejections. A run
   * of tiles would take in the gaps of a particle or of a colour. */
  const bool runs = is_heun && atoms >= 256 && system->atoms.atoms > system->atoms.sites / 10 * 9;
  const bool can_march =
      is_heun && traits->groups_can_wait && rank_count() == 1 && atoms * replicas <= MOST_MARCHING_ATOMS;
  /* A driver's graph goes from one half step to the next sooner than waiting groups do. */
  const bool marches = can_march && !busy && !traits->native_graphs;
  if (traits->info.is_gpu)
    *shape = (tuning){.tile = 32,
                      .tiles = busy || marches ? 8 : 4,
                      .march = marches,
                      .wrap = 1,
                      .waste = 2,
                      .unroll = 128,
                      .join = busy,
                      .list = 0,
                      .keep = !busy,
                      .reverse = busy,
                      .block = {WHOLE_AXIS, WHOLE_AXIS, WHOLE_AXIS}};
  else
    *shape = (tuning){.tile = 16,
                      .tiles = (int)MIN(runs || (is_heun && !uncached) ? 4 : 12, 2 + atoms / 128),
                      .ahead = !uncached ? 0
                               : runs    ? 1
                                         : 3,
                      .run = runs,
                      .staged = 1,
                      .waste = 3,
                      .unroll = 128,
                      .list = 1,
                      .keep = 1,
                      .block = {WHOLE_AXIS, uncached ? 20 : WHOLE_AXIS, WHOLE_AXIS}};
  char *settings_text = format_text("%s", overrides ? overrides : ""), *rest = settings_text;
  bool good = rest;
  while (good && rest && *rest) good = override(shape, strsep(&rest, ","));
  free(settings_text);
  shape->march &= can_march;
  if (shape->march) shape->join = shape->keep = shape->ahead = 0;
  return good;
}
