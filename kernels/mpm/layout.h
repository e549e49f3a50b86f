/* What the host and the kernels both know: how particles lie in memory, and the structs that pass between them. The
 * includer defines `real`. A struct holds reals alone or integers alone, so that the host can convert it as an array.
 *
 * The last axis points up. A particle's place is its nearest node, with the node's indices packed into one word (its
 * "cell"), and its offset from that node in cells: so f32 resolves a small step anywhere on a large grid. Masses and
 * volumes are divided by the volume of a cell. */
#ifndef MPM_LAYOUT_H
#define MPM_LAYOUT_H

/* Particles lie in chunks. Within a chunk each field's values are side by side. */
#define CHUNK 128
#define FIELD_INDEX(particle, field, fields) \
  (((long)(particle) / CHUNK * (fields) + (field)) * CHUNK + (particle) % CHUNK)

/* The fields of a particle's state. The stress is xx, yy, zz, xy and in 3-D also yz, xz; the dilation is J - 1. */
#define STRESSES(dimensions) ((dimensions) == 3 ? 6 : 4)
#define MASS_FIELD 0
#define VELOCITY_FIELD 1
#define DILATION_FIELD(dimensions) (VELOCITY_FIELD + (dimensions))
#define PLASTIC_FIELD(dimensions) (DILATION_FIELD(dimensions) + 1)
#define STRESS_FIELD(dimensions) (PLASTIC_FIELD(dimensions) + 1)
#define HISTORY_FIELD(dimensions) (STRESS_FIELD(dimensions) + STRESSES(dimensions))

/* The grid has a ghost node beyond each face, so the box's lowest node has the index 1. */
#define FIRST_NODE 1

/* Nodes are stored up to REACH from where a particle was last sorted, which serves until it has moved a whole cell. */
#define REACH 2
#define LONGEST_MOVE 0.3    /* cells in a step; more is a fault */
#define LONGEST_TRAVEL 0.69 /* cells since the sort, at the start of a step */

/* A step may be longer by this share, to reach the batch's end. */
#define SLIVER 1e-4

/* A column's base is the number of its node 0 times this, so that a processor's addressing can scale it to bytes. */
#define BASE_UNIT 8

enum { BOUNDARY_FIXED, BOUNDARY_ROLLER, BOUNDARY_FRICTION, BOUNDARY_OPEN };
enum { TERRAIN_FACE = 6, FACES }; /* before it, the low and the high face of each axis */

typedef struct {
  int last[3];      /* the index of the box's highest node */
  int shift[3];     /* where an index lies in a cell's word; the word without its last index numbers a column */
  unsigned mask[3]; /* of an index, after the shift */
  int columns;
  int sum_stride,
      force_offset;    /* node n's momentum is the vector n * stride of the sums, and its force lies so far on */
  int first_plane;     /* where the tiles start */
  int boundary[FACES]; /* the terrain's is open if there is none */
} grid_shape;

/* A rank's columns along x and y, from `low` up to before `high`. */
typedef struct {
  int low[2], high[2];
} grid_area;

/* It leads a particle's reals on their way to another rank. The slot that it leaves gets a cell which sorts last. */
typedef struct {
  unsigned cell;
  int id, kind, slot;
} traveller_label;
#define VACANT 0xffffffff

typedef struct {
  real inverse_spacing;
  real half_width, inverse_width; /* of a particle, in cells */
  real flip, damping;
  real gravity[3];
  real friction[FACES];
  real light_mass; /* for USL; 0 means MUSL */
} step_constants;

enum { MODEL_ELASTIC, MODEL_NEO_HOOKEAN, MODEL_DRUCKER_PRAGER, MODEL_FLUID, MODEL_USER };
enum { MOST_USER_MODELS = 8, MOST_PARAMETERS = 8, MOST_HISTORY = 16 };

typedef struct {
  real model; /* MODEL_USER + n for a scene's nth file */
  real inverse_density, shear, bulk, inverse_bulk;
  real slope, strength, tension, dilatancy; /* Drucker-Prager's q, k, tensile limit, and q of the dilation angle */
  real slope_loss, strength_loss, inverse_softening_strain;
  real viscosity;
  real parameters[MOST_PARAMETERS];
} material_constants;

/* The device keeps the time, so that the host need not wait for each step. A batch is the steps between two sorts. */
typedef struct {
  real fixed_step, longest_step, courant_length; /* the last is the CFL number times the spacing */
  real remaining, most_steps, most_travel;       /* the batch ends at the first of these */
  real ramp_start, ramp_rate;                    /* how far gravity's ramp is, from 0 to 1 */
  real speed, wave_speed;                        /* the greatest of any particle */
  real squares[2];                               /* of those, once the batch has had a step; they then only rise */
  real steps, elapsed, travel;
  real dt, gravity; /* of the step to come; gravity is a factor */
  real is_last, is_over, has_fault;
  real nodes, lacks_nodes; /* how many the batch needs; if those are too many, it is over before its first step */
} batch_clock;

/* What the particles tell the clock: the bits of two floats, and for each fault the lowest number that had it. */
enum { WATCH_SPEED, WATCH_WAVE_SPEED, FAULT_NOT_FINITE, FAULT_TOO_FAST, FAULT_LEFT, FAULT_STRESS, WATCH_SIZE };
#define NO_FAULT 0x7fffffff

#endif
