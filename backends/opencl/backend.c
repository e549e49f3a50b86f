/* The OpenCL backend's table, and its memory, queues and events. */
#include <string.h>

#include "opencl.h"

#define NO_EVENTS 0, NULL, NULL

static opencl_device *state_of(const weft_device *device) { return device->target.state; }

/* Drivers set wide patterns faster, and some take no more than 2^31 bytes at a time. */
static int set_bytes(void *queue, void *buffer, unsigned char byte, size_t offset, size_t bytes) {
  unsigned char pattern[16];
  memset(pattern, byte, sizeof pattern);
  int result = 0;
  for (size_t step; !result && bytes; offset += step, bytes -= step) {
    const bool wide = offset % sizeof pattern == 0 && bytes >= sizeof pattern;
    step = wide ? WEFT_MIN_OF(bytes - bytes % sizeof pattern, 1U << 30)
                : WEFT_MIN_OF(bytes, sizeof pattern - offset % sizeof pattern);
    result = weft_cl.EnqueueFillBuffer(queue, buffer, pattern, wide ? sizeof pattern : 1, offset, step, NO_EVENTS);
  }
  return result;
}

/* After a command stores to a part of a buffer, as each step of a fill does, Oclgrind takes the rest for unwritten.
 * Mapping the whole for writing changes no byte, and tells it that all of them have a value. */
static int mark_written(const opencl_device *self, void *queue, void *buffer) {
  if (!self->is_oclgrind) return 0;
  size_t bytes;
  int result = weft_cl.GetMemObjectInfo(buffer, OCL_MEM_SIZE, sizeof bytes, &bytes, NULL);
  void *host =
      result ? NULL : weft_cl.EnqueueMapBuffer(queue, buffer, false, OCL_MAP_WRITE, 0, bytes, NO_EVENTS, &result);
  return result ? result : weft_cl.EnqueueUnmapMemObject(queue, buffer, host, NO_EVENTS);
}

static weft_status allocate(weft_device *device, size_t bytes, void **memory) {
  opencl_device *self = state_of(device);
  int result;
  *memory = weft_cl.CreateBuffer(self->context, OCL_MEM_READ_WRITE, bytes, NULL, &result);
  self->era++;
  if (!result) result = set_bytes(self->queue, *memory, 0, 0, bytes);
  if (!result) result = mark_written(self, self->queue, *memory);
  if (!result) result = weft_cl.Finish(self->queue);
  if (result && *memory) weft_cl.ReleaseMemObject(*memory);
  return weft_cl_check(result, "allocating");
}

static void release(weft_device *device, void *memory, size_t bytes) {
  (void)device, (void)bytes;
  weft_cl.ReleaseMemObject(memory);
}

static weft_status extent(weft_device *device, void *memory, size_t *bytes) {
  void *context = NULL;
  state_of(device)->era++;
  weft_cl.GetMemObjectInfo(memory, OCL_MEM_CONTEXT, sizeof context, &context, NULL);
  if (context != device->native)
    return weft_fail(WEFT_INVALID, "the memory to wrap is no cl_mem of this device's context");
  return weft_cl_check(weft_cl.GetMemObjectInfo(memory, OCL_MEM_SIZE, sizeof *bytes, bytes, NULL),
                       "asking about memory");
}

static weft_status pin(weft_device *device, size_t bytes, void **host, void **handle) {
  const opencl_device *self = state_of(device);
  int result;
  *handle = weft_cl.CreateBuffer(self->context, OCL_MEM_READ_WRITE | OCL_MEM_ALLOC_HOST_PTR, bytes, NULL, &result);
  if (!result)
    *host = weft_cl.EnqueueMapBuffer(self->queue, *handle, true, OCL_MAP_READ | OCL_MAP_WRITE, 0, bytes, NO_EVENTS,
                                     &result);
  if (result && *handle) weft_cl.ReleaseMemObject(*handle);
  return weft_cl_check(result, "allocating");
}

static void unpin(weft_device *device, void *host, void *handle, size_t bytes) {
  weft_cl.EnqueueUnmapMemObject(state_of(device)->queue, handle, host, NO_EVENTS);
  weft_cl.Finish(state_of(device)->queue);
  release(device, handle, bytes);
}

