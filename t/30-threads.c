/* The CPU's threads: how many start, that they sleep and share work, and what a fork leaves. */

#include <sched.h>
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

static int units(void) {
  weft_device *cpu = MADE(weft_device_open("cpu"));
  const int count = weft_device_traits(cpu)->units;
  weft_device_close(cpu);
  return count;
}

static void count_threads(void) {
  setenv("WEFT_THREADS", "many", 1);
  NOT_MADE(weft_device_open("cpu"), WEFT_INVALID, "WEFT_THREADS", "many");
  setenv("WEFT_THREADS", "5", 1);
  EQUAL(units(), 5);
  unsetenv("WEFT_THREADS");
  cpu_set_t one = {0};
  CPU_SET(sched_getcpu(), &one);
  CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
  EQUAL(units(), 1);
}
static void affinity_and_the_environment_set_the_count(void) { in_child(count_threads); }

static void plant(const char *root, const char *path, const char *text) {
  char *full = (char *)format("%s/%s", root, path);
  for (char *slash = full; (slash = strchr(slash + 1, '/')); *slash = '/') {
    *slash = 0;
    mkdir(full, 0700);
  }
  write_text(full, text);
}

static void check_quota(void) {
  unsetenv("WEFT_THREADS");
  weft_device *cpu = MADE(weft_device_open("cpu"));
  EQUAL(weft_device_traits(cpu)->units, 1);
  NOT_MADE(weft_buffer_create(cpu, WEFT_U8, 2000000), WEFT_NO_MEMORY, "1000000 bytes");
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
    in_child(check_quota);
    fake_root = NULL;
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
static void balance(void) {
  setenv("WEFT_THREADS", "4", 1);
  stream = weft_stream_create(device = MADE(weft_device_open("cpu")));
  const char *text =
      "KERNEL(k, GROUP(1), INOUT(int, flag)) {\n"
      "  EACH_INDEX(i) { if (i == 99) atomic_store(flag, 1); while (i == 0 && !atomic_load(flag)) {} }\n}";
  weft_buffer *flag = zeros(WEFT_I32, 1);
  OK(weft_launch(stream, weft_module_kernel(weft_module_from_string(device, "uneven", text, NULL), "k"),
                 weft_range(400), flag));
  EQUAL(*(int *)download(flag), 1);
}
static void idle_threads_take_from_a_busy_ones_share(void) { in_child(balance); }

/* Launches of all sizes, with pauses that let the threads fall asleep at any point. */
static void stress(void) {
  enum { N = 20000 };
  stream = weft_stream_create(device = MADE(weft_device_open("cpu")));
  const char *text = "KERNEL(k, INOUT(int, x)) { EACH_INDEX(i) x[i] += 1; }";
  weft_kernel *add = weft_module_kernel(weft_module_from_string(device, "add", text, NULL), "k");
  weft_buffer *x = zeros(WEFT_I32, N);
  int *model = memory(N, sizeof *model);
  for (int turn = 0; turn < 4000; turn++) {
    const long count = random_below(N >> random_below(15));
    OK(weft_launch(stream, add, weft_range(count), x));
    for (long i = 0; i < count; i++) model[i]++;
    if (random_below(turn < 2000 ? 5 : 900) == 0) OK(weft_stream_wait(stream));
    if (random_below(40) == 0) usleep((useconds_t)random_below(1500));
  }
  CHECK(memcmp(download(x), model, N * sizeof *model) == 0);
  weft_device_close(device);
}

static void any_number_of_threads_does_all_the_work(void) {
  for (int threads = 1; threads < 10; threads += threads) {
    const char *before = getenv("WEFT_THREADS") ? format("%s", getenv("WEFT_THREADS")) : "";
    setenv("WEFT_THREADS", format("%d", threads + (threads > 2)), 1);
    in_child(stress);
    setenv("WEFT_THREADS", before, 1);
  }
}

static void use_after_fork(void) {
  REFUSED(weft_stream_wait(stream), WEFT_INVALID, "before a fork");
  NOT_MADE(weft_buffer_create(device, WEFT_I32, 1), WEFT_INVALID, "before a fork");
  weft_stream_destroy(stream);
  weft_device_close(device);
  if (!traits->host_memory) NOT_MADE(weft_device_open(traits->info.spec), WEFT_UNAVAILABLE, "before a fork");
  stream = weft_stream_create(device = MADE(weft_device_open("cpu")));
  EQUAL(*(int *)download(upload(WEFT_I32, 1, (int[]){8})), 8);
}

static void a_forked_child_gets_an_error_and_can_open_the_cpu(void) {
  OK(weft_launch(stream, kernel("simple.weft", NULL, "slow"), weft_range(64), 100000, zeros(WEFT_I32, 64)));
  in_child(use_after_fork);
}

TEST_MAIN(TEST_ON("cpu", affinity_and_the_environment_set_the_count),
          TEST_ON("cpu", a_quota_of_either_version_sets_the_count), TEST_ON("cpu", idle_threads_sleep_and_wake),
          TEST_ON("cpu", idle_threads_take_from_a_busy_ones_share),
          TEST_ON("cpu", any_number_of_threads_does_all_the_work),
          TEST(a_forked_child_gets_an_error_and_can_open_the_cpu))
