/* Checkpoints: named arrays with checksums, under a format's name and version. A program that uses this names `hdf5`
 * among its libraries in configure.ac.
 *
 *   checkpoint *file = checkpoint_create(path, "weft-spin", 1);
 *   checkpoint_put(file, "step", WEFT_I64, 1, &step);       no need to check each
 *   return checkpoint_commit(file);
 *
 * After its first failure, or given NULL, each call fails quietly. */
#ifndef COMMON_CHECKPOINT_H
#define COMMON_CHECKPOINT_H

#include <weft.h>

typedef struct checkpoint checkpoint;

/* Until the commit an older file of that name is untouched. Create and commit from the thread that opens outputs. */
checkpoint *checkpoint_create(const char *path, const char *format, int version);
bool checkpoint_put(checkpoint *file, const char *name, weft_type type, size_t count, const void *data);

/* Elements from `first` on, of an array of `total`. A checksum covers up to 262,144 elements, so a shorter part costs
 * as much as that. */
bool checkpoint_put_part(checkpoint *file, const char *name, weft_type type, size_t total, size_t first, size_t count,
                         const void *data);

/* Frees the checkpoint. */
bool checkpoint_commit(checkpoint *file);

/* Refuses a file of another format or version. Any number of processes may read one file at once. */
checkpoint *checkpoint_open(const char *path, const char *format, int version);

/* How many elements an array has; 0 if there is none of that name. */
size_t checkpoint_count(checkpoint *file, const char *name);

/* Fails unless the array has just this type and count, and is undamaged. */
bool checkpoint_get(checkpoint *file, const char *name, weft_type type, size_t count, void *data);
bool checkpoint_get_part(checkpoint *file, const char *name, weft_type type, size_t total, size_t first, size_t count,
                         void *data);

/* Frees a checkpoint that was opened, or discards one that was created. False if any call on it failed. */
bool checkpoint_close(checkpoint *file);

#endif
