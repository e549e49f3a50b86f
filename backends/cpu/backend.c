/* The CPU backend's table, its memory, and its streams and marks, which are tickets in the pool's queue. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "cpu.h"

enum { MAPPED_BYTES = 128 << 10, PAGE = 4096, LINE = 64 };

static cpu_pool *pool_of(const weft_device *device) { return device->target.state; }

static weft_status count(const weft_backend *backend, int *devices) {
  (void)backend;
  *devices = 1;
  return WEFT_OK;
}

static weft_status open_device(weft_device *device, int index) {
  (void)index;
  device->native = NULL;
  WEFT_TRY(weft_cpu_aim(&device->target));
  return (device->target.state = weft_pool_create(device->target.traits.units)) ? WEFT_OK : weft_error_status();
}

static void close_device(weft_device *device) { weft_pool_destroy(pool_of(device)); }

/* Large buffers are fresh pages, which get their place from the thread that touches them first. Each starts at another
 * offset in its page, so that element i of several arrays does not fall into one set of the cache. */
static weft_status allocate(weft_device *device, size_t bytes, void **memory) {
  (void)device;
  if (bytes < MAPPED_BYTES) {
    if (posix_memalign(memory, 4 * LINE, bytes) != 0) return weft_out_of_memory();
    memset(*memory, 0, bytes);
    return WEFT_OK;
  }
  static atomic_uint colour;
  char *pages = mmap(NULL, bytes + PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return weft_fail(WEFT_NO_MEMORY, "%s", strerror(errno));
  madvise(pages, bytes + PAGE, MADV_HUGEPAGE);
  *memory = pages + colour++ * 5 * 4 * LINE % PAGE;
  return WEFT_OK;
}

static void release(weft_device *device, void *memory, size_t bytes) {
  (void)device;
  if (bytes < MAPPED_BYTES)
    free(memory);
  else
    munmap((char *)memory - (uintptr_t)memory % PAGE, bytes + PAGE);
}

static weft_status pin(weft_device *device, size_t bytes, void **host, void **handle) {
  (void)handle;
  return allocate(device, bytes, host);
}

static void unpin(weft_device *device, void *host, void *handle, size_t bytes) {
  (void)handle;
  release(device, host, bytes);
}

static weft_status stream_create(weft_stream *stream) {
  stream->native = NULL;
  return (stream->state = weft_allocate(1, sizeof(atomic_ulong))) ? WEFT_OK : WEFT_NO_MEMORY;
}

static void stream_destroy(weft_stream *stream) { free(stream->state); }

static weft_status submit(weft_stream *stream, const weft_command *commands, size_t command_count) {
  return weft_pool_submit(pool_of(stream->object.device), commands, command_count, stream->faults, stream->state);
}

static weft_status stream_wait(weft_stream *stream) {
  weft_pool_wait(pool_of(stream->object.device), *(atomic_ulong *)stream->state);
  return WEFT_OK;
}

typedef struct {
  atomic_ulong ticket;
  _Atomic int64_t time;
} cpu_mark;

static weft_status mark_record(weft_stream *stream, void **native) {
  cpu_mark *mark = *native ? *native : (*native = weft_allocate(1, sizeof *mark));
  if (mark) weft_pool_stamp(pool_of(stream->object.device), &mark->time, &mark->ticket);
  return mark ? WEFT_OK : WEFT_NO_MEMORY;
}

/* All streams share one queue, in which the mark is ahead already. */
static weft_status mark_follow(weft_stream *stream, void *mark) {
  atomic_ulong *ticket = stream->state;
  *ticket = WEFT_MAX_OF(*ticket, ((cpu_mark *)mark)->ticket);
  return WEFT_OK;
}

static weft_status mark_wait(weft_device *device, void *mark) {
  weft_pool_wait(pool_of(device), ((cpu_mark *)mark)->ticket);
  return WEFT_OK;
}

static weft_status mark_query(weft_device *device, void *mark, bool *done) {
  *done = weft_pool_done(pool_of(device), ((cpu_mark *)mark)->ticket);
  return WEFT_OK;
}

static weft_status mark_elapsed(weft_device *device, void *start, void *end, double *seconds) {
  (void)device;
  *seconds = 1e-9 * (double)(((cpu_mark *)end)->time - ((cpu_mark *)start)->time);
  return WEFT_OK;
}

static void mark_destroy(weft_device *device, void *mark) {
  mark_wait(device, mark);
  free(mark);
}

const weft_backend weft_cpu_backend = {
    .name = "cpu",
    .dialect = "backends/cpu/dialect.h",
    .reserved = "",
    .epilogue = "",
    .count = count,
    .describe = weft_cpu_describe,
    .open = open_device,
    .close = close_device,
    .free_memory = weft_cpu_free_memory,
    .allocate = allocate,
    .release = release,
    .pin = pin,
    .unpin = unpin,
    .compile = weft_cpu_compile,
    .load = weft_cpu_load,
    .unload = weft_cpu_unload,
    .aim = weft_cpu_aim,
    .report = weft_cpu_report,
    .stream_create = stream_create,
    .stream_destroy = stream_destroy,
    .submit = submit,
    .stream_wait = stream_wait,
    .mark_record = mark_record,
    .mark_follow = mark_follow,
    .mark_wait = mark_wait,
    .mark_query = mark_query,
    .mark_elapsed = mark_elapsed,
    .mark_destroy = mark_destroy,
};
