/* Weft's host API: run one kernel text on CUDA, HIP, OpenCL or the CPU's threads.
 *
 * Errors: a call that fails returns NULL or a status, and leaves a sentence in weft_error(). A call that is given such
 * a NULL fails too and keeps the sentence. A stream keeps its first failure, and skips all that follows, until
 * weft_read or weft_stream_wait reports it. So one check at the end loses nothing.
 *
 * Ownership: all that is made from a device is freed with it, or earlier by its own destroy call. Destroying something
 * that queued work or a graph still uses is safe. Destroying NULL does nothing.
 *
 * Threads: any thread may make any call, except on a handle that another thread is destroying.
 */
#ifndef WEFT_H
#define WEFT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define WEFT_API __attribute__((visibility("default")))

typedef struct weft_device weft_device;
typedef struct weft_stream weft_stream;
typedef struct weft_buffer weft_buffer;
typedef struct weft_module weft_module;
typedef struct weft_kernel weft_kernel;
typedef struct weft_event weft_event;
typedef struct weft_graph weft_graph;

/* ---- Errors ---- */

typedef enum {
  WEFT_OK,
  WEFT_INVALID,        /* the call's arguments are wrong */
  WEFT_NO_MEMORY,      /* on the host or on the device */
  WEFT_UNAVAILABLE,    /* no such device, driver, compiler or file */
  WEFT_COMPILE_FAILED, /* the sentence holds the compiler's messages */
  WEFT_ASSERT_FAILED,  /* a kernel's ASSERT; the device can be used further */
  WEFT_DRIVER_FAILED,  /* the vendor's library refused a call */
  WEFT_DEVICE_LOST     /* a kernel faulted on a GPU, which this process cannot use again */
} weft_status;

/* The calling thread's latest failure, or "" and WEFT_OK if it has had none. Calls that succeed leave both alone. The
 * text is valid until the thread's next failure. */
WEFT_API const char *weft_error(void);
WEFT_API weft_status weft_error_status(void);

/* The library's version, as "1.2.3". */
WEFT_API const char *weft_version(void);

/* ---- Devices ---- */

typedef struct {
  char spec[32];    /* what weft_device_open takes: "cpu", "cuda:0"; only the backend's name if it has no device */
  char backend[16]; /* "cpu", "cuda", "hip" or "opencl" */
  char name[256];
  char problem[512]; /* why it is unavailable, or that it has no compiler and runs cached modules only; else "" */
  bool available;
  bool is_gpu;
} weft_device_info;

/* Describes up to `capacity` devices, with one unavailable entry for each backend that has none. The CPU is first.
 * Returns how many entries there are. */
WEFT_API size_t weft_devices(weft_device_info *list, size_t capacity);

/* What a host program needs to know to shape its kernels for a device. */
typedef struct {
  weft_device_info info;
  size_t memory_bytes;
  size_t cache_bytes;   /* the last level; 0 if unknown */
  size_t shared_bytes;  /* the most SHARED memory that a kernel can declare */
  int max_group_size;   /* items */
  int units;            /* multiprocessors of a GPU; threads on the CPU */
  int lanes;            /* 32-bit values that one instruction works on: a GPU's wave, or the CPU's vector */
  bool has_f64;         /* without it, a module that names `double` does not load */
  bool has_atomics64;   /* likewise for atomics on 64-bit types */
  bool groups_can_wait; /* a group may poll for the result of one with a lower group_ticket */
  bool native_graphs;   /* the driver replays a graph; otherwise Weft does, command by command */
  bool host_memory;     /* buffers are ordinary memory: weft_buffer_native gives a pointer that the host can use */
  bool has_pointers;    /* weft_buffer_native gives an address, the host's or the device's, and not a handle */
} weft_traits;

/* Opens "cpu", "cuda", "hip:1", "opencl:0" and so on. NULL or "" means $WEFT_DEVICE if that is set, else the first GPU
 * that can compile, else the CPU. A device that is not there is an error. A forked child cannot use its parent's
 * handles; it can open the CPU anew. */
WEFT_API weft_device *weft_device_open(const char *spec);

/* Waits for the device's work, then frees the device and everything made from it. */
WEFT_API void weft_device_close(weft_device *device);

/* Valid while the device is open. */
WEFT_API const weft_traits *weft_device_traits(const weft_device *device);

/* OpenCL does not tell what is free: there it is the total less this device's buffers. Either pointer may be NULL. */
WEFT_API weft_status weft_device_memory(weft_device *device, size_t *free_bytes, size_t *total_bytes);

