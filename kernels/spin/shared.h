/* What the host and the kernels both know: the layout of the records that pass between them. */
#ifndef SPIN_SHARED_H
#define SPIN_SHARED_H

/* TILE consecutive slots of one basis site: the first slot, and above it a bit for each atom to work on. As two fields,
 * a compiler would load the slot only once it has tested the bit, which rules out SIMD. */
typedef uint64_t tile;
#define MAKE_TILE(start, mask) ((tile)(mask) << 32 | (uint32_t)(start))
#define TILE_START(of) ((int)(uint32_t)(of))
#define TILE_MASK(of) ((uint32_t)((of) >> 32))

/* A copy of a spin beyond a periodic boundary. */
typedef struct {
  int from, to;
  int item; /* that works on `from`, in its group */
} image;

/* A slot that gets the spin of an atom in another rank's message. */
typedef struct {
  int atom, slot;
} arrival;

/* A site, as its number within its plane of cells and that plane's z. */
typedef struct {
  uint32_t in_plane, plane;
} site_name;

typedef struct {
  uint64_t step;
  uint64_t since;   /* the step at which the temperature and field were set */
  uint64_t samples; /* since the host last collected them */
  uint64_t elapsed; /* all the steps so far, whatever `step` was set to */
} step_clock;

/* The state of one replica's adaptive Monte Carlo move. */
typedef struct {
  float width;
  int rejected;
} walker;

/* A species' constants. Energies are in Bohr magnetons times tesla. */
enum { MOMENT_OF, INVERSE_MOMENT_OF, RATE_OF, DAMPING_OF, UNIAXIAL_OF, FOURTH_ORDER_OF, CUBIC_OF, AXIS_OF };
enum { PROPERTIES = AXIS_OF + 3 };

/* A replica's conditions are the three components of the field, and then each of these for all species. */
enum { THERMAL_FIELD, THERMAL_ENERGY, THERMAL_ANGLE, THERMAL_VALUES };

/* A sample has these sums for each replica and species, the three of the spins first. */
enum { SUM_EXCHANGE = 3, SUM_ANISOTROPY, SUMS };

enum { FORMAT_AUTO, FORMAT_STENCIL, FORMAT_ELL, FORMAT_CSR };
enum { MOVE_ADAPTIVE, MOVE_ANGLE, MOVE_UNIFORM, MOVE_FLIP, MOVE_HINZKE_NOWAK };
enum { FEW_SPECIES = 4, WIDEST_MOVE = 60, PROGRESS_COPIES = 16 };

#endif
