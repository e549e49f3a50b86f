/* weft-mpm's reader of particles from CSV. */
#include "mpm/particles.h"

#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  scene s;
  particle_set set = {0};
  REQUIRE(scene_parse(&s, "scene.ini",
                      format_text("[grid]\nspacing = 1\nmin = 0 0 0\nmax = 9 9 9\n[time]\nend = 1\n"
                                  "[material]\nmodel = fluid\ndensity = 1000\nbulk_modulus = 1e6\n"
                                  "[body]\nshape = particles\nfile = %s\n",
                                  fuzz_file("input.csv", data, size))));
  if (particles_fill(&set, &s, WEFT_F32, 1000))
    for (size_t slot = 0; slot < set.count; slot++) REQUIRE(particles_is_sound(&set, slot));
  particles_free(&set);
  scene_free(&s);
  return 0;
}
