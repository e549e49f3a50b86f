/* Writes a file whole or not at all. Until the commit an older file of that name is untouched.
 *
 *   output *file = output_open(path);
 *   if (!file) return false;
 *   fprintf(output_stream(file), ...);      no need to check each write
 *   return output_commit(file);
 *
 * A symbolic link is followed, and a replaced file keeps its permissions. "-" is standard output. That, a pipe or a
 * device cannot be replaced, and is written in place. Open and close outputs from one thread. */
#ifndef COMMON_OUTPUT_H
#define COMMON_OUTPUT_H

#include <stdbool.h>
#include <stdio.h>

typedef struct output output;

output *output_open(const char *path);
FILE *output_stream(const output *file);

/* For a library that opens files itself. It must create output_path(), which does not exist yet, and close it before
 * the commit. The name holds the user's folder, so pass it where it is taken literally (fits_create_diskfile). */
output *output_open_by_name(const char *path);
const char *output_path(const output *file);

/* Whether every write so far has worked, to stop long work at a full disk. Call it right after writing. NULL passes. */
bool output_is_sound(const output *file);

/* Each frees the output. Given NULL, the first fails quietly and the second does nothing. */
bool output_commit(output *file);
void output_discard(output *file);

/* Whether `path` could be written, to fail before long work and not after. NULL, for an output not asked for, passes.
 */
bool output_possible(const char *path);

/* Whether `path` is where standard output goes, which --json needs for itself. NULL is not. */
bool output_is_stdout(const char *path);

/* Whether writing `path` would replace `other`, an input or another output. Either may be NULL, and then it would not.
 */
bool output_is_file(const char *path, const char *other);

/* Whether `path` ends in `extension` (".png"), in either letter case. */
bool has_extension(const char *path, const char *extension);

#endif
