/* What the files of the core share with each other. */
#ifndef WEFT_CORE_H
#define WEFT_CORE_H

#include <stdlib.h>
#include <string.h>

#include "backend.h"

#define WEFT_BACKEND(owner) ((owner)->object.device->target.backend)
#define WEFT_TRAITS(owner) (&(owner)->object.device->target.traits)
#define WEFT_RENAMED "weft_name_" /* the prefix that a backend's reserved words get */

/* ---- error.c ---- */

/* Fails for a NULL handle, and keeps the sentence of the failure that made it. */
weft_status weft_fail_null(const char *what);

void weft_failure_keep(weft_failure *failure); /* the thread's error, unless one is kept already */
weft_status weft_failure_raise(const weft_failure *failure);
void weft_failure_clear(weft_failure *failure);
void weft_failure_restore(weft_failure *failure); /* makes the thread's error what it was at weft_failure_keep */

/* Removes each WEFT_RENAMED, in place. */
void weft_restore_names(char *text);

/* ---- device.c and object.c ---- */

/* Fails for NULL, and in a forked child. */
weft_status weft_check_device(const weft_device *device);
weft_status weft_check_object(const void *object, const char *what);
bool weft_is_inherited(const weft_device *device);

/* Lists an object with one reference. The last weft_release calls `destroy`, then frees the object itself. */
void weft_adopt(weft_device *device, weft_object *object, weft_kind kind, void (*destroy)(weft_object *));
void weft_release(weft_object *object);
void weft_release_all(weft_device *device);

/* A user's destroy call: drains, then releases. */
void weft_retire(void *handle);

/* ---- buffer.c and pinned.c ---- */

struct weft_buffer {
  weft_object object;
  void *memory;
  weft_type type;
  size_t count;
  bool wrapped;
};

/* A span that has been checked. */
typedef struct {
  weft_buffer *buffer;
  weft_address address;
  weft_type type;
  size_t count, bytes;
} weft_region;

/* A NULL device accepts a span of any. */
weft_status weft_resolve(const weft_device *device, weft_span span, weft_region *region);
bool weft_overlap(const weft_region *a, const weft_region *b);

/* A number with the alignment of the region's first byte. */
static inline size_t weft_region_start(const weft_region *region) {
  return WEFT_TRAITS(region->buffer)->has_pointers ? (uintptr_t)region->address.base : region->address.offset;
}

/* "f32", or "a struct of 12 bytes". */
typedef struct {
  char text[40];
} weft_type_text;
weft_type_text weft_describe_type(weft_type type);

/* The dialect's name for the elements of two regions; a struct is WORDS(T,n), which kernels/core/words.weft defines. */
weft_type_text weft_element_type(const weft_region *region, const weft_region *other);
extern const char *const weft_number_names[];

/* The pinned memory that holds all of these bytes, or NULL. */
weft_object *weft_find_pinned(weft_device *device, const void *host, size_t bytes);

/* ---- options.c, include.c, source.c, cache.c, signature.c and module.c ---- */

extern const weft_file weft_dialect_files[], weft_library_files[], weft_core_files[];

typedef struct {
  char *words;                     /* owns the text that the lists point into */
  const char **defines, **folders; /* each ends with NULL */
  bool fast_math;
} weft_options;
weft_status weft_options_parse(const char *text, weft_options *options);
void weft_options_free(weft_options *options);

/* A table's entry, or NULL with the error set. */
const weft_file *weft_find_file(const weft_file *files, const char *name);

/* Writes a file with all that it includes. `files` and `folders` may be NULL. */
weft_status weft_expand(FILE *out, const weft_file *entry, const weft_file *files, const char *const *folders);

typedef struct weft_prelude {
  weft_hash hash;
  char text[];
} weft_prelude;
weft_prelude *weft_prelude_create(const weft_target *target);

/* Sets `source` to the prelude, the options' defines and the expanded file. The caller frees its `text`. */
weft_status weft_source_create(const weft_target *target, const weft_prelude *prelude, const weft_file *file,
                               const weft_file *files, const char *option_text, weft_source *source);

/* Neither can fail: a cache that is of no use only misses. An empty `compiler` matches any. */
bool weft_cache_read(weft_hash key, const char *compiler, weft_binary *binary);
void weft_cache_write(weft_hash key, const char *compiler, weft_binary *binary);
void weft_binary_free(weft_binary *binary);

/* A binary's kernels in the order of their lines. */
weft_status weft_read_signatures(const weft_binary *binary, weft_kernel **kernels, size_t *count);
void weft_free_signatures(weft_kernel *kernels, size_t count);

/* A kernel of kernels/core/, compiled at its first use and kept with the device. */
weft_kernel *weft_builtin_kernel(weft_device *device, const char *file, const char *options, const char *name);
void weft_free_builtins(weft_device *device);

/* ---- argument.c ---- */

enum { WEFT_ARG_INT = 1, WEFT_ARG_UINT, WEFT_ARG_REAL, WEFT_ARG_SPAN, WEFT_ARG_STRUCT, WEFT_ARG_LIVE };

/* Writes an argument that is no span as a value of `type`. */
weft_status weft_convert(const weft_arg *arg, weft_type type, void *value);

/* Puts the kernel's and the parameter's names before the thread's error. */
weft_status weft_blame(const weft_kernel *kernel, size_t parameter);

/* ---- stream.c and graph.c ---- */

/* Every call on a stream is weft_leave(stream, work) after a weft_enter that succeeded. Between them the stream is
 * locked; weft_leave makes a failure the stream's. weft_enter fails if the stream holds one. They nest. */
weft_status weft_enter(weft_stream *stream);
weft_status weft_leave(weft_stream *stream, weft_status status);
weft_status weft_refuse_recording(const weft_stream *stream, const char *call);

/* Queues or records a command. `uses` are the objects that it names. */
weft_status weft_submit(weft_stream *stream, const weft_command *command, weft_object *const *uses, size_t count);

/* Device memory that only this stream's work, or the graph being recorded, uses. */
weft_buffer *weft_scratch(weft_stream *stream, size_t bytes);

weft_status weft_graph_add(weft_graph *graph, const weft_command *command, weft_object *const *uses, size_t count);

/* Makes a parameter of the graph's last command follow a weft_live argument. */
weft_status weft_graph_follow(weft_graph *graph, size_t parameter, const weft_arg *arg);

/* ---- profile.c and trace.c ---- */

typedef struct weft_profile weft_profile;
weft_status weft_profile_open(weft_device *device);
void weft_profile_close(weft_device *device);

/* Submits one command, or those of a graph one by one, and times them. */
weft_status weft_profile_submit(weft_stream *stream, const weft_command *commands, size_t count, bool is_graph);
void weft_profile_module(weft_profile *profile, const char *name, bool compiled, size_t kernels, int64_t start);

typedef struct {
  const char *category, *name, *unit;
  size_t size;             /* in that unit */
  int track;               /* 0 for modules, then one for each stream */
  int64_t start, duration; /* nanoseconds */
} weft_timed;

/* Without an open trace the last three do nothing. A track of -1 names the device. */
weft_status weft_trace_open(const char *pattern);
void weft_trace_name(int device, int track, const char *name);
void weft_trace_spans(int device, const weft_timed *spans, size_t count);
void weft_trace_close(void);

#endif
