/* What an `input` file and its `.mat` file say, in angstrom, joule, tesla, second and kelvin. */
#ifndef SPIN_SETTINGS_H
#define SPIN_SETTINGS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* VAMPIRE's values, so that trajectories agree with its own. */
#define GYROMAGNETIC_RATIO 1.76e11
#define BOLTZMANN 1.3806503e-23
#define BOHR_MAGNETON 9.27400915e-24

enum { MAX_MATERIALS = 100, MAX_SHELLS = 10 };

enum { CRYSTAL_SC, CRYSTAL_BCC, CRYSTAL_FCC };
enum { SHAPE_FULL, SHAPE_SPHERE, SHAPE_CYLINDER };
enum { PROGRAM_BENCHMARK, PROGRAM_TIME_SERIES, PROGRAM_CURIE, PROGRAM_HYSTERESIS };
enum { METHOD_HEUN, METHOD_METROPOLIS, METHODS };
enum { DIRECTION_GIVEN, DIRECTION_RANDOM, DIRECTION_RANDOM_GRAIN };
enum { MAGNETIC, NON_MAGNETIC_REMOVED, NON_MAGNETIC_KEPT };

extern const char *const program_names[], *const method_names[];

typedef struct {
  double vector[3]; /* of length 1 */
  int kind;
} direction;

typedef struct {
  double damping, moment, relative_gamma;
  double uniaxial, fourth_order, cubic;
  direction easy_axis, initial_spin;
  double minimum_height, maximum_height, core_shell_size;
  double rescaling_exponent, rescaling_curie_temperature;
  int64_t category; /* from 1; 0 if the file gives none */
  int magnetism;
  bool has_height;
} material;

typedef struct {
  int crystal, shape, by_shell;
  bool periodic[3], sublattice_materials, ab_initio;
  double cell_size[3], system_size[3], particle_size, interaction_range;
  int64_t spin_seed;
} structure_settings;

typedef struct {
  int program, method, move;
  double time_step;
  int64_t total_steps, equilibration_steps, loop_steps, block_steps, preconditioning_steps, seed;
  double temperature, equilibration_temperature, minimum_temperature, maximum_temperature, temperature_increment;
  double field, maximum_field, field_increment, equilibration_field, field_direction[3];
} run_settings;

/* Indices into the table of columns.c. */
typedef struct {
  int *items;
  size_t count, capacity;
} column_list;

typedef struct {
  int64_t precision, rate; /* a precision of 0 is the default */
  bool headers, fixed_width;
} row_format;

typedef struct {
  structure_settings structure;
  run_settings run;
  row_format format;
  column_list file_columns, screen_columns;
  bool snapshots;
  int64_t snapshot_rate;
  char *material_path, *cell_path;

  int material_count;
  material materials[MAX_MATERIALS];
  double exchange[MAX_SHELLS][MAX_MATERIALS][MAX_MATERIALS][3]; /* Jxx, Jyy, Jzz */
} settings;

/* What empty files would give. */
settings *settings_create(void);

/* Reads an input file and the material file that it names. */
settings *settings_read(const char *path);
void settings_free(settings *all);

/* For settings_read. */
bool materials_read(settings *all);

/* Whether any pair of materials has exchange in a shell, counted from 0. */
bool shell_has_exchange(const settings *all, int shell);

#endif
