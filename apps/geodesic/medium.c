/* Chooses the medium, and converts its light to physical units. */
#include "medium.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static const double SUN_CM = 1.4766250380501e5; /* GM / c^2, from the IAU's nominal GM */
static const double PARSEC_CM = 3.0856775814913673e18, JANSKY_CGS = 1e-23;

/* The stepper cannot know of a layer that falls between a step's stages, which lie up to 0.3 of it apart. */
static const double LONGEST_STEP = 0.125;

static const struct {
  const char *name;
  double spin, absorption, index, flatness, rotation;
} MODELS[] = {{"eht1", 0.9, 0, -3, 0, 0},
              {"eht2", 0, 0, -2, 0, 1},
              {"eht3", 0.9, 0, 0, 10.0 / 3, 1},
              {"eht4", 0.9, 1e5, 0, 10.0 / 3, 1},
              {"eht5", 0.9, 1e6, 0, 100.0 / 3, 1}};

const option_spec *medium_options(medium *gas) {
  *gas = (medium){
      .mass = 4.063e6,
      .parsecs = 7778,
      .gigahertz = 230,
      .options = {{"medium", "NAME", "emit and absorb along the rays: eht1 to eht5, or a file", .text = &gas->name},
                  {"mass", "SUNS", "the hole's mass, for a medium", .real = &gas->mass, .given = &gas->scaled,
                   .positive = true, .max = 1e12},
                  {"parsecs", "D", "its distance from the Earth, for a medium", .real = &gas->parsecs,
                   .given = &gas->scaled, .positive = true},
                  {"gigahertz", "F", "the frequency observed, for a medium", .real = &gas->gigahertz,
                   .given = &gas->scaled, .positive = true, .max = 1e15}}};
  return gas->options;
}

bool medium_choose(medium *gas, tracer *rays, viewpoint *view) {
  if (!gas->name) return true;
  rays->medium = (weft_file){.name = "chosen-medium", .path = gas->name};
  rays->setup[SETUP_LENGTH] = gas->mass * SUN_CM;
  rays->setup[SETUP_FREQUENCY] = gas->gigahertz * 1e9;
  rays->setup[SETUP_MAX_STEP] = LONGEST_STEP;
  for (size_t i = 0; i < COUNT_OF(MODELS); i++) {
    if (strcasecmp(gas->name, MODELS[i].name) != 0) continue;
    snprintf(gas->defines, sizeof gas->defines,
             "-DEHT_ABSORPTION=%.17g -DEHT_INDEX=%.17g -DEHT_FLATNESS=%.17g -DEHT_ROTATION=%.17g", MODELS[i].absorption,
             MODELS[i].index, MODELS[i].flatness, MODELS[i].rotation);
    rays->defines = gas->defines;
    rays->medium.text = "#include \"media/eht.weft\"";
    if (isnan(view->spin)) view->spin = MODELS[i].spin;
    return true;
  }
  return access(gas->name, F_OK) == 0 || complain("--medium %s is no file, and none of eht1 to eht5", gas->name);
}

double medium_radians(const medium *gas) { return gas->mass * SUN_CM / (gas->parsecs * PARSEC_CM); }

bool medium_janskys(const medium *gas, const tracer *rays, double pixel, double *factor) {
  const stepper *engine = &rays->place->engine;
  weft_buffer *unit = weft_buffer_create(engine->device, engine->precision, 1);
  weft_launch(engine->stream, weft_module_kernel(rays->module, "medium_unit"), weft_range(1), unit);
  if (!read_reals(engine->stream, weft_whole(unit), factor)) return false;
  *factor *= gas->mass * SUN_CM * pow(pixel * medium_radians(gas), 2) / JANSKY_CGS;
  return true;
}
