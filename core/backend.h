/* All that a backend implements, and the objects that it is handed. The core has checked every argument before. */
#ifndef WEFT_BACKEND_H
#define WEFT_BACKEND_H

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <time.h>
#include <weft.h>

#include "../include/dialect/abi.h"

#define WEFT_MAX_PARAMETERS 64
#define WEFT_MAX_BLOCK_BYTES 3968 /* a launch's arguments; with Weft's own they fit a GPU's 4 KiB */
#define WEFT_LENGTH(array) (sizeof(array) / sizeof *(array))
#define WEFT_MIN_OF(a, b) ((a) < (b) ? (a) : (b))
#define WEFT_MAX_OF(a, b) ((a) > (b) ? (a) : (b))
#define WEFT_TRY(call)                  \
  do {                                  \
    const weft_status tried = (call);   \
    if (tried != WEFT_OK) return tried; \
  } while (0)

typedef struct weft_backend weft_backend;

/* What a compiler needs to know of a device, which need not be present. */
typedef struct {
  const weft_backend *backend;
  weft_traits traits;
  size_t argument_bytes;
  char architecture[256]; /* as the compiler names it */
  char defines[128];      /* lines for the backend's half of the dialect */
  char machine[1024];     /* whatever else a binary depends on: the processor, the driver */
  char compiler[512];     /* changes when the compiler does; "" if there is none, and traits.info.problem says why */
  char program[512];      /* the compiler's path, if it is a program */
  void *state;            /* the backend's, for an open device */
} weft_target;

/* One text with no #include left in it. */
typedef struct {
  const char *name, *prelude, *text; /* the dialect, then the user's part */
  bool fast_math;
  bool for_report; /* the compiler's log should hold what `report` reads */
} weft_source;

/* The vendor's code, followed by any notes that the backend adds. The signature records are in one or the other. */
typedef struct {
  char *bytes;
  size_t size, code_size;
  char *log;  /* or NULL */
  char *path; /* of a file that starts with these bytes, or NULL */
} weft_binary;

/* The start of all that is made from a device. Closing the device frees them kind by kind, in this order. */
typedef enum {
  WEFT_GRAPH,
  WEFT_EVENT,
  WEFT_MARK,
  WEFT_STREAM,
  WEFT_MODULE,
  WEFT_BUFFER,
  WEFT_PINNED,
  WEFT_KINDS
} weft_kind;
typedef struct weft_object {
  weft_device *device;
  weft_kind kind;
  atomic_int references;
  void (*destroy)(struct weft_object *);
  struct weft_object *previous, *next;
} weft_object;

typedef struct {
  weft_status status;
  char *text;
} weft_failure;

struct weft_device {
  weft_target target;
  void *native;
  unsigned generation; /* of the process: a fork starts a new one */
  atomic_size_t allocated;
  pthread_mutex_t lock;         /* guards the lists, but for the streams' */
  pthread_mutex_t streams_lock; /* is held while waiting for all streams */
  pthread_mutex_t builtins_lock;
  weft_object *objects[WEFT_KINDS];
  struct weft_builtin *builtins;
  struct weft_prelude *prelude;
  struct weft_profile *profile; /* NULL unless the environment asks for one */
};

struct weft_module {
  weft_object object;
  char *name;
  void *state;
  bool asserts;
  size_t count;
  weft_kernel *kernels;
};

struct weft_kernel {
  weft_signature signature;
  weft_module *module;
  const char *symbol;
  unsigned line;
  size_t block_bytes;
  uint16_t slots[WEFT_MAX_PARAMETERS]; /* where each argument is in a launch's block */
  void *state;
};

struct weft_stream {
  weft_object object;
  void *native, *state;
  bool wrapped;
  pthread_mutex_t lock; /* recursive */
  weft_failure failure;
  void *faults;   /* device memory for a weft_fault */
  bool may_fault; /* a kernel with an ASSERT ran since that was read */
  weft_buffer *scratch;
  weft_graph *recording;
  int track;      /* its number in a profile */
  void *marks[2]; /* the starts of the command and of the graph that a profile is timing */
};

/* A place in memory. A backend with pointers, and the host, have the address in `base` and an offset of 0. */
typedef struct {
  void *base;
  size_t offset;
} weft_address;

typedef enum { WEFT_DO_LAUNCH, WEFT_DO_COPY, WEFT_DO_WRITE, WEFT_DO_READ, WEFT_DO_SET } weft_action;

/* A piece of work that is never empty. */
typedef struct {
  weft_action action;
  bool changed;       /* in a graph: the block differs from that of the last replay */
  bool is_awaited;    /* the host waits for it at once */
  unsigned char byte; /* to set */
  union {
    struct {
      weft_kernel *kernel;
      weft_extent range;
      char *block; /* a slot for each argument: a weft_address or a value */
    };
    struct {
      weft_address to, from;
      size_t bytes;
    };
  };
} weft_command;

/* An operation that fails calls weft_fail and frees what it made. Any thread may call any of them, but those that queue
 * work are called for one stream at a time. */
struct weft_backend {
  const char *name;
  const char *dialect;  /* its half, by its path from the top folder */
  const char *reserved; /* words that its compiler takes and C does not; they are renamed in the user's text */
  const char *epilogue; /* follows the user's text */
  const void *vendor;   /* tells apart the backends that share their operations */

