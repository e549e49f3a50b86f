/* The threads of the CPU device, and its one queue of jobs.
 *
 * There is a seat for each core. Workers hold all but seat 0, which a user's thread takes while it waits, so a launch
 * and its wait need no other thread. If nobody waits, a standby thread fills that seat within 2 ms. One of the
 * seated threads leads: it walks the queue, and opens each job to the team. Idle threads spin briefly, then sleep. */
#include <limits.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "cpu.h"

enum { QUEUE = 512, LOOK_NS = 1500, YIELD_NS = 30000, SPIN_NS = 300000, STANDBY_NS = 1000000, THREAD_STACK = 1 << 20 };

typedef struct {
  cpu_pool *pool;
  int seat;
  pthread_t thread;
} worker;

struct cpu_pool {
  cpu_team team;
  cpu_job *jobs;
  worker *workers; /* the first is the standby */
  int started;
  atomic_bool stopping;

  _Alignas(128) pthread_mutex_t submitting;
  unsigned long written, known_completed; /* jobs in the queue, published or not; and a lower bound of `completed` */

  _Alignas(128) atomic_ulong submitted;
  _Alignas(128) atomic_ulong completed;
  atomic_bool led, seat_taken;
  atomic_bool attended; /* a wait has ended since the standby last looked */

  _Alignas(128) pthread_mutex_t sleeping;
  pthread_cond_t news, seatless_news, standby_news;
  atomic_int sleepers, seatless;
  atomic_bool standby_parked;
  atomic_ulong wake_at; /* the lowest ticket that a sleeper waits for */
};

static void wake(cpu_pool *pool, pthread_cond_t *condition) {
  pthread_mutex_lock(&pool->sleeping);
  pthread_mutex_unlock(&pool->sleeping);
  pthread_cond_broadcast(condition);
}

bool weft_pool_done(cpu_pool *pool, unsigned long ticket) { return pool->completed >= ticket; }
static bool has_work(cpu_pool *pool) { return pool->completed != pool->submitted; }

/* Each sleeper counts itself in before it looks at the queue for the last time, and is counted out by who wakes it. */
static void wake_sleepers(cpu_pool *pool) {
  if (pool->sleepers && atomic_exchange(&pool->sleepers, 0)) wake(pool, &pool->news);
}

static void announce_work(cpu_pool *pool) {
  wake_sleepers(pool);
  if (pool->standby_parked && atomic_exchange(&pool->standby_parked, false)) wake(pool, &pool->standby_news);
}

static void run_job(cpu_pool *pool, int seat, const cpu_job *job) {
  if (job->stamp) {
    *job->stamp = weft_now();
    return;
  }
  cpu_plan plan;
  weft_cpu_plan(job, pool->team.size, &plan);
  if (plan.units == 1 || pool->team.size == 1) {
    weft_team_run_alone(&pool->team, seat, &plan);
    return;
  }
  weft_team_open(&pool->team, &plan);
  wake_sleepers(pool);
  weft_team_finish(&pool->team, seat);
}

/* Runs the queue up to a ticket or to its end, unless another thread leads. */
static bool lead(cpu_pool *pool, int seat, unsigned long ticket) {
  if (pool->led || atomic_exchange(&pool->led, true)) return false;
  for (unsigned long next = pool->completed, end = next; next < ticket; next++) {
    if (next == end && (end = pool->submitted) == next) break;
    run_job(pool, seat, &pool->jobs[next % QUEUE]);
    pool->completed = next + 1;
    if (next + 1 < pool->wake_at) continue;
    pool->wake_at = ULONG_MAX;
    wake(pool, &pool->news);
    pthread_cond_broadcast(&pool->seatless_news);
  }
  pool->led = false;
  if (has_work(pool)) wake_sleepers(pool);
  return true;
}

static void ask_to_be_woken(cpu_pool *pool, unsigned long ticket) {
  for (unsigned long lowest = pool->wake_at; ticket < lowest;)
    if (atomic_compare_exchange_weak(&pool->wake_at, &lowest, ticket)) break;
}

static void sleep_in_seat(cpu_pool *pool, unsigned long round, unsigned long ticket) {
  pthread_mutex_lock(&pool->sleeping);
  pool->sleepers++;
  ask_to_be_woken(pool, ticket);
  if (!pool->stopping && pool->team.round == round && pool->completed < ticket && (pool->led || !has_work(pool)))
    pthread_cond_wait(&pool->news, &pool->sleeping);
  pthread_mutex_unlock(&pool->sleeping);
}

