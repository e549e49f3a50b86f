/* Finding, opening and closing devices. */
#include "core.h"

/* The CPU is first; the rest are in the order in which their GPUs are preferred. */
static const weft_backend *const backends[] = {&weft_cpu_backend, &weft_cuda_backend, &weft_hip_backend,
                                               &weft_opencl_backend};

/* A fork leaves a driver's threads behind, so a child cannot use a backend that its parent started. */
static unsigned generation = 1;
static atomic_uint started_in[WEFT_LENGTH(backends)];

static void forked(void) { generation++; }
static void watch_forks(void) { pthread_atfork(NULL, NULL, forked); }

bool weft_is_inherited(const weft_device *device) { return device->generation != generation; }

weft_status weft_check_device(const weft_device *device) {
  if (!device) return weft_fail_null("device");
  if (!weft_is_inherited(device)) return WEFT_OK;
  return weft_fail(WEFT_INVALID, "%s was opened before a fork, and only the parent can use it",
                   device->target.traits.info.spec);
}

static weft_status count_devices(size_t backend, int *count) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, watch_forks);
  unsigned started = 0;
  if (backend && !atomic_compare_exchange_strong(&started_in[backend], &started, generation) && started != generation)
    return weft_fail(WEFT_UNAVAILABLE, "its driver was started before a fork, and only the parent can use it");
  WEFT_TRY(backends[backend]->count(backends[backend], count));
  return *count > 0 ? WEFT_OK : weft_fail(WEFT_UNAVAILABLE, "its driver finds no device");
}

static void name_device(size_t backend, int index, weft_device_info *info) {
  snprintf(info->backend, sizeof info->backend, "%s", backends[backend]->name);
  snprintf(info->spec, sizeof info->spec, backend && index >= 0 ? "%s:%d" : "%s", backends[backend]->name, index);
}

/* An index of -1 stands for a backend whose devices could not be counted. */
static weft_device_info describe(size_t backend, int index) {
  weft_device_info info = {0};
  name_device(backend, index, &info);
  info.available = index >= 0 && backends[backend]->describe(backends[backend], index, &info) == WEFT_OK;
  if (!info.available) snprintf(info.problem, sizeof info.problem, "%.500s", weft_error());
  return info;
}

static size_t list_devices(weft_device_info *list, size_t capacity) {
  size_t total = 0;
  for (size_t backend = 0; backend < WEFT_LENGTH(backends); backend++) {
    int count;
    const bool counted = count_devices(backend, &count) == WEFT_OK;
    for (int index = counted ? 0 : -1; index < (counted ? count : 0); index++, total++)
      if (list && total < capacity) list[total] = describe(backend, index);
  }
  return total;
}

size_t weft_devices(weft_device_info *list, size_t capacity) {
  weft_failure before = {0};
  weft_failure_keep(&before);
  const size_t total = list_devices(list, capacity);
  weft_failure_restore(&before);
  return total;
}

static void free_device(weft_device *device) {
  pthread_mutex_destroy(&device->lock);
  pthread_mutex_destroy(&device->streams_lock);
  pthread_mutex_destroy(&device->builtins_lock);
  free(device->prelude);
  free(device);
}

static weft_device *open_device(size_t backend, int index, void *native) {
  weft_device *device = weft_allocate(1, sizeof *device);
  if (!device) return NULL;
  pthread_mutex_init(&device->lock, NULL);
  pthread_mutex_init(&device->streams_lock, NULL);
  pthread_mutex_init(&device->builtins_lock, NULL);
  device->generation = generation;
  device->native = native;
  device->target.backend = backends[backend];
  weft_device_info *info = &device->target.traits.info;
  name_device(backend, index, info);
  const weft_status status = backends[backend]->open(device, index);
  if (status != WEFT_OK) {
    weft_fail(status, "%s does not open: %s", info->spec, weft_error());
    free_device(device);
    return NULL;
  }
  info->available = true;
  const char *graphs = getenv("WEFT_GRAPHS");
  if (graphs && strcmp(graphs, "0") == 0) device->target.traits.native_graphs = false;
  if ((device->prelude = weft_prelude_create(&device->target)) && weft_profile_open(device) == WEFT_OK) return device;
  weft_device_close(device);
  return NULL;
}

static weft_device *open_best(void) {
  weft_failure before = {0};
  weft_failure_keep(&before);
  size_t best = 0;
  int best_index = 0;
  for (size_t backend = 1; !best && backend < WEFT_LENGTH(backends); backend++) {
    int count;
    if (count_devices(backend, &count) != WEFT_OK) continue;
    for (int index = 0; !best && index < count; index++) {
      const weft_device_info info = describe(backend, index);
      if (!info.available || !info.is_gpu || *info.problem) continue;
      best = backend;
      best_index = index;
    }
  }
  weft_failure_restore(&before);
  return open_device(best, best_index, NULL);
}

/* Finds the backend whose name is the first `length` bytes of `spec`, and counts its devices. */
static weft_status find_backend(const char *spec, size_t length, size_t *backend, int *count) {
  for (*backend = 0; *backend < WEFT_LENGTH(backends); ++*backend) {
    const char *name = backends[*backend]->name;
    if (strlen(name) != length || strncasecmp(spec, name, length) != 0) continue;
    const weft_status status = count_devices(*backend, count);
    return status == WEFT_OK ? WEFT_OK : weft_fail(status, "the device %s is unavailable: %s", spec, weft_error());
  }
  return weft_fail(WEFT_UNAVAILABLE, "there is no device \"%s\": name cpu, cuda, hip or opencl, or one such as cuda:1",
                   spec);
}

weft_device *weft_device_open(const char *spec) {
  if (!spec || !*spec) spec = getenv("WEFT_DEVICE");
  if (!spec || !*spec) return open_best();
  const size_t length = strcspn(spec, ":");
  size_t backend;
  int count = 0;
  if (find_backend(spec, length, &backend, &count) != WEFT_OK) return NULL;
  const char *number = spec[length] ? spec + length + 1 : "0";
  const long index = *number && !number[strspn(number, "0123456789")] ? strtol(number, NULL, 10) : count;
  if (index < count) return open_device(backend, (int)index, NULL);
  weft_fail(WEFT_UNAVAILABLE, "there is no device \"%s\": %s has %d, numbered from 0", spec, backends[backend]->name,
            count);
  return NULL;
}

weft_device *weft_device_wrap(const char *name, void *context) {
  size_t backend;
  int count;
  if (!name) name = "";
  return find_backend(name, strlen(name), &backend, &count) == WEFT_OK ? open_device(backend, -1, context) : NULL;
}

void weft_device_close(weft_device *device) {
  if (!device || weft_is_inherited(device)) return;
  weft_drain(device);
  weft_profile_close(device);
  weft_free_builtins(device);
  weft_release_all(device);
  device->target.backend->close(device);
  free_device(device);
}

const weft_traits *weft_device_traits(const weft_device *device) {
  if (!device) weft_fail_null("device");
  return device ? &device->target.traits : NULL;
}

void *weft_device_native(const weft_device *device) { return device ? device->native : NULL; }

weft_status weft_device_memory(weft_device *device, size_t *free_bytes, size_t *total_bytes) {
  WEFT_TRY(weft_check_device(device));
  const size_t total = device->target.traits.memory_bytes, allocated = device->allocated;
  size_t left = total > allocated ? total - allocated : 0;
  if (device->target.backend->free_memory) WEFT_TRY(device->target.backend->free_memory(device, &left));
  if (free_bytes) *free_bytes = left;
  if (total_bytes) *total_bytes = total;
  return WEFT_OK;
}