/* ---- Buffers ---- */

typedef uint32_t weft_type;
enum { WEFT_I8 = 1, WEFT_U8, WEFT_I16, WEFT_U16, WEFT_I32, WEFT_U32, WEFT_I64, WEFT_U64, WEFT_F32, WEFT_F64 };

/* The element type for structs or VECTORs of `size` bytes; 0, which no call accepts, unless that is 1 to 2^30. */
WEFT_API weft_type weft_struct_type(size_t size);

/* Bytes in one element, or 0 if `type` is none. */
WEFT_API size_t weft_type_size(weft_type type);

/* "f32", "u8" and so on, or "struct". */
WEFT_API const char *weft_type_name(weft_type type);

/* `count` elements, all bytes zero. A count of 0 is legal. */
WEFT_API weft_buffer *weft_buffer_create(weft_device *device, weft_type type, size_t count);

/* Waits for the work queued on the device. A graph that uses the buffer keeps its memory alive. */
WEFT_API void weft_buffer_destroy(weft_buffer *buffer);

/* Each gives 0 for NULL. */
WEFT_API size_t weft_buffer_count(const weft_buffer *buffer);
WEFT_API weft_type weft_buffer_type(const weft_buffer *buffer);

/* Part of a buffer. It is a plain value that owns nothing, and is checked where it is used. In C and C++ a buffer can
 * stand wherever a span is asked for; other languages call weft_whole. */
typedef struct {
  weft_buffer *buffer;
  size_t offset, count; /* in the buffer's elements */
  weft_type as;         /* 0, or the type that weft_cast gave */
} weft_span;

WEFT_API weft_span weft_whole(weft_buffer *buffer);
WEFT_API weft_span weft_slice(weft_buffer *buffer, size_t offset, size_t count);

/* The same bytes as elements of another type. They must be a whole number of those, and aligned for them. */
WEFT_API weft_span weft_cast(weft_span span, weft_type type);

/* Pinned host memory: copies to and from it are fastest, overlap with kernels, and can be recorded in a graph. It is
 * not cleared. Freeing waits for the work queued on the device. */
WEFT_API void *weft_host_alloc(weft_device *device, size_t bytes);
WEFT_API void weft_host_free(weft_device *device, void *memory);

/* ---- Modules and kernels ---- */

/* Compiles a file of kernels, or takes it from the disk cache. `options` is NULL or words separated by spaces:
 * -DNAME, -DNAME=VALUE, -IFOLDER and --fast-math. Single or double quotes keep spaces in a word; no shell is involved.
 */
WEFT_API weft_module *weft_module_load(weft_device *device, const char *path, const char *options);

/* The same from a string. `name` is what messages call it. */
WEFT_API weft_module *weft_module_from_string(weft_device *device, const char *name, const char *text,
                                              const char *options);

/* A file that a program carries; weft-embed writes tables of these. A table ends with a NULL name. */
typedef struct {
  const char *name;
  const char *text; /* or NULL, to read `path` in its place: so a program's kernels can include a user's file */
  const char *path;
} weft_file;

/* The same from the entry `name` of a table, whose entries can include each other. */
WEFT_API weft_module *weft_module_from_files(weft_device *device, const weft_file *files, const char *name,
                                             const char *options);

/* Waits for the work queued on the device. The module's kernels go with it, unless a graph uses them. */
WEFT_API void weft_module_destroy(weft_module *module);

/* The module owns the kernel. If there is none of that name, the error lists those that there are. */
WEFT_API weft_kernel *weft_module_kernel(weft_module *module, const char *name);

/* A module's kernels in the order of their lines; NULL past the last, which is no error. */
WEFT_API weft_kernel *weft_module_kernel_at(weft_module *module, size_t index);

typedef enum { WEFT_VALUE, WEFT_IN, WEFT_OUT, WEFT_INOUT } weft_access;

typedef struct {
  const char *name;
  weft_access access;
  weft_type type;
  size_t alignment; /* bytes */
} weft_parameter;

typedef struct {
  const char *name;
  int group[3]; /* zeros for a flat kernel */
  size_t shared_bytes;
  size_t count; /* of the parameters that a launch passes: GROUP and SHARED are not among them */
  const weft_parameter *parameters;
} weft_signature;

/* Valid while the kernel is. */
WEFT_API const weft_signature *weft_kernel_signature(const weft_kernel *kernel);