static weft_status stream_create(weft_stream *stream) {
  const opencl_device *self = state_of(stream->object.device);
  if (!stream->wrapped) {
    int result;
    stream->native = weft_cl.CreateCommandQueue(self->context, self->id, OCL_QUEUE_PROFILING_ENABLE, &result);
    return weft_cl_check(result, "making a queue");
  }
  void *context = NULL;
  uint64_t properties = 0;
  if (stream->native) weft_cl.GetCommandQueueInfo(stream->native, OCL_QUEUE_CONTEXT, sizeof context, &context, NULL);
  if (context != self->context)
    return weft_fail(WEFT_INVALID, "the stream to wrap is no queue of this device's context");
  weft_cl.GetCommandQueueInfo(stream->native, OCL_QUEUE_PROPERTIES, sizeof properties, &properties, NULL);
  return properties & OCL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE
             ? weft_fail(WEFT_INVALID, "the queue to wrap runs out of order")
             : WEFT_OK;
}

static void stream_destroy(weft_stream *stream) {
  if (!stream->wrapped) weft_cl.ReleaseCommandQueue(stream->native);
}

/* A kernel keeps its arguments, and setting one is slow, so only those that differ are set. */
static int set_argument(const opencl_kernel *self, unsigned index, void *kept, const void *value, size_t size) {
  if (self->era && memcmp(kept, value, size) == 0) return 0;
  return weft_cl.SetKernelArg(self->kernel, index, size, memcpy(kept, value, size));
}

static int set_arguments(opencl_kernel *self, const weft_stream *stream, const weft_command *command) {
  const weft_signature *signature = &command->kernel->signature;
  int result = set_argument(self, 1, &self->faults, &stream->faults, sizeof(void *));
  for (unsigned i = 0, index = 2; !result && i < signature->count; i++) {
    const size_t slot = command->kernel->slots[i], offset = slot + offsetof(weft_address, offset);
    const bool is_value = signature->parameters[i].access == WEFT_VALUE;
    result = set_argument(self, index++, self->block + slot, command->block + slot,
                          is_value ? weft_type_size(signature->parameters[i].type) : sizeof(void *));
    if (!result && !is_value)
      result = set_argument(self, index++, self->block + offset, command->block + offset, sizeof(size_t));
  }
  return result;
}

static int launch(const weft_stream *stream, const weft_command *command) {
  opencl_kernel *self = command->kernel->state;
  weft_pieces at = {.command = command, .flat_limit = self->flat_limit};
  pthread_mutex_lock(&self->lock);
  const unsigned long era = state_of(stream->object.device)->era;
  if (self->era != era) self->era = 0;
  int result = set_arguments(self, stream, command);
  while (!result && weft_next_piece(&at)) {
    size_t local[3], global[3];
    for (int d = 0; d < 3; d++) global[d] = at.blocks[d] * (local[d] = at.threads[d]);
    result = set_argument(self, 0, &self->piece, &at.piece, sizeof at.piece);
    if (!result) result = weft_cl.EnqueueNDRangeKernel(stream->native, self->kernel, 3, NULL, global, local, NO_EVENTS);
  }
  self->era = result ? 0 : era;
  pthread_mutex_unlock(&self->lock);
  return result;
}

static weft_status enqueue(const weft_stream *stream, const weft_command *command) {
  const weft_address to = command->to, from = command->from;
  void *queue = stream->native;
  switch (command->action) {
  case WEFT_DO_LAUNCH: return weft_cl_check(launch(stream, command), command->kernel->signature.name);
  case WEFT_DO_COPY:
    return weft_cl_check(
        weft_cl.EnqueueCopyBuffer(queue, from.base, to.base, from.offset, to.offset, command->bytes, NO_EVENTS),
        "a copy");
  case WEFT_DO_WRITE:
    return weft_cl_check(
        weft_cl.EnqueueWriteBuffer(queue, to.base, false, to.offset, command->bytes, from.base, NO_EVENTS), "a write");
  case WEFT_DO_READ: /* NVIDIA's driver ends one that blocks sooner; for a write it is the other way round */
    return weft_cl_check(weft_cl.EnqueueReadBuffer(queue, from.base, command->is_awaited, from.offset, command->bytes,
                                                   to.base, NO_EVENTS),
                         "a read");
  default: return weft_cl_check(set_bytes(queue, to.base, command->byte, to.offset, command->bytes), "a fill");
  }
}

/* Without a flush a driver may hold the work back until somebody waits. */
static weft_status flush(const weft_stream *stream) {
  return weft_cl_check(weft_cl.Flush(stream->native), "starting a queue");
}