/* Works in a seat until a ticket is done. Only seats 0 and 1 watch the queue, and seat 1 leaves a new job alone for a
 * moment, as its submitter may be about to wait. */
static void serve(cpu_pool *pool, int seat, unsigned long ticket) {
  unsigned long round = 0, seen = ULONG_MAX;
  for (int64_t idle_since = 0, looked = 0; !pool->stopping;) {
    if (seat == 0 && (weft_pool_done(pool, ticket) || lead(pool, seat, ticket))) return;
    const unsigned long current = pool->team.round;
    if (current != round) {
      round = current;
      idle_since = 0;
      if (round & 1) weft_team_help(&pool->team, seat, round);
      continue;
    }
    cpu_pause();
    const int64_t now = weft_now();
    if (!idle_since) idle_since = now;
    if (seat == 1 && now - looked > LOOK_NS) {
      const unsigned long completed = pool->completed;
      const bool waiting = completed != pool->submitted;
      if (waiting && completed == seen && lead(pool, seat, ULONG_MAX)) idle_since = 0;
      seen = waiting ? completed : ULONG_MAX;
      looked = now;
    } else if (now - idle_since > SPIN_NS) {
      sleep_in_seat(pool, round, ticket);
      idle_since = 0;
    } else if (now - idle_since > YIELD_NS) {
      sched_yield();
    }
  }
}

static bool serve_in_first_seat(cpu_pool *pool, unsigned long ticket) {
  if (atomic_exchange(&pool->seat_taken, true)) return false;
  serve(pool, 0, ticket);
  pool->seat_taken = false;
  if (pool->seatless) wake(pool, &pool->seatless_news);
  if (has_work(pool)) announce_work(pool);
  return true;
}

void weft_pool_wait(cpu_pool *pool, unsigned long ticket) {
  if (weft_pool_done(pool, ticket)) return;
  while (!weft_pool_done(pool, ticket) && !serve_in_first_seat(pool, ticket)) {
    pthread_mutex_lock(&pool->sleeping);
    pool->seatless++;
    ask_to_be_woken(pool, ticket);
    if (!weft_pool_done(pool, ticket) && pool->seat_taken) pthread_cond_wait(&pool->seatless_news, &pool->sleeping);
    pool->seatless--;
    pthread_mutex_unlock(&pool->sleeping);
  }
  atomic_store_explicit(&pool->attended, true, memory_order_relaxed);
}

/* Looks at the queue every millisecond while there are new jobs, and otherwise parks. It takes one job at a time, so
 * that a waiting thread soon gets the seat. A thread that waited a moment ago is probably still on that core. */
static void stand_by(cpu_pool *pool) {
  for (unsigned long seen = 0; !pool->stopping;) {
    const bool vacant = !atomic_exchange(&pool->attended, false);
    while (vacant && has_work(pool) && !pool->seatless && serve_in_first_seat(pool, pool->completed + 1)) continue;
    pthread_mutex_lock(&pool->sleeping);
    if (pool->submitted == seen) {
      pool->standby_parked = true;
      if (!pool->stopping && (pool->seat_taken || !has_work(pool)))
        pthread_cond_wait(&pool->standby_news, &pool->sleeping);
      pool->standby_parked = false;
    }
    seen = pool->submitted;
    const int64_t until = weft_now() + STANDBY_NS;
    if (!pool->stopping)
      pthread_cond_timedwait(&pool->standby_news, &pool->sleeping,
                             &(struct timespec){until / 1000000000, until % 1000000000});
    pthread_mutex_unlock(&pool->sleeping);
  }
}

static void *thread_main(void *argument) {
  const worker *self = argument;
  pthread_setname_np(pthread_self(), "weft");
  if (self->seat)
    serve(self->pool, self->seat, ULONG_MAX);
  else
    stand_by(self->pool);
  return NULL;
}

static void publish(cpu_pool *pool) {
  pool->submitted = pool->written;
  announce_work(pool);
}

static cpu_job *next_job(cpu_pool *pool) {
  if (pool->written - pool->known_completed == QUEUE &&
      pool->written - (pool->known_completed = pool->completed) == QUEUE) {
    publish(pool);
    weft_pool_wait(pool, pool->known_completed += QUEUE / 2);
  }
  return &pool->jobs[pool->written++ % QUEUE];
}