/* ---- Tuning ----
 * A sweep is words such as "TILE=8,16,32 ROWS=1,4", and stands for all combinations of those defines, up to 4,096. */

#define WEFT_SWEEP_BYTES 512

/* Returns the number of combinations, or 0 for a wrong sweep. Unless `size` is 0, it writes one of them as options. */
WEFT_API size_t weft_sweep(const char *sweep, size_t index, char *options, size_t size);

typedef struct {
  const char *name;       /* a path, or an entry of `files` */
  const weft_file *files; /* or NULL */
  const char *options, *sweep;
  const char *label; /* NULL, or whatever else the winner depends on, such as the problem's size */
  void (*run)(weft_stream *stream, weft_module *module, void *context); /* queues the work; it is called many times */
  bool (*check)(weft_stream *stream, void *context); /* NULL, or whether a combination's first run was right */
  void *context;
} weft_tuning;

/* Waits for the stream, then loads the module with the fastest combination that compiles, runs and is right. The cache
 * remembers that for this device, and later calls run nothing. `winner` is NULL, or gets its options. */
WEFT_API weft_module *weft_module_tune(weft_stream *stream, const weft_tuning *job, char winner[WEFT_SWEEP_BYTES]);

/* ---- Compiling without a device ---- */

typedef struct {
  weft_signature signature;
  int registers, spill_bytes, stack_bytes; /* for each item on a GPU, for a group on the CPU; -1 if unknown */
  int occupancy;                           /* the percentage of a GPU's waves that can be resident; -1 if unknown */
  int promotion_line; /* for the CPU and GCC: a line where it or a helper converts to double, or 0 */
  const char *promotion_file;
} weft_kernel_report;

typedef struct {
  const char *file;
  int line;
  bool simd;
  const char *reason; /* the compiler's, for a phase that is not SIMD; or NULL */
} weft_phase_report;

typedef struct {
  size_t kernel_count, phase_count; /* phases are reported for the CPU only */
  weft_kernel_report *kernels;
  weft_phase_report *phases;
  const char *source; /* the whole text that was compiled, with the dialect */
  const void *code;   /* an ELF file */
  size_t code_bytes;
  const char *disassembler; /* a program and its options, separated by spaces, that can print that file */
} weft_report;

/* Compiles a file for "cpu", an NVIDIA target ("sm_90") or an AMD one ("gfx942"). It needs that target's compiler, but
 * no GPU and no driver, and does not use the cache. The caller frees the report. */
WEFT_API weft_report *weft_compile(const char *target, const char *path, const char *options);
WEFT_API void weft_report_destroy(weft_report *report);

/* ---- Streams ---- */

/* Work in one stream runs in order. Work in different streams has no order but what events give it. */
WEFT_API weft_stream *weft_stream_create(weft_device *device);

/* Waits for the stream's work first. A failure that it still holds is dropped. */
WEFT_API void weft_stream_destroy(weft_stream *stream);

/* Waits for the stream's work. Returns the stream's first failure since the last wait, and clears it. */
WEFT_API weft_status weft_stream_wait(weft_stream *stream);

WEFT_API weft_device *weft_stream_device(const weft_stream *stream);

/* Copy `bytes`, a whole number of elements, to or from the start of a span, after the stream's earlier work. On return
 * the host memory is the caller's again. weft_read is also a weft_stream_wait. */
WEFT_API weft_status weft_write(weft_stream *stream, weft_span to, const void *host, size_t bytes);
WEFT_API weft_status weft_read(weft_stream *stream, weft_span from, void *host, size_t bytes);

/* The same without waiting: leave the host memory alone until the stream, or a later event in it, was waited for. */
WEFT_API weft_status weft_write_async(weft_stream *stream, weft_span to, const void *host, size_t bytes);
WEFT_API weft_status weft_read_async(weft_stream *stream, weft_span from, void *host, size_t bytes);

/* Queues a copy between spans of one type and length that do not overlap. One of them may be on another device: then
 * the call waits for the stream, for all work queued on the other device, and for the copy. */
WEFT_API weft_status weft_copy(weft_stream *stream, weft_span to, weft_span from);

/* ---- Launches ---- */

/* A launch's size in items; the first axis runs fastest. Write weft_range(n), weft_range(x, y) or weft_range(x, y, z).
 */
typedef struct {
  int64_t size[3];
} weft_extent;
WEFT_API weft_extent weft_range3(int64_t x, int64_t y, int64_t z);