static weft_status submit(weft_stream *stream, const weft_command *commands, size_t count) {
  for (const weft_command *it = commands; it < commands + count; it++) {
    WEFT_TRY(enqueue(stream, it));
    if (it->action != WEFT_DO_LAUNCH && it->action != WEFT_DO_READ)
      WEFT_TRY(weft_cl_check(mark_written(state_of(stream->object.device), stream->native, it->to.base), "a mapping"));
  }
  return state_of(stream->object.device)->starts_at_once ? WEFT_OK : flush(stream);
}

/* After a failure too the caller may free what a copy reads, and a wait that lacked memory may not have waited. */
static weft_status stream_wait(weft_stream *stream) {
  const int result = weft_cl.Finish(stream->native);
  if (result) weft_cl.Finish(stream->native);
  return weft_cl_check(result, "waiting for a stream");
}

static weft_status mark_record(weft_stream *stream, void **mark) {
  void *event;
  WEFT_TRY(weft_cl_check(weft_cl.EnqueueMarkerWithWaitList(stream->native, 0, NULL, &event), "recording an event"));
  if (*mark) weft_cl.ReleaseEvent(*mark);
  *mark = event;
  return flush(stream);
}

static weft_status mark_follow(weft_stream *stream, void *mark) {
  return weft_cl_check(weft_cl.EnqueueBarrierWithWaitList(stream->native, 1, &mark, NULL),
                       "queueing a wait for an event");
}

static weft_status mark_wait(weft_device *device, void *mark) {
  (void)device;
  return weft_cl_check(weft_cl.WaitForEvents(1, &mark), "waiting for an event");
}

static weft_status mark_query(weft_device *device, void *mark, bool *done) {
  (void)device;
  int state = 0; /* counts down to 0, and is below that after a failure */
  const int result = weft_cl.GetEventInfo(mark, OCL_EVENT_COMMAND_EXECUTION_STATUS, sizeof state, &state, NULL);
  *done = state <= 0;
  return weft_cl_check(result ? result : WEFT_MIN_OF(state, 0), "asking about an event");
}

static weft_status mark_elapsed(weft_device *device, void *start, void *end, double *seconds) {
  (void)device;
  int64_t first = 0, last = 0;
  int result = weft_cl.GetEventProfilingInfo(start, OCL_PROFILING_COMMAND_END, sizeof first, &first, NULL);
  if (!result) result = weft_cl.GetEventProfilingInfo(end, OCL_PROFILING_COMMAND_END, sizeof last, &last, NULL);
  if (result == OCL_PROFILING_INFO_NOT_AVAILABLE)
    return weft_fail(WEFT_INVALID, "a wrapped queue needs CL_QUEUE_PROFILING_ENABLE to time events");
  *seconds = 1e-9 * (double)(last - first);
  return weft_cl_check(result, "timing two events");
}

static void mark_destroy(weft_device *device, void *mark) {
  (void)device;
  weft_cl.ReleaseEvent(mark);
}

#define VECTORS(T) #T "2 " #T "3 " #T "4 " #T "8 " #T "16 "

const weft_backend weft_opencl_backend = {
    .name = "opencl",
    .dialect = "backends/opencl/dialect.h",
    /* clang-format off */
    .reserved = "constant generic global half kernel local pipe private read_only read_write uniform write_only vec_step "
        VECTORS(char) VECTORS(uchar) VECTORS(short) VECTORS(ushort) VECTORS(int) VECTORS(uint) VECTORS(long)
        VECTORS(ulong) VECTORS(half) VECTORS(float) VECTORS(double)
        "event_t image2d_t image3d_t queue_t sampler_t "
        "abs_diff acospi add_sat all any asinpi atan2pi atanpi barrier bitselect cospi cross degrees distance dot "
        "fast_distance fast_length fast_normalize fract hadd length mad mad24 mad_hi mad_sat maxmag minmag mix mul24 "
        "normalize pown powr radians rhadd rootn rotate select shuffle shuffle2 sign sinpi smoothstep step "
        "sub_sat tanpi upsample",
    /* clang-format on */
    .epilogue = "",
    .count = weft_cl_count,
    .describe = weft_cl_describe,
    .open = weft_cl_open,
    .close = weft_cl_close,
    .allocate = allocate,
    .release = release,
    .extent = extent,
    .pin = pin,
    .unpin = unpin,
    .compile = weft_cl_compile,
    .load = weft_cl_load,
    .unload = weft_cl_unload,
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
