/* WEFT_PROFILE and WEFT_TRACE: times each command between two marks, and reads the marks in batches. */
#include "core.h"

enum { BATCH = 1024 };

typedef struct total {
  struct total *next;
  const char *category;
  size_t calls;
  int64_t sum, least, most;
  char name[];
} total;

struct weft_profile {
  weft_profile *next; /* among those of open devices */
  pthread_mutex_t lock;
  weft_stream *idle; /* for relating the device's clock to the host's */
  bool summarises;
  int number, streams;
  total *totals;
  size_t count;
  weft_timed spans[BATCH];
  void *marks[BATCH + 1][2];
};

static pthread_mutex_t open_lock = PTHREAD_MUTEX_INITIALIZER;
static weft_profile *open_profiles;

/* The totals own the names, since a span may outlive its kernel. */
static total *total_for(weft_profile *profile, const char *category, const char *name) {
  total **link = &profile->totals;
  while (*link && ((*link)->category != category || strcmp((*link)->name, name) != 0)) link = &(*link)->next;
  if (!*link && (*link = weft_allocate(1, sizeof **link + strlen(name) + 1))) {
    **link = (total){.category = category, .least = INT64_MAX};
    memcpy((*link)->name, name, strlen(name) + 1);
  }
  return *link;
}

static void account(weft_profile *profile, const weft_timed *spans, size_t count) {
  for (const weft_timed *span = spans; span < spans + count; span++) {
    total *sum = (total *)(span->name - offsetof(total, name));
    sum->calls++;
    sum->sum += span->duration;
    sum->least = WEFT_MIN_OF(sum->least, span->duration);
    sum->most = WEFT_MAX_OF(sum->most, span->duration);
  }
  weft_trace_spans(profile->number, spans, count);
}

/* A span whose marks cannot be read, on a lost device or in a queue that takes no times, is dropped. */
static void harvest(weft_profile *profile) {
  weft_device *device = profile->idle->object.device;
  const weft_backend *backend = device->target.backend;
  weft_failure before = {0};
  weft_failure_keep(&before);
  for (size_t i = 0; i < profile->count; i++) backend->mark_wait(device, profile->marks[i][1]);
  void **anchor = profile->marks[BATCH];
  const bool anchored =
      backend->mark_record(profile->idle, anchor) == WEFT_OK && backend->mark_wait(device, *anchor) == WEFT_OK;
  const int64_t now = weft_now();
  size_t kept = 0;
  for (size_t i = 0; anchored && i < profile->count; i++) {
    double age, seconds;
    if (backend->mark_elapsed(device, profile->marks[i][0], *anchor, &age) != WEFT_OK ||
        backend->mark_elapsed(device, profile->marks[i][0], profile->marks[i][1], &seconds) != WEFT_OK)
      continue;
    profile->spans[kept] = profile->spans[i];
    profile->spans[kept].start = now - (int64_t)(1e9 * age);
    profile->spans[kept++].duration = (int64_t)(1e9 * WEFT_MAX_OF(seconds, 0));
  }
  account(profile, profile->spans, kept);
  profile->count = 0;
  weft_failure_restore(&before);
}

/* Takes over the start's mark, and gives a spare one or NULL in its place. */
static weft_status end_span(weft_stream *stream, weft_timed span, void **start) {
  weft_profile *profile = stream->object.device->profile;
  pthread_mutex_lock(&profile->lock);
  if (!stream->track) {
    char name[32];
    snprintf(name, sizeof name, "stream %d", stream->track = ++profile->streams);
    weft_trace_name(profile->number, stream->track, name);
  }
  void **marks = profile->marks[profile->count], *spare = marks[0];
  const weft_status status = WEFT_BACKEND(stream)->mark_record(stream, &marks[1]);
  const total *sum = status == WEFT_OK ? total_for(profile, span.category, span.name) : NULL;
  if (sum) {
    marks[0] = *start;
    *start = spare;
    span.name = sum->name;
    span.track = stream->track;
    profile->spans[profile->count++] = span;
  }
  if (profile->count == BATCH) harvest(profile);
  pthread_mutex_unlock(&profile->lock);
  return sum ? WEFT_OK : weft_error_status();
}

static weft_timed describe(const weft_command *command) {
  static const char *const names[] = {NULL, "copy", "write", "read", "fill"};
  if (command->action != WEFT_DO_LAUNCH)
    return (weft_timed){"memory", names[command->action], "bytes", command->bytes, 0, 0, 0};
  const int64_t *range = command->range.size;
  return (weft_timed){
      "kernel", command->kernel->signature.name, "items", (size_t)(range[0] * range[1] * range[2]), 0, 0, 0};
}

