/* One rank's part of the system. The box is cut into slabs along z, and each slab along y, so that ranks have whole
 * lines and about as many atoms. A rank holds a window: its share, and around it the ghosts that its bonds reach. */
#ifndef SPIN_DOMAIN_H
#define SPIN_DOMAIN_H

#include "structure.h"

/* The cells from `low` to before `high`. */
typedef struct {
  int low[3], high[3];
} region;

/* An edge's atoms have bonds to ghosts, and are other ranks' ghosts. */
enum { LINE_EDGE, LINE_INNER, LINE_GHOST };

/* Atoms of this rank that follow each other in the whole system's order. */
typedef struct {
  int64_t first, count;
} atom_run;

typedef struct {
  int cuts[3];      /* shares along each axis */
  region *shares;   /* of each rank; one may be empty */
  int depth[3];     /* of the ghosts, in cells; 0 on an axis that is not cut */
  lattice window;   /* open on the axes that are cut */
  int first[3];     /* the window's first cell in the box; below 0 across a periodic boundary */
  int sites;        /* in the window */
  int atoms, held;  /* its own, and with the ghosts */
  uint8_t *species; /* of each site, or VACANT */
  uint8_t *roles;   /* of each line */
  atom_run *runs;   /* every rank has as many, and the ranks' n-th runs follow each other */
  int run_count;
} domain;

/* `reach` is how many cells the bonds span on each axis. Free the domain after a failure too. */
bool domain_build(domain *own, const structure *whole, const int *reach);
void domain_free(domain *own);

static inline bool is_empty(const region *of) { return of->low[1] >= of->high[1] || of->low[2] >= of->high[2]; }

/* Any rank's share with its ghosts. */
region domain_window(const domain *own, const structure *whole, int rank);

static inline int role_of(const domain *own, int site) { return own->roles[site / line_sites(&own->window)]; }

/* Where a site of the window lies in the box. */
place place_in_box(const domain *own, const structure *whole, int site);

/* Walks over the rank's own atoms in order: for (atom_walk at = {0}; next_atom(own, &at);) uses at.site. */
typedef struct {
  int site, next, line_end;
} atom_walk;

static inline bool next_atom(const domain *own, atom_walk *at) {
  while (at->next < own->sites) {
    if (at->next == at->line_end) {
      at->line_end += line_sites(&own->window);
      if (role_of(own, at->next) == LINE_GHOST) at->next = at->line_end;
    } else if (own->species[at->site = at->next++] != VACANT) {
      return true;
    }
  }
  return false;
}

/* Every rank gives a record for each of its atoms. On rank 0, `take` gets all in the whole system's order. */
bool domain_funnel(const domain *own, const void *records, size_t size,
                   bool (*take)(void *context, const void *records, size_t count), void *context);

#endif
