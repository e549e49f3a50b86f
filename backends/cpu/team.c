/* Shares one job among threads. Each seat has a contiguous share of the units, the same from job to job, so that a
 * thread meets the pages that it touched first. A thread that ends its share claims from the others'. The leader never
 * waits for a thread that has not begun. */
#include <errno.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "cpu.h"

enum { GUARD_BYTES = 64 << 10, PATIENCE_NS = 1500, UNEVEN_NS = 10000 };

typedef struct {
  const cpu_plan *plan;
  long from, to;
} call;
static _Thread_local const call *pending_call;

static void make_pending_call(void) { weft_cpu_run(pending_call->plan, pending_call->from, pending_call->to); }

static void run_on_stack(const cpu_team *team, int seat, const call *it) {
  ucontext_t back, there;
  getcontext(&there);
  there.uc_stack = (stack_t){.ss_sp = team->seats[seat].stack + GUARD_BYTES, .ss_size = team->stack_bytes};
  there.uc_link = &back;
  pending_call = it;
  makecontext(&there, make_pending_call, 0);
  swapcontext(&back, &there);
  pending_call = NULL;
}

static void run(const cpu_team *team, int seat, const cpu_plan *plan, long from, long to) {
  if (plan->needs_stack)
    run_on_stack(team, seat, &(call){plan, from, to});
  else
    weft_cpu_run(plan, from, to);
}

void weft_team_run_alone(cpu_team *team, int seat, const cpu_plan *plan) { run(team, seat, plan, 0, plan->units); }

/* Runs what is left of one share, in claims that shrink towards its end. Returns how many units that was. */
static long work_off(cpu_team *team, int seat, cpu_seat *share) {
  const cpu_plan *plan = &team->plan;
  long done = 0;
  for (long from = atomic_load_explicit(&share->next, memory_order_relaxed); from < share->end;) {
    const long left = share->end - from;
    const long wanted = plan->least >= left ? left : WEFT_MIN_OF(left / 4, plan->units / team->size / 16);
    const long to = from + WEFT_MIN_OF(left, WEFT_MAX_OF(wanted, plan->least));
    if (!atomic_compare_exchange_weak(&share->next, &from, to)) continue;
    run(team, seat, plan, from, to);
    done += to - from;
    from = to;
  }
  return done;
}

static long take_from_others(cpu_team *team, int seat) {
  long done = 0;
  for (int other = 0; other < team->size; other++) __builtin_prefetch(&team->seats[other]);
  for (int other = seat + 1; other < team->size; other++) done += work_off(team, seat, &team->seats[other]);
  for (int other = 0; other < seat; other++) done += work_off(team, seat, &team->seats[other]);
  return done;
}

void weft_team_open(cpu_team *team, const cpu_plan *plan) {
  const long each = plan->units / team->size, extra = plan->units % team->size;
  team->plan = *plan;
  for (long seat = 0, from = 0; seat < team->size; from = team->seats[seat++].end) {
    atomic_store_explicit(&team->seats[seat].next, from, memory_order_relaxed);
    team->seats[seat].end = from + each + (seat < extra);
  }
  /* The round's second bit tells helpers that the job is brief, without their touching the plan. */
  team->round = (atomic_load_explicit(&team->round, memory_order_relaxed) | 3) + 2 + 2 * plan->is_brief;
}

void weft_team_finish(cpu_team *team, int seat) {
  const int64_t start = weft_now();
  long done = work_off(team, seat, &team->seats[seat]);
  done += take_from_others(team, seat);
  const int64_t end = weft_now();
  team->round++;
  for (int other = 0; other < team->size; other++) {
    for (int spins = 0; team->seats[other].busy; spins += spins < 4000) {
      if (spins < 2000)
        cpu_pause();
      else if (spins < 4000)
        sched_yield();
      else
        nanosleep(&(struct timespec){0, 20000}, NULL);
    }
  }
  /* A long wait means that other units were heavier than the leader's, and that the next claims should be smaller. */
  const int64_t waited = done < team->plan.units ? weft_now() - end : 0;
  weft_cpu_learn(&team->plan, done, end - start + (waited > UNEVEN_NS ? waited : 0));
}

/* Whether the round is still open after a pause. */
static bool outlasts(cpu_team *team, unsigned long round, int64_t nanoseconds) {
  for (const int64_t until = weft_now() + nanoseconds; team->round == round && weft_now() < until;) cpu_pause();
  return team->round == round;
}

/* Either the leader sees the seat's flag after it closes the round, or this thread sees the round closed. */
static void join(cpu_team *team, int seat, unsigned long round, bool takes_from_others) {
  for (size_t at = 0; at < sizeof team->plan; at += 64) __builtin_prefetch((char *)&team->plan + at);
  team->seats[seat].busy = true;
  if (team->round == round) {
    __builtin_prefetch(&team->plan.job->faults);
    __builtin_prefetch(team->plan.job->block + 48);
    work_off(team, seat, &team->seats[seat]);
    if (takes_from_others) take_from_others(team, seat);
  }
  atomic_store_explicit(&team->seats[seat].busy, false, memory_order_release);
}

/* An even job ends about when each share does, and looking at all the seats would only delay that. */
void weft_team_help(cpu_team *team, int seat, unsigned long round) {
  /* Even looking at the round would slow a brief job's leader, which writes to it. */
  if (round & 2)
    for (const int64_t until = weft_now() + PATIENCE_NS; weft_now() < until;) cpu_pause();
  if (team->round != round) return;
  join(team, seat, round, false);
  if (outlasts(team, round, 2 * PATIENCE_NS)) join(team, seat, round, true);
}

weft_status weft_team_set_stacks(cpu_team *team, size_t bytes) {
  for (int seat = 0; seat < team->size; seat++) {
    if (team->seats[seat].stack) munmap(team->seats[seat].stack, GUARD_BYTES + team->stack_bytes);
    team->seats[seat].stack = NULL;
  }
  team->stack_bytes = bytes;
  for (int seat = 0; bytes && seat < team->size; seat++) {
    char *stack =
        mmap(NULL, GUARD_BYTES + bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED) {
      const int error = errno;
      weft_team_set_stacks(team, 0);
      return weft_fail(WEFT_NO_MEMORY, "a kernel needs a stack of %zu bytes in each thread: %s", bytes,
                       strerror(error));
    }
    mprotect(stack, GUARD_BYTES, PROT_NONE);
    team->seats[seat].stack = stack;
  }
  return WEFT_OK;
}
