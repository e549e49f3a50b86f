/* Checkpoints. One holds the state and not the scene, so a run can go on with other times, boundaries or strengths. */
#ifndef MPM_RESTART_H
#define MPM_RESTART_H

#include "history.h"

bool restart_write(const char *path, const particle_set *set, const history *h);

/* Refuses a checkpoint of another precision, grid or number of materials, or of more than `most` particles. */
bool restart_read(const char *path, const scene *s, weft_type precision, size_t most, particle_set *set, history *h);

#endif
