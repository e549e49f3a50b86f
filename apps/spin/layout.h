/* Where each atom of a rank's window lies in the device's arrays, and which group works on it.
 * kernels/spin/sites.weft reads this. */
#ifndef SPIN_LAYOUT_H
#define SPIN_LAYOUT_H

#include <weft.h>

#include "../../kernels/spin/shared.h"
#include "model.h"

extern const char *const format_names[];

/* How the kernels are shaped. None of it changes a result beyond rounding. */
typedef struct {
  int tile, tiles; /* a group is `tiles` runs of `tile` slots */
  int run;         /* those follow each other with no gaps, so that a SIMD loop walks one address */
  int staged;      /* noise and exchange get phases of their own */
  int wrap;        /* periodic neighbours are found by arithmetic and not in copies; it excludes `staged` */
  int unroll;      /* the most bonds in a cell whose stencil is written out in the code */
  int join;        /* a group takes all basis sites of its cells */
  int list;        /* even a full lattice takes its tiles from a list, which lets `block` order them */
  int keep;        /* the corrector reads the predictor's noise and does not draw it again */
  int march;    /* a launch takes many steps, its groups waiting for each other; not with `join`, `keep` or `ahead` */
  int reverse;  /* the corrector goes through the atoms backwards */
  int ahead;    /* if not 0, an unrolled stencil's groups are one tile or run, and prefetch for the one so far ahead */
  int waste;    /* slots for each atom beyond which a matrix is faster than the stencil */
  int block[3]; /* cells in the blocks that are worked through one by one, for the caches' sake */
} tuning;

/* The best known shape for a device and a system, changed by `overrides`: NULL or "NAME=N,NAME=N". */
bool tuning_choose(tuning *shape, const weft_traits *traits, const model *system, int replicas, const char *overrides);

/* The slots that a group takes in one piece. */
static inline int stretch_of(const tuning *shape) { return shape->tile * (shape->run ? shape->tiles : 1); }

typedef struct {
  const model *system;
  tuning shape;
  int format;
  bool unrolled, joined, listed, has_images;
  int wrapped_axes;           /* a bit each */
  int bases;                  /* 1 for a matrix */
  int pitch[3];               /* cells and the gap after them */
  int margin, basis_slots;    /* slots before a basis site's first cell, and from one basis site to the next */
  int64_t slots;              /* layout_fill needs this to fit an int */
  int longest_row, batch;     /* bonds, with padding; and how many of them one pass takes */
  int *slot_of, *site_of;     /* -1 where there is no atom */
  int *colours, colour_count; /* of the sites, for Monte Carlo */
} layout;

/* The sizes alone, and then the maps. Free the layout after a failure too. */
void layout_plan(layout *plan, const model *system, const tuning *shape, int format);
bool layout_fill(layout *plan, bool coloured);
void layout_free(layout *plan);

/* From a basis site's slot to that of a bond's other end, in a stencil. */
int bond_offset(const layout *plan, int basis, const bond *link);

/* Gives the slots of an atom's copies beyond the periodic boundaries, and their count. */
enum { MOST_IMAGES = 26 };
int find_images(const layout *plan, int slot, int *images);

/* Rows of `tiles` tiles, and for each row the copies that follow a change to its atoms. */
typedef struct {
  tile *tiles;
  int *image_rows;
  image *images;
  size_t rows, image_count;
  size_t tile_capacity, row_capacity, image_capacity;
} schedule;

enum { ANY_COLOUR = -1 };

/* Appends rows for the rank's own atoms of a colour: those of the edge, and then the inner ones. `starts` gets the
 * first row of each, and the end. */
bool schedule_add(schedule *list, const layout *plan, int colour, size_t starts[3]);

/* How many rows apart, at most, two atoms with a bond are in a list of all atoms, whose ends count as joined. */
bool schedule_reach(const schedule *list, const layout *plan, int *reach);
void schedule_free(schedule *list);

/* How many atoms go to another rank, and come from it. */
typedef struct {
  int rank;
  size_t sent, received;
} peer;

/* The spins of a colour that pass between ranks, peer after peer. */
typedef struct {
  peer *peers;
  int *sent; /* slots */
  arrival *arrivals;
  size_t peer_count, sent_count, received_count, arrival_count;
  size_t peer_capacity, sent_capacity, arrival_capacity;
} crossing;

/* Free the list after a failure too. */
bool crossing_build(crossing *list, const layout *plan, int colour);
void crossing_free(crossing *list);

/* The bonds as arrays, for all but an unrolled stencil. An array that a format does not need is NULL. */
typedef struct {
  int64_t *rows;
  int *neighbours, *classes;
  size_t row_count, entries;
} bond_arrays;

bool has_classes(const layout *plan);
bool bond_arrays_build(bond_arrays *arrays, const layout *plan);
void bond_arrays_free(bond_arrays *arrays);

#endif