  /* Devices. `open` fills in the target and `native`; with an index of -1 it adopts the `native` that is there. */
  weft_status (*count)(const weft_backend *, int *count);
  weft_status (*describe)(const weft_backend *, int index, weft_device_info *); /* name, is_gpu and problem */
  weft_status (*open)(weft_device *, int index);
  void (*close)(weft_device *);
  weft_status (*free_memory)(weft_device *, size_t *bytes); /* optional */

  /* Memory. `allocate` clears it. `extent` is optional: how much lies at and after memory that is not Weft's. */
  weft_status (*allocate)(weft_device *, size_t bytes, void **memory);
  void (*release)(weft_device *, void *memory, size_t bytes);
  weft_status (*extent)(weft_device *, void *memory, size_t *bytes);
  weft_status (*pin)(weft_device *, size_t bytes, void **host, void **handle);
  void (*unpin)(weft_device *, void *host, void *handle, size_t bytes);

  /* Modules. `load` sets the state of the module and of each kernel; `unload` also follows a `load` that failed. */
  weft_status (*compile)(const weft_target *, const weft_source *, weft_binary *);
  weft_status (*load)(weft_module *, const weft_binary *);
  void (*unload)(weft_module *);

  /* Optional, for weft_compile: fill in a target from its architecture alone; fill in a report's figures. */
  weft_status (*aim)(weft_target *);
  weft_status (*report)(const weft_target *, const weft_source *, const weft_binary *, const weft_kernel *kernels,
                        weft_report *);

  /* Streams. `submit` keeps nothing of the commands but the memory and kernels that they name. */
  weft_status (*stream_create)(weft_stream *); /* adopts `native` if `wrapped` */
  void (*stream_destroy)(weft_stream *);
  weft_status (*submit)(weft_stream *, const weft_command *commands, size_t count);
  weft_status (*stream_wait)(weft_stream *);

  /* Events. A mark is NULL until it is first recorded. */
  weft_status (*mark_record)(weft_stream *, void **mark);
  weft_status (*mark_follow)(weft_stream *, void *mark);
  weft_status (*mark_wait)(weft_device *, void *mark);
  weft_status (*mark_query)(weft_device *, void *mark, bool *done);
  weft_status (*mark_elapsed)(weft_device *, void *start, void *end, double *seconds);
  void (*mark_destroy)(weft_device *, void *mark);

  /* For the trait native_graphs; without it a replay is one `submit`. `replay` builds `*graph` if that is NULL. */
  weft_status (*replay)(weft_stream *, void **graph, const weft_command *commands, size_t count);
  void (*graph_destroy)(weft_device *, void *graph);
};

extern const weft_backend weft_cpu_backend, weft_cuda_backend, weft_hip_backend, weft_opencl_backend;

/* ---- What the core offers to backends ---- */

/* Sets the calling thread's error, and returns `status`. The arguments may include weft_error(). */
weft_status weft_fail(weft_status status, const char *format, ...) __attribute__((format(printf, 2, 3)));
weft_status weft_out_of_memory(void);
weft_status weft_fail_compile(const weft_source *source, const weft_target *target, char *log);

/* Waits for the work of all the device's streams. They keep their failures. */
void weft_drain(weft_device *device);

/* Zeroed memory and a formatted string, for free(); or NULL with the error set. */
void *weft_allocate(size_t count, size_t size);
char *weft_format(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A stream that writes to memory. Unlike open_memstream it tells when that ran short. */
typedef struct {
  FILE *out;
  char *bytes;
  size_t size, room;
} weft_text;
weft_status weft_text_open(weft_text *text);

/* The bytes and a zero after them, for free(); or NULL with the error set, which a failed `status` has done. */
char *weft_text_close(weft_text *text, weft_status status);

/* A file's bytes and a zero after them, for free(); or NULL with errno set. It closes the descriptor. */
char *weft_read_file(int descriptor, size_t limit, size_t *size);

typedef struct {
  uint64_t words[2];
} weft_hash;
weft_hash weft_hash_bytes(weft_hash before, const void *bytes, size_t size);

/* Opens the first library of a NULL-ended list that loads, and fills `table` with a function pointer for each name. A
 * NULL name leaves its pointer NULL. The library is never closed. On failure it returns NULL and writes `problem`. */
void *weft_library_open(const char *const *files, const char *const *names, size_t count, void *table, char *problem,
                        size_t problem_size);

/* Walks over a source's lines, following its #line marks. Start with `next` and an empty `file`. */
typedef struct {
  const char *next, *text, *file;
  int length, file_length, line;
} weft_lines;
bool weft_next_line(weft_lines *at);

/* Cuts a launch into pieces that any GPU can take. Start with the command, the most threads in a flat kernel's block,
 * and zeros; each call of weft_next_piece that returns true has set the rest. */
typedef struct {
  const weft_command *command;
  unsigned flat_limit;
  weft_piece piece;
  unsigned blocks[3], threads[3];
  long unit[3], step[3];
} weft_pieces;
bool weft_next_piece(weft_pieces *pieces);

/* Nanoseconds on the host's monotonic clock. */
static inline int64_t weft_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

static inline long weft_divide_up(long a, long b) { return a / b + (a % b != 0); }

#endif
