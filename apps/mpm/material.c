/* Reads a [material] section, and derives the constants that the kernels use. */
#include <errno.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "scene.h"

/* These keep every product within f32's range, and are far beyond any real material. */
#define DENSITIES "[1e-6, 1e9]"
#define MODULI "[1e-6, 1e16]"

static void read_elasticity(section *from, material *m) {
  double ratio = 0, modulus = 0;
  require(from, "poissons_ratio");
  get_number(from, "poissons_ratio", "(-1, 0.5)", &ratio);
  if (line_of(from, "youngs_modulus") && line_of(from, "bulk_modulus"))
    refuse(from, "bulk_modulus", "give youngs_modulus or bulk_modulus, not both");
  if (get_number(from, "bulk_modulus", MODULI, &modulus))
    modulus *= 3 * (1 - 2 * ratio);
  else if (!get_number(from, "youngs_modulus", MODULI, &modulus))
    refuse(from, NULL, "[material] needs the key youngs_modulus or bulk_modulus");
  m->constants.bulk = modulus / (3 * (1 - 2 * ratio));
  m->constants.shear = modulus / (2 * (1 + ratio));
  m->at_rest = ratio / (1 - ratio);
  get_number(from, "k0", "[0, inf)", &m->at_rest);
}

/* The cone through the Mohr-Coulomb pyramid's edges of triaxial extension: q is this times sin(angle), and k is this
 * times c cos(angle). */
static double cone(double degrees) { return 6 / (sqrt(3) * (3 + sin(degrees * M_PI / 180))); }
static double cone_slope(double degrees) { return cone(degrees) * sin(degrees * M_PI / 180); }
static double cone_strength(double degrees, double cohesion) {
  return cone(degrees) * cohesion * cos(degrees * M_PI / 180);
}

static void read_plasticity(section *from, material_constants *m) {
  double friction = 0, dilation = 0, cohesion = 0, strain = INFINITY;
  require(from, "friction_angle");
  get_number(from, "friction_angle", "[0, 90)", &friction);
  get_number(from, "dilation_angle", "[0, 90)", &dilation);
  get_number(from, "cohesion", "[0, 1e16]", &cohesion);
  get_number(from, "tensile_strength", "[0, 1e16]", &m->tension);
  double residual_friction = friction, residual_cohesion = cohesion;
  const bool loses_friction = get_number(from, "residual_friction_angle", "[0, 90)", &residual_friction);
  if (get_number(from, "residual_cohesion", "[0, inf)", &residual_cohesion) || loses_friction) {
    require(from, "softening_strain");
    get_number(from, "softening_strain", "[1e-12, inf)", &strain);
  }
  m->slope = cone_slope(friction);
  m->strength = cone_strength(friction, cohesion);
  m->dilatancy = cone_slope(dilation);
  m->slope_loss = m->slope - cone_slope(residual_friction);
  m->strength_loss = m->strength - cone_strength(residual_friction, residual_cohesion);
  m->inverse_softening_strain = 1 / strain;
  if (dilation > friction) refuse(from, "dilation_angle", "dilation_angle cannot be above friction_angle");
  if (residual_friction > friction)
    refuse(from, "residual_friction_angle", "residual_friction_angle cannot be above friction_angle");
  if (residual_cohesion > cohesion) refuse(from, "residual_cohesion", "residual_cohesion cannot be above cohesion");
  if (m->slope * m->tension > m->strength * (1 + 1e-9))
    refuse(from, "tensile_strength", "tensile_strength cannot be above the cone's apex, %g Pa", m->strength / m->slope);
}

static void read_fluid(section *from, material *m) {
  require(from, "bulk_modulus");
  get_number(from, "bulk_modulus", MODULI, &m->constants.bulk);
  get_number(from, "viscosity", "[0, 1e16]", &m->constants.viscosity);
  m->at_rest = 1;
}

/* Materials that name one file share a model. */
static void read_user_model(scene *s, section *from, material *m) {
  double history = 0;
  if (!require(from, "file") || !get_path(from, "file", &m->file)) return;
  if (access(m->file, R_OK) != 0) refuse(from, "file", "cannot read %s: %s", m->file, strerror(errno));
  get_numbers(from, "parameters", 1, MOST_PARAMETERS, m->constants.parameters);
  if (get_number(from, "history", "[0, inf)", &history) && (history > MOST_HISTORY || history != floor(history)))
    refuse(from, "history", "history must be a whole number, at most %d", MOST_HISTORY);
  s->history = (int)fmax(s->history, fmin(history, MOST_HISTORY));
  for (const material *other = s->materials; other < m; other++) {
    if (!other->file) continue;
    const bool is_same = strcmp(other->file, m->file) == 0;
    m->constants.model = is_same ? other->constants.model : fmax(m->constants.model, other->constants.model + 1);
    if (is_same) break;
  }
  if (m->constants.model >= MODEL_USER + MOST_USER_MODELS)
    refuse(from, "file", "a scene can have %d files of stress updates at most", MOST_USER_MODELS);
}

void material_read(scene *s, section *from, material *m) {
  int model = 0;
  m->source = from;
  require(from, "model"), require(from, "density");
  get_word(from, "model", "elastic neo-hookean drucker-prager fluid user", &model, NULL);
  get_number(from, "density", DENSITIES, &m->density);
  m->constants.model = model;
  m->constants.inverse_density = 1 / m->density;
  if (model == MODEL_FLUID)
    read_fluid(from, m);
  else
    read_elasticity(from, m);
  m->constants.inverse_bulk = 1 / m->constants.bulk;
  if (model == MODEL_DRUCKER_PRAGER) read_plasticity(from, &m->constants);
  if (model == MODEL_USER) read_user_model(s, from, m);
}
