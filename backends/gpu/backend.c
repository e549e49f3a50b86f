/* The CUDA and HIP backends' table, and their devices, memory, modules, streams and events. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#include "gpu.h"

static weft_status count(const weft_backend *backend, int *devices) {
  const gpu_vendor *vendor = weft_gpu_driver(backend);
  if (*vendor->driver_problem) return weft_fail(WEFT_UNAVAILABLE, "%s", vendor->driver_problem);
  return weft_gpu_check(vendor, vendor->api.device_count(devices), "counting the devices");
}

static int read_architecture(const gpu_vendor *vendor, int ordinal, char *name, size_t size) {
  if (vendor->is_hip) {
    /* The unsuffixed function keeps the layout of ROCm 5. */
    int (*newer)(void *, int) = (int (*)(void *, int))dlsym(vendor->library, "hipGetDevicePropertiesR0600");
    _Alignas(16) char properties[HIP_PROPERTIES_BYTES] = {0};
    const int result = (newer ? newer : vendor->api.properties)(properties, ordinal);
    snprintf(name, size, "%.255s", properties + (newer ? HIP_6_ARCHITECTURE : HIP_5_ARCHITECTURE));
    return result;
  }
  int major = 0, minor = 0;
  int result = vendor->api.device_attribute(&major, CUDA_CAPABILITY_MAJOR, ordinal);
  if (!result) result = vendor->api.device_attribute(&minor, CUDA_CAPABILITY_MINOR, ordinal);
  snprintf(name, size, "sm_%d%d", major, minor);
  return result;
}

static weft_status survey(weft_target *target, int ordinal) {
  const gpu_vendor *vendor = target->backend->vendor;
  weft_traits *traits = &target->traits;
  const char *doing = "asking about the device";
  WEFT_TRY(
      weft_gpu_check(vendor, vendor->api.device_name(traits->info.name, sizeof traits->info.name - 1, ordinal), doing));
  WEFT_TRY(weft_gpu_check(vendor, read_architecture(vendor, ordinal, target->architecture, sizeof target->architecture),
                          doing));
#define ASK(name, cuda, cuda_name, hip, hip_name) \
  int name;                                       \
  WEFT_TRY(weft_gpu_check(vendor, vendor->api.device_attribute(&name, vendor->is_hip ? hip : cuda, ordinal), doing));
  GPU_ATTRIBUTES(ASK)
  WEFT_TRY(weft_gpu_aim(target));
  traits->units = units;
  traits->lanes = lanes;
  traits->max_group_size = WEFT_MIN_OF(group_size, traits->max_group_size);
  traits->shared_bytes = (size_t)shared_bytes - gpu_scratch_bytes(vendor);
  traits->cache_bytes = (size_t)cache_bytes;
  int version = 0;
  WEFT_TRY(weft_gpu_check(vendor, vendor->api.version(&version), doing));
  snprintf(target->machine, sizeof target->machine, "driver %d", version);
  /* An older HIP runs some calls at once where it should capture them, and leaves them out of the graph. */
  traits->native_graphs = !vendor->is_hip || version >= HIP_CAPTURING_VERSION;
  return WEFT_OK;
}

static weft_status describe(const weft_backend *backend, int index, weft_device_info *info) {
  weft_target target = {.backend = backend, .traits.info = *info};
  const weft_status status = survey(&target, index);
  *info = target.traits.info;
  return status;
}

static void close_device(weft_device *device) {
  gpu_device *self = device->target.state;
  if (self->stream) {
    GPU_VISIT(device);
    gpu.api->stream_destroy(self->stream);
  }
  if (self->owns_context) self->vendor->api.context_release(self->ordinal);
  free(self);
}

