/* All ranks' particles in the order of their ids, for rank 0 to write. No rank holds more than a piece of the others'.
 */
#ifndef MPM_LISTING_H
#define MPM_LISTING_H

#include "particles.h"

enum { LISTED_AT_ONCE = 1 << 16 };

/* On rank 0, `take` gets each piece in turn, with the particles' origins. It stops at the first that gives false. */
bool particles_list(const particle_set *set, bool (*take)(void *context, const particle *piece, size_t count),
                    void *context);

#endif
