/* The CPU's threads: how many start, that they sleep and share work, and what a fork leaves. */

#include <sched.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "harness.h"

/* The files of control groups are read from here, if it is set. */
static const char *fake_root;

int __real_open(const char *path, int flags, int mode);
int __wrap_open(const char *path, int flags, int mode);
int __wrap_open(const char *path, int flags, int mode) {
  return __real_open(fake_root && strstr(path, "cgroup") ? format("%s%s", fake_root, path) : path, flags, mode);
}

static weft_device *open_with(const char *threads) {
  const char *before = format("%s", getenv("WEFT_THREADS") ? getenv("WEFT_THREADS") : "");
  setenv("WEFT_THREADS", threads, 1);
  weft_device *cpu = weft_device_open("cpu");
  setenv("WEFT_THREADS", before, 1);
  return cpu;
}

static int units(weft_device *cpu) {
  const int count = MADE(weft_device_traits(cpu))->units;
  weft_device_close(cpu);
  return count;
}

static void affinity_and_the_environment_set_the_count(void) {
  NOT_MADE(open_with("many"), WEFT_INVALID, "WEFT_THREADS", "many");
  EQUAL(units(open_with("5")), 5);
  cpu_set_t all, one = {0};
  CPU_SET(sched_getcpu(), &one);
  CHECK(sched_getaffinity(0, sizeof all, &all) == 0 && sched_setaffinity(0, sizeof one, &one) == 0);
  weft_device *pinned = open_with("");
  sched_setaffinity(0, sizeof all, &all);
  EQUAL(units(pinned), 1);
}