static weft_status start(weft_device *device, gpu_device *self, bool wrapped) {
  const gpu_vendor *vendor = self->vendor;
  if (vendor->is_hip) {
    device->native = NULL;
    if (wrapped)
      WEFT_TRY(weft_gpu_check(vendor, vendor->api.current_device(&self->ordinal), "finding the current device"));
  } else if (!wrapped) {
    WEFT_TRY(weft_gpu_check(vendor, vendor->api.context_retain(&device->native, self->ordinal), "making a context"));
    self->owns_context = true;
  } else if (!device->native) {
    return weft_fail(WEFT_INVALID, "the context to wrap is NULL");
  }
  GPU_VISIT(device);
  size_t unused;
  WEFT_TRY(GPU_CALL("finding the context's device", current_device(&self->ordinal)));
  WEFT_TRY(GPU_CALL("asking about the memory", memory_info(&unused, &device->target.traits.memory_bytes)));
  WEFT_TRY(GPU_CALL("making a stream", stream_create(&self->stream, GPU_STREAM_NON_BLOCKING)));
  return survey(&device->target, self->ordinal);
}

static weft_status open_device(weft_device *device, int index) {
  gpu_device *self = device->target.state = weft_allocate(1, sizeof *self);
  if (!self) return WEFT_NO_MEMORY;
  *self = (gpu_device){.vendor = device->target.backend->vendor, .ordinal = index, .lock = PTHREAD_MUTEX_INITIALIZER};
  const weft_status status = start(device, self, index < 0);
  if (status != WEFT_OK) close_device(device);
  return status;
}

static weft_status free_memory(weft_device *device, size_t *bytes) {
  GPU_VISIT(device);
  size_t total;
  return GPU_CALL("asking about the memory", memory_info(bytes, &total));
}

static weft_status allocate(weft_device *device, size_t bytes, void **memory) {
  gpu_device *self = device->target.state;
  GPU_VISIT(device);
  WEFT_TRY(GPU_CALL("allocating", allocate(memory, bytes)));
  pthread_mutex_lock(&self->lock);
  weft_status status = GPU_CALL("clearing memory", set(*memory, 0, bytes, self->stream));
  if (status == WEFT_OK) status = GPU_CALL("clearing memory", stream_wait(self->stream));
  pthread_mutex_unlock(&self->lock);
  if (status != WEFT_OK) gpu.api->release(*memory);
  return status;
}

static void release(weft_device *device, void *memory, size_t bytes) {
  (void)bytes;
  GPU_VISIT(device);
  gpu.api->release(memory);
}

static weft_status pin(weft_device *device, size_t bytes, void **host, void **handle) {
  (void)handle;
  GPU_VISIT(device);
  return GPU_CALL("allocating", pin(host, bytes, 0));
}

static void unpin(weft_device *device, void *host, void *handle, size_t bytes) {
  (void)handle, (void)bytes;
  GPU_VISIT(device);
  gpu.api->unpin(host);
}

/* HIP does not copy the code, which must last as long as its module. */
typedef struct {
  void *native;
  _Alignas(16) char code[];
} gpu_module;

static weft_status load(weft_module *module, const weft_binary *binary) {
  GPU_VISIT(module->object.device);
  gpu_module *self = module->state = weft_allocate(1, sizeof *self + binary->code_size);
  if (!self) return WEFT_NO_MEMORY;
  WEFT_TRY(
      GPU_CALL("loading the code", module_load(&self->native, memcpy(self->code, binary->bytes, binary->code_size))));
  for (weft_kernel *kernel = module->kernels; kernel < module->kernels + module->count; kernel++) {
    const size_t shared = kernel->signature.shared_bytes;
    WEFT_TRY(GPU_CALL("finding a kernel", module_function(&kernel->state, self->native, kernel->symbol)));
    if (shared > WEFT_FIXED_SHARED_BYTES && !gpu.vendor->is_hip)
      WEFT_TRY(
          GPU_CALL("reserving shared memory", function_set(kernel->state, CUDA_DYNAMIC_SHARED_BYTES, (int)shared)));
  }
  return WEFT_OK;
}