static weft_status reserve_stacks(cpu_pool *pool, const cpu_kernel *kernel) {
  if (kernel->stack_bytes <= CPU_SMALL_STACK || kernel->stack_bytes + THREAD_STACK <= pool->team.stack_bytes)
    return WEFT_OK;
  publish(pool);
  weft_pool_wait(pool, pool->written);
  return weft_team_set_stacks(&pool->team, (kernel->stack_bytes / THREAD_STACK + 2) * THREAD_STACK);
}

weft_status weft_pool_submit(cpu_pool *pool, const weft_command *commands, size_t count, weft_fault *faults,
                             atomic_ulong *ticket) {
  weft_status status = WEFT_OK;
  pthread_mutex_lock(&pool->submitting);
  for (const weft_command *command = commands; command < commands + count; command++) {
    const bool is_launch = command->action == WEFT_DO_LAUNCH;
    if (is_launch && (status = reserve_stacks(pool, command->kernel->state)) != WEFT_OK) break;
    cpu_job *job = next_job(pool);
    job->command = *command;
    job->faults = faults;
    job->stamp = NULL;
    for (size_t at = 0; is_launch && at < command->kernel->block_bytes; at += 16)
      memcpy(job->block + at, command->block + at, 16);
  }
  atomic_store_explicit(ticket, pool->written, memory_order_release);
  publish(pool);
  pthread_mutex_unlock(&pool->submitting);
  return status;
}

void weft_pool_stamp(cpu_pool *pool, _Atomic int64_t *stamp, atomic_ulong *ticket) {
  pthread_mutex_lock(&pool->submitting);
  if (pool->completed == pool->written) {
    *stamp = weft_now();
  } else {
    next_job(pool)->stamp = stamp;
    publish(pool);
  }
  *ticket = pool->written;
  pthread_mutex_unlock(&pool->submitting);
}

/* The threads block all signals but their own faults, so that the program's handlers run where it expects them. */
static int start_threads(cpu_pool *pool) {
  sigset_t blocked, before;
  sigfillset(&blocked);
  for (const int *fault = (const int[]){SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF, 0}; *fault; fault++)
    sigdelset(&blocked, *fault);
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, THREAD_STACK);
  int error = 0;
  while (!error && pool->started < pool->team.size) {
    worker *next = &pool->workers[pool->started];
    *next = (worker){.pool = pool, .seat = pool->started};
    if (!(error = pthread_create(&next->thread, &attributes, thread_main, next))) pool->started++;
  }
  pthread_attr_destroy(&attributes);
  pthread_sigmask(SIG_SETMASK, &before, NULL);
  return error;
}

cpu_pool *weft_pool_create(int threads) {
  cpu_pool *pool = aligned_alloc(_Alignof(cpu_pool), sizeof *pool);
  cpu_seat *seats = aligned_alloc(_Alignof(cpu_seat), (size_t)threads * sizeof *seats);
  cpu_job *jobs = aligned_alloc(_Alignof(cpu_job), QUEUE * sizeof *jobs);
  worker *workers = calloc((size_t)threads, sizeof *workers);
  if (!pool || !seats || !jobs || !workers) {
    free(pool);
    free(seats);
    free(jobs);
    free(workers);
    weft_out_of_memory();
    return NULL;
  }
  memset(seats, 0, (size_t)threads * sizeof *seats);
  *pool = (cpu_pool){.team = {.size = threads, .seats = seats},
                     .jobs = jobs,
                     .workers = workers,
                     .wake_at = ULONG_MAX,
                     .submitting = PTHREAD_MUTEX_INITIALIZER,
                     .sleeping = PTHREAD_MUTEX_INITIALIZER,
                     .news = PTHREAD_COND_INITIALIZER,
                     .seatless_news = PTHREAD_COND_INITIALIZER};
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
  pthread_cond_init(&pool->standby_news, &attributes);
  const int error = start_threads(pool);
  if (!error) return pool;
  weft_pool_destroy(pool);
  weft_fail(WEFT_NO_MEMORY, "%d threads cannot be started (%s); WEFT_THREADS sets fewer", threads, strerror(error));
  return NULL;
}

void weft_pool_destroy(cpu_pool *pool) {
  pool->stopping = true;
  wake(pool, &pool->news);
  wake(pool, &pool->standby_news);
  for (int i = 0; i < pool->started; i++) pthread_join(pool->workers[i].thread, NULL);
  weft_team_set_stacks(&pool->team, 0);
  free(pool->team.seats);
  free(pool->jobs);
  free(pool->workers);
  free(pool);
}
