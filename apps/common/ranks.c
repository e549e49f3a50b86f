/* Forms the job, and gives each rank its device. */
#include "ranks.h"

#include <limits.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "json.h"
#include "program.h"
#include "wire.h"

enum { MOST_DEVICES = 64 };

static wire_place place = {.count = 1, .node_count = 1};

int rank_index(void) { return place.index; }

int rank_count(void) { return place.count; }

int ranks_on_node(void) { return place.node_count; }

/* How many processes Open MPI's launcher, MPICH's or Slurm's has started. */
static long launched_processes(void) {
  static const char *const names[] = {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"};
  const char *wanted = getenv("WEFT_MPI");
  if (wanted && strcmp(wanted, "0") == 0) return 1;
  for (size_t i = 0; i < COUNT_OF(names); i++) {
    const char *count = getenv(names[i]);
    if (count) return strtol(count, NULL, 10);
  }
  return 1;
}

static uint64_t digest_text(uint64_t digest, const char *text) {
  do digest = (digest ^ (unsigned char)*text) * 0x100000001b3;
  while (*text++);
  return digest;
}

/* A launcher can also start a script that gives each process work of its own. Joined, those would mix their results. */
static bool ranks_have_one_task(int argc, char **argv) {
  char folder[PATH_MAX];
  uint64_t mine = digest_text(1, getcwd(folder, sizeof folder) ? folder : "");
  for (int i = 1; i < argc; i++) {
    if (strcmp(argv[i], "--device") == 0)
      i++;
    else if (strncmp(argv[i], "--device=", strlen("--device=")) != 0)
      mine = digest_text(mine, argv[i]);
  }
  uint64_t first = mine;
  ranks_broadcast(&first, sizeof first);
  return first == mine || complain("its folder or its arguments are not rank 0's; for separate runs set WEFT_MPI=0");
}

/* Each process writes a timeline, so the other ranks' names get their number. */
static void name_trace(void) {
  const char *name = getenv("WEFT_TRACE");
  char *own = place.index && name && *name ? format_text("%s.%d", name, place.index) : NULL;
  if (own) setenv("WEFT_TRACE", own, 1);
  free(own);
}

void ranks_start(int argc, char **argv) {
  const long launched = launched_processes();
  if (launched <= 1) return;
  const bool formed = wire_join(&place) &&
                      (place.count > 1 || complain("%ld processes were started, but MPI does not join them: use the "
                                                   "launcher of the MPI that this program was built with, or "
                                                   "srun --mpi=pmix; for separate runs set WEFT_MPI=0",
                                                   launched)) &&
                      ranks_have_one_task(argc, argv);
  if (!formed) exit(finish(false));
  name_trace();
}

/* ---- Devices ---- */

/* The node's devices of one kind go round its ranks. The kind is that of the device which `spec` alone would open. */
static void choose_device(const char *spec, weft_device_info *chosen) {
  static weft_device_info list[MOST_DEVICES];
  const size_t total = weft_devices(list, MOST_DEVICES), listed = total < MOST_DEVICES ? total : MOST_DEVICES;
  const weft_device_info *same[MOST_DEVICES];
  int count = 0;
  for (const weft_device_info *it = list; it < list + listed; it++) {
    const bool fits = count   ? strcmp(it->backend, same[0]->backend) == 0 && it->is_gpu == same[0]->is_gpu
                      : *spec ? strcmp(it->backend, spec) == 0
                              : it->is_gpu && !*it->problem;
    if (it->available && fits) same[count++] = it;
  }
  if (count) *chosen = *same[place.node_index % count];
}

typedef struct {
  bool on_cpu;
  cpu_set_t cores[4];
} core_claim;

/* The CPU device counts the cores that the launcher, the affinity and the quota allow; this is one rank's share. */
static bool share_cores(bool on_cpu) {
  core_claim mine = {.on_cpu = on_cpu}, *all = allocate((size_t)place.node_count, sizeof *all);
  if (!all) return false;
  sched_getaffinity(0, sizeof mine.cores, mine.cores);
  wire_gather(true, &mine, sizeof mine, all);
  int sharers = 0, position = 0;
  for (int other = 0; other < place.node_count; other++) {
    CPU_AND_S(sizeof mine.cores, all[other].cores, all[other].cores, mine.cores);
    if (other == place.node_index) position = sharers;
    sharers += all[other].on_cpu && CPU_COUNT_S(sizeof mine.cores, all[other].cores) > 0;
  }
  free(all);
  const char *setting = getenv("WEFT_THREADS");
  if (!on_cpu || sharers <= 1 || (setting && *setting)) return true;
  weft_device *whole = weft_device_open("cpu");
  if (!whole) return complain_weft();
  const int cores = weft_device_traits(whole)->units;
  weft_device_close(whole);
  char threads[32];
  const int share = (int)(split_start(cores, sharers, position + 1) - split_start(cores, sharers, position));
  snprintf(threads, sizeof threads, "%d", share > 1 ? share : 1);
  setenv("WEFT_THREADS", threads, 1);
  return true;
}

weft_device *ranks_open_device(const char *spec) {
  weft_device_info chosen = {0};
  if (place.node_count > 1) {
    if (!spec || !*spec) spec = getenv("WEFT_DEVICE");
    if (!spec) spec = "";
    if (!strchr(spec, ':') && strcmp(spec, "cpu") != 0) choose_device(spec, &chosen);
    if (*chosen.spec) spec = chosen.spec;
    if (!share_cores(!*spec || strncmp(spec, "cpu", strlen("cpu")) == 0)) return NULL;
  }
  weft_device *device = weft_device_open(spec);
  if (!device) (void)complain_weft();
  return device;
}

json_t *ranks_json(const weft_device *device, const char *unit, int64_t amount) {
  const weft_traits *traits = weft_device_traits(device);
  struct {
    int64_t amount;
    int threads;
    char node[HOST_NAME_MAX + 1], device[sizeof traits->info.spec];
  } mine = {.amount = amount, .threads = traits->host_memory ? traits->units : 0},
    *all = allocate((size_t)place.count, sizeof *all);
  if (!all) return NULL;
  gethostname(mine.node, sizeof mine.node - 1);
  memcpy(mine.device, traits->info.spec, sizeof mine.device);
  ranks_gather(&mine, sizeof mine, all);
  json_t *list = json_array();
  for (int rank = 0; rank < place.count; rank++)
    json_array_append_new(list, json_pack("{s:o s:s s:o s:I}", "node", json_from_text(all[rank].node), "device",
                                          all[rank].device, "threads",
                                          all[rank].threads ? json_integer(all[rank].threads) : json_null(), unit,
                                          (json_int_t)all[rank].amount));
  free(all);
  return list;
}
