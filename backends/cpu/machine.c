/* What this process may use of the machine: its processor, cores and memory. */
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "cpu.h"

enum { MOST_THREADS = 4096 };

static char *read_text(const char *path) {
  size_t size;
  return weft_read_file(open(path, O_RDONLY | O_CLOEXEC), 64 << 20, &size);
}

/* Reads up to two numbers from a file; a word such as "max" is none. */
static int read_numbers(const char *folder, int length, const char *name, double numbers[2]) {
  char path[PATH_MAX];
  snprintf(path, sizeof path, "%.*s/%s", length, folder, name);
  char *text = read_text(path), *at = text, *end;
  int count = 0;
  for (; text && count < 2 && (numbers[count] = strtod(at, &end)) > 0; at = end) count++;
  free(text);
  return count;
}

/* Lowers the cores and the memory to the limits of one control group and of those above it, in version 2 or 1. */
static void apply_group(const char *folder, double *cores, double *memory) {
  for (int length = (int)strlen(folder); length >= (int)strlen("/sys/fs/cgroup"); length--) {
    if (folder[length] && folder[length] != '/') continue;
    double first[2], second[2];
    if (read_numbers(folder, length, "cpu.max", first) == 2) *cores = fmin(*cores, first[0] / first[1]);
    if (read_numbers(folder, length, "cpu.cfs_quota_us", first) &&
        read_numbers(folder, length, "cpu.cfs_period_us", second))
      *cores = fmin(*cores, first[0] / second[0]);
    if (read_numbers(folder, length, "memory.max", first) ||
        read_numbers(folder, length, "memory.limit_in_bytes", first))
      *memory = fmin(*memory, first[0]);
  }
}

static void apply_groups(double *cores, double *memory) {
  char *text = read_text("/proc/self/cgroup"), *rest = text, folder[PATH_MAX];
  for (char *line; (line = strsep(&rest, "\n"));) {
    strsep(&line, ":");
    const char *controllers = strsep(&line, ":");
    if (!line || (*controllers && !strstr(controllers, "cpu") && !strstr(controllers, "memory"))) continue;
    snprintf(folder, sizeof folder, "/sys/fs/cgroup%s%s%s", *controllers ? "/" : "", controllers, line);
    apply_group(folder, cores, memory);
  }
  free(text);
}

static weft_status measure_limits(weft_traits *traits) {
  cpu_set_t allowed[16];
  double cores = sched_getaffinity(0, sizeof allowed, allowed) == 0 ? CPU_COUNT_S(sizeof allowed, allowed) : 1;
  double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
  apply_groups(&cores, &memory);
  traits->memory_bytes = (size_t)memory;
  traits->units = (int)fmin(ceil(cores), MOST_THREADS);
  const char *setting = getenv("WEFT_THREADS");
  if (!setting || !*setting) return WEFT_OK;
  char *end;
  const long threads = strtol(setting, &end, 10);
  if (*end || threads < 1 || threads > MOST_THREADS)
    return weft_fail(WEFT_INVALID, "WEFT_THREADS is \"%s\", and must be a number from 1 to %d", setting, MOST_THREADS);
  traits->units = (int)threads;
  return WEFT_OK;
}

/* Names the processor, and digests the lines about the first core that a compiler's -march=native goes by. */
static weft_hash read_processor(weft_device_info *info) {
  static const char *const keys[] = {"model", "vendor_id", "cpu family", "flags", "Features", "CPU ", "cpu\t", "isa"};
  weft_hash digest = {{getauxval(AT_HWCAP) >> 32, getauxval(AT_HWCAP2)}};
  snprintf(info->name, sizeof info->name, "CPU");
  /* Nothing is allocated, so a lack of memory cannot change the digest. */
  char text[16384] = "";
  const int file = open("/proc/cpuinfo", O_RDONLY | O_CLOEXEC);
  size_t size = 0;
  for (ssize_t got; !memmem(text, size, "\n\n", 2) && (got = read(file, text + size, sizeof text - 1 - size)) > 0;)
    size += (size_t)got;
  if (file >= 0) close(file);
  for (const char *line = text, *end; (end = strchr(line, '\n')) && end > line; line = end + 1) {
    for (size_t i = 0; i < WEFT_LENGTH(keys); i++)
      if (strncmp(line, keys[i], strlen(keys[i])) == 0)
        digest = weft_hash_bytes(digest, line, (size_t)(end + 1 - line));
    sscanf(line, "model name : %255[^\n]", info->name);
  }
  return digest;
}

weft_status weft_cpu_aim(weft_target *target) {
  weft_traits *traits = &target->traits;
  const weft_hash processor = read_processor(&traits->info);
  int libmvec = 0;
  traits->lanes = 4;
#if defined __x86_64__
  traits->lanes = __builtin_cpu_supports("avx512f") ? 16 : __builtin_cpu_supports("avx2") ? 8 : 4;
#endif
  char libc[64] = "";
#if defined __x86_64__ && defined __GLIBC__
  confstr(_CS_GNU_LIBC_VERSION, libc, sizeof libc);
  libmvec = strverscmp(libc, "glibc 2.35") >= 0 ? 2 : 1;
#endif
  const char *debug = getenv("WEFT_DEBUG");
  snprintf(target->architecture, sizeof target->architecture, "native");
  snprintf(target->machine, sizeof target->machine, "%016lx%016lx %s", processor.words[0], processor.words[1], libc);
  snprintf(target->defines, sizeof target->defines, "#define WEFT_LIBMVEC %d\n%s", libmvec,
           debug && *debug && strcmp(debug, "0") != 0 ? CPU_DEBUGGING : "");
  target->argument_bytes = WEFT_MAX_BLOCK_BYTES;
  traits->shared_bytes = 16 << 20;
  traits->max_group_size = 4096;
  traits->has_f64 = traits->has_atomics64 = traits->groups_can_wait = traits->host_memory = traits->has_pointers = true;
#ifdef _SC_LEVEL3_CACHE_SIZE
  traits->cache_bytes = (size_t)fmax(0, fmax(sysconf(_SC_LEVEL3_CACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE)));
#endif
  weft_cpu_find_compiler(target);
  return measure_limits(traits);
}

weft_status weft_cpu_describe(const weft_backend *backend, int index, weft_device_info *info) {
  (void)index;
  weft_target target = {.backend = backend, .traits.info = *info};
  const weft_status status = weft_cpu_aim(&target);
  *info = target.traits.info;
  return status;
}

weft_status weft_cpu_free_memory(weft_device *device, size_t *bytes) {
  (void)device;
  char *text = read_text("/proc/meminfo");
  const char *line = text ? strstr(text, "MemAvailable:") : NULL;
  if (line) *bytes = WEFT_MIN_OF(*bytes, strtoul(line + strlen("MemAvailable:"), NULL, 10) * 1024);
  free(text);
  return WEFT_OK;
}
