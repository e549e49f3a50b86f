/* What the files of the CPU backend share. */
#ifndef WEFT_CPU_H
#define WEFT_CPU_H

#include "../../core/backend.h"

/* Runs the groups `from` to `to` of a grid. */
typedef void cpu_entry(const weft_grid *, weft_fault *, const char *block, long from, long to);

typedef struct {
  cpu_entry *entry;
  size_t stack_bytes;
  _Atomic float item_ns; /* what an item took in the last launch; 0 before the first */
} cpu_kernel;

/* One command, or a mark, in the queue of a pool. */
typedef struct {
  _Alignas(64) weft_command command;
  weft_fault *faults;
  _Atomic int64_t *stamp; /* if not NULL, the job only stores the time here */
  _Alignas(16) char block[WEFT_MAX_BLOCK_BYTES];
} cpu_job;

/* A job as units of work that can run in any order. */
typedef struct {
  const cpu_job *job;
  cpu_entry *entry; /* NULL unless it is a launch; this and the next spare helpers a chain of cache misses */
  bool needs_stack;
  weft_grid grid;
  long units;
  long least;    /* units that are worth one claim */
  bool is_brief; /* likely to be over before a second thread could help */
} cpu_plan;

/* ---- job.c ---- */

void weft_cpu_plan(const cpu_job *job, int threads, cpu_plan *plan);
void weft_cpu_run(const cpu_plan *plan, long from, long to);
void weft_cpu_learn(const cpu_plan *plan, long units, int64_t nanoseconds);

/* ---- team.c: the threads that share one job ---- */

#define CPU_SMALL_STACK (64 << 10) /* a kernel that needs more runs on a stack of its seat's */

typedef struct {
  _Alignas(128) atomic_long next; /* of this seat's share of the units */
  long end;
  atomic_bool busy;
  char *stack;
} cpu_seat;

typedef struct {
  int size;
  cpu_seat *seats;
  size_t stack_bytes;
  _Alignas(128) atomic_ulong round; /* odd while a job is open to helpers */
  _Alignas(128) cpu_plan plan;
} cpu_team;

/* The leader calls these two, with a plan of several units; between them it wakes those who sleep. */
void weft_team_open(cpu_team *team, const cpu_plan *plan);
void weft_team_finish(cpu_team *team, int seat);

void weft_team_help(cpu_team *team, int seat, unsigned long round);
void weft_team_run_alone(cpu_team *team, int seat, const cpu_plan *plan);

/* Resizes the seats' stacks while no job runs; 0 frees them. */
weft_status weft_team_set_stacks(cpu_team *team, size_t bytes);

/* ---- pool.c ---- */

typedef struct cpu_pool cpu_pool;
cpu_pool *weft_pool_create(int threads);
void weft_pool_destroy(cpu_pool *pool);

/* Jobs run in the order of their tickets, from 1. Each call stores the ticket of its last job. */
weft_status weft_pool_submit(cpu_pool *, const weft_command *commands, size_t count, weft_fault *,
                             atomic_ulong *ticket);
void weft_pool_stamp(cpu_pool *pool, _Atomic int64_t *stamp, atomic_ulong *ticket);
void weft_pool_wait(cpu_pool *pool, unsigned long ticket);
bool weft_pool_done(cpu_pool *pool, unsigned long ticket);

/* ---- machine.c ---- */

weft_status weft_cpu_describe(const weft_backend *backend, int index, weft_device_info *info);
weft_status weft_cpu_aim(weft_target *target);
weft_status weft_cpu_free_memory(weft_device *device, size_t *bytes);

/* ---- compiler.c, loader.c and report.c ---- */

#define CPU_DEBUGGING "#define WEFT_DEBUG 1\n" /* is in the target's defines under WEFT_DEBUG */

/* Sets the target's compiler, or its problem. */
void weft_cpu_find_compiler(weft_target *target);
weft_status weft_cpu_compile(const weft_target *target, const weft_source *source, weft_binary *binary);
weft_status weft_cpu_load(weft_module *module, const weft_binary *binary);
void weft_cpu_unload(weft_module *module);
size_t weft_cpu_stack_bytes(const weft_binary *binary, const weft_kernel *kernel);
weft_status weft_cpu_report(const weft_target *, const weft_source *, const weft_binary *, const weft_kernel *kernels,
                            weft_report *);

static inline void cpu_pause(void) {
#if defined __x86_64__
  __builtin_ia32_pause();
#elif defined __aarch64__
  __asm__ __volatile__("isb");
#endif
}

#endif