weft_status weft_profile_submit(weft_stream *stream, const weft_command *commands, size_t count, bool is_graph) {
  const weft_backend *backend = WEFT_BACKEND(stream);
  void **start = &stream->marks[is_graph];
  WEFT_TRY(backend->mark_record(stream, start));
  for (size_t i = 0; i < count; i++)
    WEFT_TRY(is_graph ? weft_profile_submit(stream, &commands[i], 1, false) : backend->submit(stream, commands, 1));
  return end_span(stream, is_graph ? (weft_timed){"graph", "replay", "commands", count, 0, 0, 0} : describe(commands),
                  start);
}

void weft_profile_module(weft_profile *profile, const char *name, bool compiled, size_t kernels, int64_t start) {
  weft_timed span = {compiled ? "compile" : "load", NULL, "kernels", kernels, 0, start, weft_now() - start};
  pthread_mutex_lock(&profile->lock);
  const total *sum = total_for(profile, span.category, name);
  if (sum) span.name = sum->name;
  account(profile, &span, sum != NULL);
  pthread_mutex_unlock(&profile->lock);
}

/* Prints the totals, the largest first, and frees them. */
static void report(weft_profile *profile) {
  const weft_device_info *info = &profile->idle->object.device->target.traits.info;
  harvest(profile);
  if (profile->summarises && profile->totals)
    fprintf(stderr, "Weft's profile of %s, %s\n%12s %9s %11s %11s %11s  %-8s %s\n", info->spec, info->name, "total ms",
            "calls", "mean us", "least us", "most us", "kind", "name");
  while (profile->totals) {
    total **largest = &profile->totals;
    for (total **link = largest; *link; link = &(*link)->next)
      if ((*link)->sum > (*largest)->sum) largest = link;
    total *it = *largest;
    if (profile->summarises && it->calls)
      fprintf(stderr, "%12.3f %9zu %11.1f %11.1f %11.1f  %-8s %s\n", 1e-6 * (double)it->sum, it->calls,
              1e-3 * (double)it->sum / (double)it->calls, 1e-3 * (double)it->least, 1e-3 * (double)it->most,
              it->category, it->name);
    *largest = it->next;
    free(it);
  }
}

/* For a program that ends with devices open. It is registered anew after each driver, so that it runs before theirs. */
static void at_exit(void) {
  for (weft_profile *profile = open_profiles; profile; profile = profile->next)
    if (!weft_is_inherited(profile->idle->object.device) && profile->totals) report(profile);
  weft_trace_close();
}

weft_status weft_profile_open(weft_device *device) {
  const char *summary = getenv("WEFT_PROFILE"), *trace = secure_getenv("WEFT_TRACE");
  const bool summarises = summary && *summary && strcmp(summary, "0") != 0, traces = trace && *trace;
  if (!summarises && !traces) return WEFT_OK;
  if (traces) WEFT_TRY(weft_trace_open(trace));
  weft_stream *idle = weft_stream_create(device);
  weft_profile *profile = idle ? weft_allocate(1, sizeof *profile) : NULL;
  if (!profile) return weft_error_status();
  static int devices;
  pthread_mutex_init(&profile->lock, NULL);
  profile->idle = idle;
  profile->summarises = summarises;
  pthread_mutex_lock(&open_lock);
  profile->number = ++devices;
  profile->next = open_profiles;
  open_profiles = device->profile = profile;
  pthread_mutex_unlock(&open_lock);
  char name[320];
  snprintf(name, sizeof name, "%s, %s", device->target.traits.info.spec, device->target.traits.info.name);
  weft_trace_name(profile->number, -1, name);
  weft_trace_name(profile->number, 0, "modules");
  atexit(at_exit);
  return WEFT_OK;
}

void weft_profile_close(weft_device *device) {
  weft_profile *profile = device->profile, **link = &open_profiles;
  if (!profile) return;
  pthread_mutex_lock(&open_lock);
  while (*link != profile) link = &(*link)->next;
  *link = profile->next;
  pthread_mutex_unlock(&open_lock);
  report(profile);
  for (size_t i = 0; i < 2 * WEFT_LENGTH(profile->marks); i++)
    if (profile->marks[i / 2][i % 2]) device->target.backend->mark_destroy(device, profile->marks[i / 2][i % 2]);
  free(profile);
}
