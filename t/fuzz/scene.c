/* weft-mpm's reader of scenes, and the filling of their bodies. */
#include <string.h>

#include "fuzz.h"
#include "mpm/particles.h"

static void provide(const char *name, const char *text) { fuzz_file(name, (const uint8_t *)text, strlen(text)); }

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  if (memchr(data, '/', size)) return 0; /* a scene names files, and must stay in this folder */
  provide("ground.asc", "ncols 3 nrows 2 xllcenter 0 yllcenter 0 cellsize 8 1 2 1 0 1 3");
  provide("top.asc", "ncols 3 nrows 2 xllcenter 0 yllcenter 0 cellsize 8 4 5 -9999 3 4 6");
  provide("body.csv", "x,y,vx\n1,5,0\n2,5,1\n");
  provide("model.weft", "");
  scene s;
  particle_set set = {0};
  const bool is_small = scene_read(&s, fuzz_file("./input.ini", data, size)) && s.grid.columns < 2000 &&
                        s.grid.last[s.dimensions - 1] < 2000;
  if (is_small && particles_fill(&set, &s, WEFT_F32, 20000))
    for (size_t slot = 0; slot < set.count; slot++) REQUIRE(particles_is_sound(&set, slot));
  particles_free(&set);
  scene_free(&s);
  return 0;
}