/* One argument. weft_launch makes these from its own; other languages call the functions below. */
typedef struct {
  uint32_t kind;
  weft_type type;
  const void *pointer;
  uint64_t first, second;
} weft_arg;

WEFT_API weft_arg weft_arg_int(int64_t value);
WEFT_API weft_arg weft_arg_uint(uint64_t value);
WEFT_API weft_arg weft_arg_real(double value);
WEFT_API weft_arg weft_arg_buffer(weft_buffer *buffer);
WEFT_API weft_arg weft_arg_span(weft_span span);
WEFT_API weft_arg weft_arg_struct(const void *value, size_t size);     /* weft_struct(&p): copied by the launch */
WEFT_API weft_arg weft_arg_live(const void *variable, weft_type type); /* weft_live(&dt): see weft_replay */

/* Queues a kernel; in C and C++ write weft_launch(stream, kernel, range, arguments...). The arguments are checked
 * against the kernel's signature: their count, kind, type and device, and that no OUT or INOUT span overlaps another.
 * A number is converted to its parameter's type; one that is out of that type's range, or has a fraction where an
 * integer is wanted, is an error. An empty range is checked and does nothing. */
WEFT_API weft_status weft_launch_args(weft_stream *stream, weft_kernel *kernel, weft_extent range, size_t count,
                                      const weft_arg *args);

/* Queues setting each element of a span to a number or a weft_struct, converted as for a launch. */
WEFT_API weft_status weft_fill(weft_stream *stream, weft_span span, weft_arg value);

/* ---- Events ---- */

WEFT_API weft_event *weft_event_create(weft_device *device);
WEFT_API void weft_event_destroy(weft_event *event);

/* Marks the present end of a stream of the event's device. Recording again moves the mark, and does not affect waits
 * that were queued before. An event that was never recorded counts as done. If the stream holds a failure, the event
 * passes that on to whatever waits for it. */
WEFT_API weft_status weft_event_record(weft_event *event, weft_stream *stream);

/* Makes the stream's later work wait for the mark. If the event is another device's, the call itself waits. */
WEFT_API weft_status weft_stream_wait_event(weft_stream *stream, weft_event *event);

WEFT_API weft_status weft_event_wait(weft_event *event);
WEFT_API weft_status weft_event_query(weft_event *event, bool *done);

/* Waits for two recorded events of one device, and gives the time from one to the other by the device's clock. */
WEFT_API weft_status weft_event_elapsed(weft_event *start, weft_event *end, double *seconds);

/* ---- Graphs ---- */

/* Between these two calls a stream runs nothing, and records its launches, fills, algorithms, replays, copies within
 * the device, and asynchronous copies of pinned memory. Any other call on the stream is an error. If any call failed,
 * weft_record_end returns NULL with that failure, and clears it. Either way the stream then runs its work again. */
WEFT_API weft_status weft_record_begin(weft_stream *stream);
WEFT_API weft_graph *weft_record_end(weft_stream *stream);

/* Queues a graph's work in any stream of its device. An argument that was recorded as weft_live(&variable) takes the
 * value that the variable has now, so the variable must outlive the replays. */
WEFT_API weft_status weft_replay(weft_stream *stream, weft_graph *graph);

/* Waits for the work queued on the device. */
WEFT_API void weft_graph_destroy(weft_graph *graph);

/* ---- Interop ----
 *
 *              CPU       CUDA            HIP              OpenCL
 *   device     NULL      CUcontext       NULL             cl_context
 *   stream     NULL      cudaStream_t    hipStream_t      cl_command_queue, in order
 *   buffer     pointer   device pointer  device pointer   cl_mem
 *
 * What is wrapped stays its owner's, and must outlive the wrapper and the graphs that use it. On CUDA, weft_device_open
 * uses the primary context, as the CUDA runtime does, so only a program with its own context needs weft_device_wrap. */

WEFT_API weft_device *weft_device_wrap(const char *backend, void *context);
WEFT_API weft_stream *weft_stream_wrap(weft_device *device, void *stream);
WEFT_API weft_buffer *weft_buffer_wrap(weft_device *device, weft_type type, size_t count, void *memory);

WEFT_API void *weft_device_native(const weft_device *device);
WEFT_API void *weft_stream_native(const weft_stream *stream);
WEFT_API void *weft_buffer_native(const weft_buffer *buffer);

#ifdef __cplusplus
}
#endif

#include <weft/algorithms.h>
#include <weft/generic.h>

#endif