static void unload(weft_module *module) {
  GPU_VISIT(module->object.device);
  gpu_module *self = module->state;
  if (self && self->native) gpu.api->module_unload(self->native);
  free(self);
}

static weft_status stream_create(weft_stream *stream) {
  GPU_VISIT(stream->object.device);
  return stream->wrapped ? WEFT_OK
                         : GPU_CALL("making a stream", stream_create(&stream->native, GPU_STREAM_NON_BLOCKING));
}

static void stream_destroy(weft_stream *stream) {
  GPU_VISIT(stream->object.device);
  if (!stream->wrapped) gpu.api->stream_destroy(stream->native);
}

static weft_status stream_wait(weft_stream *stream) {
  GPU_VISIT(stream->object.device);
  return GPU_CALL("waiting for a stream", stream_wait(stream->native));
}

static weft_status mark_record(weft_stream *stream, void **mark) {
  GPU_VISIT(stream->object.device);
  if (!*mark) WEFT_TRY(GPU_CALL("making an event", event_create(mark, 0)));
  return GPU_CALL("recording an event", event_record(*mark, stream->native));
}

static weft_status mark_follow(weft_stream *stream, void *mark) {
  GPU_VISIT(stream->object.device);
  return GPU_CALL("queueing a wait for an event", stream_follow(stream->native, mark, 0));
}

static weft_status mark_wait(weft_device *device, void *mark) {
  GPU_VISIT(device);
  return GPU_CALL("waiting for an event", event_wait(mark));
}

static weft_status mark_query(weft_device *device, void *mark, bool *done) {
  GPU_VISIT(device);
  const int result = gpu.api->event_query(mark);
  *done = result != GPU_NOT_READY;
  return weft_gpu_check(gpu.vendor, *done ? result : 0, "asking about an event");
}

static weft_status mark_elapsed(weft_device *device, void *first, void *last, double *seconds) {
  GPU_VISIT(device);
  float milliseconds;
  WEFT_TRY(GPU_CALL("timing two events", event_elapsed(&milliseconds, first, last)));
  *seconds = 1e-3 * milliseconds;
  return WEFT_OK;
}

static void mark_destroy(weft_device *device, void *mark) {
  GPU_VISIT(device);
  gpu.api->event_destroy(mark);
}

#define CXX_KEYWORDS                                                                                               \
  "alignas alignof catch char8_t char16_t char32_t class concept const_cast consteval constexpr constinit delete " \
  "dynamic_cast explicit export friend mutable namespace new noexcept nullptr operator private protected public "  \
  "reinterpret_cast requires static_cast template this thread_local throw try typeid typename using virtual wchar_t"

/* clang-format off */
#define GPU_BACKEND(backend_name, libraries) { \
  .name = backend_name, .dialect = "backends/gpu/dialect.h", .reserved = CXX_KEYWORDS, .epilogue = "}\n", \
  .vendor = &libraries, \
  .count = count, .describe = describe, .open = open_device, .close = close_device, .free_memory = free_memory, \
  .allocate = allocate, .release = release, .pin = pin, .unpin = unpin, \
  .compile = weft_gpu_compile, .load = load, .unload = unload, .aim = weft_gpu_aim, .report = weft_gpu_report, \
  .stream_create = stream_create, .stream_destroy = stream_destroy, .submit = weft_gpu_submit, .stream_wait = stream_wait, \
  .mark_record = mark_record, .mark_follow = mark_follow, .mark_wait = mark_wait, .mark_query = mark_query, \
  .mark_elapsed = mark_elapsed, .mark_destroy = mark_destroy, \
  .replay = weft_gpu_replay, .graph_destroy = weft_gpu_graph_destroy}
/* clang-format on */

const weft_backend weft_cuda_backend = GPU_BACKEND("cuda", weft_cuda_vendor);
const weft_backend weft_hip_backend = GPU_BACKEND("hip", weft_hip_vendor);
