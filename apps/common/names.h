/* The host's side of <weft/names.weft>: the names that a user's file gives to its quantities. */
#ifndef COMMON_NAMES_H
#define COMMON_NAMES_H

#include <weft.h>

enum { MOST_NAMES = 512 };

/* What a TEXT_KERNEL holds. The caller frees it. */
char *read_kernel_text(weft_stream *stream, weft_module *module, const char *kernel);

/* Adds the names that a text, which is cut up, or such a kernel declares to a list: "x, v[2]" gives x, v0 and v1. */
typedef struct {
  char **items;
  size_t count, capacity;
} name_list;
bool parse_names(char *text, name_list *names);
bool read_names(weft_stream *stream, weft_module *module, const char *kernel, name_list *names);
void free_names(name_list *names);

/* The index of the name before the '=' of "NAME=VALUE". If there is none it says which there are, and gives -1. */
int find_assigned(const name_list *names, const char *assignment, const char *owner);

#endif