static void plant(const char *root, const char *path, const char *text) {
  char *full = (char *)format("%s/%s", root, path);
  for (char *slash = full; (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = 0;
    mkdir(full, 0700);
  }
  write_text(full, text);
}

static void a_quota_of_either_version_sets_the_count(void) {
  const char *second = temporary_folder(), *first = temporary_folder();
  plant(second, "proc/self/cgroup", "0::/job/step\n");
  plant(second, "sys/fs/cgroup/job/step/cpu.max", "max 100000\n");
  plant(second, "sys/fs/cgroup/job/cpu.max", "50000 100000\n");
  plant(second, "sys/fs/cgroup/job/memory.max", "1000000\n");
  plant(first, "proc/self/cgroup", "5:memory:/job\n4:cpu,cpuacct:/job\n");
  plant(first, "sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_quota_us", "100000\n");
  plant(first, "sys/fs/cgroup/cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
  plant(first, "sys/fs/cgroup/memory/job/memory.limit_in_bytes", "1000000\n");
  for (int version = 1; version <= 2; version++) {
    fake_root = version == 1 ? first : second;
    weft_device *cpu = open_with("");
    fake_root = NULL;
    NOT_MADE(weft_buffer_create(cpu, WEFT_U8, 2000000), WEFT_NO_MEMORY, "1000000 bytes");
    EQUAL(units(cpu), 1);
  }
}

static double processor_seconds(void) {
  struct timespec used;
  clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

static void idle_threads_sleep_and_wake(void) {
  weft_buffer *x = zeros(WEFT_I32, 100000);
  for (int turn = 1; turn <= 2; turn++) {
    OK(weft_launch(stream, kernel("simple.weft", NULL, "add"), weft_range(100000), 1, x));
    EQUAL(((int *)download(x))[99999], turn);
    usleep(50000);
    const double before = processor_seconds();
    usleep(200000);
    CHECK(processor_seconds() - before < 0.05);
  }
}

/* The first group ends only when the last of the same thread's share has run, so another thread must take that. */
static void idle_threads_take_from_a_busy_ones_share(void) {
  const char *text = "KERNEL(k, GROUP(1), INOUT(int, flag)) { EACH_INDEX(i) {\n"
                     "  if (i == 99) atomic_store(flag, 1);\n"
                     "  for (long polls = 0; i == 0 && !atomic_load(flag); polls++) backoff(polls); } }";
  weft_device *cpu = open_with("4");
  weft_stream *own = weft_stream_create(cpu);
  int flag = 0;
  alarm(60);
  weft_launch(own, weft_module_kernel(weft_module_from_string(cpu, "uneven", text, NULL), "k"), weft_range(400),
              weft_buffer_wrap(cpu, WEFT_I32, 1, &flag));
  OK(weft_stream_wait(own));
  alarm(0);
  EQUAL(flag, 1);
  weft_device_close(cpu);
}

/* The first thread's share is trivial. From the third launch on, the heavy half must be claimed in parts: its first
 * group ends only when its last has run. */
static void a_light_share_does_not_hide_a_heavy_one(void) {
  const char *text =
      "KERNEL(k, GROUP(1), VALUE(int, waits), INOUT(uint, x)) { EACH_INDEX(i) { if (i < 200) continue;\n"
      "  uint s = 1; for (int k = 0; k < 20000; k++) s = s * s + 2; atomic_store(x + i, waits + (s & 1));\n"
      "  for (long p = 0; waits && i == 200 && atomic_load(x + 399) != 2; p++) backoff(p); } }";
  weft_device *cpu = open_with("2");
  weft_stream *own = weft_stream_create(cpu);
  weft_kernel *uneven = weft_module_kernel(weft_module_from_string(cpu, "uneven", text, NULL), "k");
  uint32_t x[400] = {0};
  weft_buffer *wrapped = weft_buffer_wrap(cpu, WEFT_U32, 400, x);
  alarm(60);
  for (int turn = 0; turn < 3; turn++) weft_launch(own, uneven, weft_range(400), turn == 2, wrapped);
  OK(weft_stream_wait(own));
  alarm(0);
  EQUAL(x[200], 2);
  weft_device_close(cpu);
}

/* Launches of all sizes, with pauses that let the threads fall asleep at any point. */
static void any_number_of_threads_does_all_the_work(void) {
  enum { N = 20000 };
  for (const char *const *threads = (const char *[]){"1", "2", "5", "9", NULL}; *threads; threads++) {
    int *x = memory(N, sizeof *x), *model = memory(N, sizeof *model);
    weft_device *cpu = open_with(*threads);
    weft_stream *own = weft_stream_create(cpu);
    weft_module *module =
        weft_module_from_string(cpu, "add", "KERNEL(k, INOUT(int, x)) { EACH_INDEX(i) x[i] += 1; }", NULL);
    weft_buffer *wrapped = weft_buffer_wrap(cpu, WEFT_I32, N, x);
    for (int turn = 0; turn < 4000; turn++) {
      const long count = random_below(N >> random_below(15));
      OK(weft_launch(own, weft_module_kernel(module, "k"), weft_range(count), wrapped));
      for (long i = 0; i < count; i++) model[i]++;
      if (random_below(turn < 2000 ? 5 : 900) == 0) OK(weft_stream_wait(own));
      if (random_below(40) == 0) usleep((useconds_t)random_below(1500));
    }
    weft_device_close(cpu);
    CHECK(memcmp(x, model, N * sizeof *model) == 0);
  }
}

static void a_buffers_pages_wait_for_their_first_touch(void) {
  enum { BYTES = 64 << 20, MIDDLE = BYTES / 2 };
  weft_buffer *x = zeros(WEFT_U8, BYTES);
  char *middle = (char *)weft_buffer_native(x) + MIDDLE, *page = middle - (uintptr_t)middle % (size_t)getpagesize();
  unsigned char resident;
  CHECK(mincore(page, 1, &resident) == 0);
  EQUAL(resident & 1, 0);
  OK(weft_fill(stream, x, 1));
  OK(weft_stream_wait(stream));
  CHECK(mincore(page, 1, &resident) == 0 && resident & 1 && *middle == 1);
}

static void use_after_fork(void) {
  REFUSED(weft_stream_wait(stream), WEFT_INVALID, "before a fork");
  NOT_MADE(weft_buffer_create(device, WEFT_I32, 1), WEFT_INVALID, "before a fork");
  weft_stream_destroy(stream);
  weft_device_close(device);
  if (!traits->host_memory) NOT_MADE(weft_device_open(traits->info.spec), WEFT_UNAVAILABLE, "before a fork");
#ifndef __SANITIZE_THREAD__ /* it loses track of the threads that a child starts */
  stream = weft_stream_create(device = MADE(weft_device_open("cpu")));
  EQUAL(*(int *)download(upload(WEFT_I32, 1, (int[]){8})), 8);
#endif
}

static void a_forked_child_gets_an_error_and_can_open_the_cpu(void) {
  OK(weft_launch(stream, kernel("simple.weft", NULL, "slow"), weft_range(64), 100000, zeros(WEFT_I32, 64)));
  in_child(use_after_fork);
}

TEST_MAIN(TEST_ON("cpu", a_light_share_does_not_hide_a_heavy_one),
          TEST_ON("cpu", a_buffers_pages_wait_for_their_first_touch),
          TEST_ON("cpu", affinity_and_the_environment_set_the_count),
          TEST_ON("cpu", a_quota_of_either_version_sets_the_count), TEST_ON("cpu", idle_threads_sleep_and_wake),
          TEST_ON("cpu", idle_threads_take_from_a_busy_ones_share),
          TEST_ON("cpu", any_number_of_threads_does_all_the_work),
          TEST(a_forked_child_gets_an_error_and_can_open_the_cpu))
