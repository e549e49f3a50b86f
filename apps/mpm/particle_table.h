/* Particles as CSV. What is written can be read back as a body. */
#ifndef MPM_PARTICLE_TABLE_H
#define MPM_PARTICLE_TABLE_H

#include "common/table.h"
#include "particles.h"

/* Checks a body's file and counts its rows, without keeping them. The caller frees the table. */
table *particle_table_open(const scene *s, const body *b);

/* Its rows have the ids from `first` on. This reads those that are this rank's into the set. */
bool particle_table_put(table *rows, const body *b, particle_set *set, size_t first);

/* In the order of the ids. */
bool particle_table_write(const char *path, const particle_set *set);

#endif
