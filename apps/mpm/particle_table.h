/* Particles as CSV. What is written can be read back as a body. */
#ifndef MPM_PARTICLE_TABLE_H
#define MPM_PARTICLE_TABLE_H

#include "common/table.h"
#include "particles.h"

/* Opens a body's file, to learn its length. The caller frees the table. */
table *particle_table_open(const scene *s, const body *b);

/* A misspelt column would otherwise leave its field at 0 without a word. */
void particle_table_mention_unread(const table *rows, const scene *s, const body *b);

/* Puts its rows into the set with the ids from `first` on. */
bool particle_table_put(table *rows, const body *b, particle_set *set, size_t first);

/* In the order of the ids. */
bool particle_table_write(const char *path, const particle_set *set);

#endif
