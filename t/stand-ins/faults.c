/* Preloaded into a program by t/faults.py, it fails one allocation or, built with -DDRIVER, one OpenCL call.
 *
 * A call is known by its site: the program's own return addresses on the stack. Each new site is written to the file
 * $FAULT_LOG, the first call from the site $FAULT_SITE fails, and at exit the sites of unfreed memory are written. */
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <search.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_FRAMES = 64, SITE_BYTES = 10 * MOST_FRAMES };

static const struct link_map *program, *libc;
static const char *failing_site;
static int log_file = -1;
static void *seen_sites;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

/* What this file allocates is not watched. */
static _Thread_local bool is_inside __attribute__((tls_model("initial-exec")));

static void enter(void) {
  is_inside = true;
  pthread_mutex_lock(&lock);
}

static void leave(void) {
  pthread_mutex_unlock(&lock);
  is_inside = false;
}

static const struct link_map *file_of(void *address) {
  struct dl_find_object found;
  return _dl_find_object(address, &found) == 0 ? found.dlfo_link_map : NULL;
}

__attribute__((constructor)) static void start(void) {
  unsetenv("LD_PRELOAD");
  backtrace((void *[1]){0}, 1); /* the first call loads the unwinder */
  pthread_atfork(enter, leave, leave);
  program = _r_debug.r_map;
  libc = file_of(dlsym(RTLD_NEXT, "getpid"));
  failing_site = getenv("FAULT_SITE");
  log_file = open(getenv("FAULT_LOG"), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
}

static int compare_sites(const void *first, const void *second) { return strcmp(first, second); }

/* Whether this call fails. `own` becomes its site, unless a library other than libc makes it. */
static bool is_due(const char **own) {
  void *frames[MOST_FRAMES];
  char site[SITE_BYTES] = "";
  bool is_own = true;
  for (int i = 0, count = backtrace(frames, MOST_FRAMES), length = 0; i < count; i++) {
    const struct link_map *file = file_of(frames[i]);
    if (file && file == program)
      length += sprintf(site + length, " %lx", (unsigned long)frames[i] - 1 - program->l_addr);
    if (!length && file != libc && file != file_of(&lock)) is_own = false;
  }
  if (!*site) return false;
  char **known = tfind(site, &seen_sites, compare_sites);
  const bool is_new = !known;
  if (is_new) known = tsearch(strdup(site), &seen_sites, compare_sites);
  if (is_new) dprintf(log_file, "call%s\n", site);
  if (is_own) *own = *known;
  return is_new && failing_site && strcmp(site + 1, failing_site) == 0;
}

#ifdef DRIVER
#include "../../backends/opencl/driver.h"

/* Every argument is a whole number or a pointer. A function that returns a handle gives its error in the last. */
#define WORDS long a, long b, long c, long d, long e, long f, long g, long h, long i, long j
static long forward(const char *name, bool gives_handle, const char *parameters, WORDS) {
  static void *loader;
  if (!loader) loader = dlopen(getenv("REAL_OPENCL"), RTLD_NOW | RTLD_DEEPBIND);
  enter();
  const char *site;
  const bool fails = !strstr(name, "Release") && !strstr(name, "Retain") && !strstr(name, "Unmap") && is_due(&site);
  leave();
  if (!fails) return ((long (*)(WORDS))dlsym(loader, name))(a, b, c, d, e, f, g, h, i, j);
  if (!gives_handle) return OCL_OUT_OF_HOST_MEMORY;
  const long *last = (long[]){a, b, c, d, e, f, g, h, i, j};
  while (*parameters) last += *parameters++ == ',';
  int *error;
  memcpy(&error, last, sizeof error);
  *error = OCL_OUT_OF_HOST_MEMORY;
  return 0;
}

#define TEXT_OF(...) #__VA_ARGS__
#define FORWARD(Result, name, ...)                                                                                 \
  long cl##name(WORDS);                                                                                            \
  long cl##name(WORDS) {                                                                                           \
    return forward("cl" #name, sizeof(Result) != sizeof(int), TEXT_OF(__VA_ARGS__), a, b, c, d, e, f, g, h, i, j); \
  }
OPENCL_FUNCTIONS(FORWARD)

#else
/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): glibc names them */
void *__libc_malloc(size_t), *__libc_calloc(size_t, size_t), *__libc_realloc(void *, size_t);
void *__libc_memalign(size_t, size_t), __libc_free(void *), __libc_freeres(void);
/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */

typedef struct {
  void *memory;
  const char *site;
} block;

static void *live_blocks;

static int compare_blocks(const void *first, const void *second) { return memcmp(first, second, sizeof(void *)); }

static void forget(void *memory) {
  block **found = tfind(&memory, &live_blocks, compare_blocks), *entry = found ? *found : NULL;
  tdelete(&memory, &live_blocks, compare_blocks);
  __libc_free(entry);
}

static void remember(void *memory, const char *site) {
  block *entry = __libc_malloc(sizeof *entry);
  *entry = (block){memory, site};
  tsearch(entry, &live_blocks, compare_blocks);
}

#define WATCH(allocation, old)                      \
  if (is_inside || log_file < 0) return allocation; \
  enter();                                          \
  const char *site = NULL;                          \
  void *memory = is_due(&site) ? NULL : allocation; \
  if (memory) forget(old);                          \
  if (memory && site) remember(memory, site);       \
  leave();                                          \
  if (!memory) errno = ENOMEM;                      \
  return memory

void *malloc(size_t size) { WATCH(__libc_malloc(size), NULL); }
void *calloc(size_t count, size_t size) { WATCH(__libc_calloc(count, size), NULL); }
void *realloc(void *old, size_t size) { WATCH(__libc_realloc(old, size), old); }
void *aligned_alloc(size_t alignment, size_t size) { WATCH(__libc_memalign(alignment, size), NULL); }

int posix_memalign(void **memory, size_t alignment, size_t size) {
  *memory = aligned_alloc(alignment, size);
  return *memory ? 0 : ENOMEM;
}

void free(void *memory) {
  if (!is_inside && log_file >= 0) {
    enter();
    forget(memory);
    leave();
  }
  __libc_free(memory);
}

static void write_leak(const void *node, VISIT visit, int depth) {
  (void)depth;
  if (visit == postorder || visit == leaf) dprintf(log_file, "leak%s\n", (*(block *const *)node)->site);
}

/* It runs after every destructor, and has libc free its own buffers first. */
static void write_leaks(int status, void *unused) {
  (void)status, (void)unused;
  __libc_freeres();
  enter();
  twalk(live_blocks, write_leak);
  leave();
}

__attribute__((constructor)) static void watch_exit(void) { on_exit(write_leaks, NULL); }
#endif
