/* The baseline: uGIMP, MUSL and Drucker-Prager, a particle at a time, with recomputed weights. As C it is loops on one
 * core; as CUDA it is a thread for each particle, with global atomics. It never sorts.
 *
 *   cc -O3 -march=native -ffast-math -Dreal=double plain.c -lm
 *   nvcc -O3 -arch=sm_90 -x cu -Dreal=float plain.c
 *
 * It shares no code with weft-mpm, so the kinetic energy that it prints also checks that. */
#include "plain.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifndef real
#define real double
#endif

#ifdef __CUDACC__
#define PASS __global__ static void
#define HELPER __device__ static inline
#define EACH(i, n) for (long i = blockIdx.x * 128L + threadIdx.x, once = 1; once && i < (n); once = 0)
#define RUN(pass, n, w) pass<<<((n) + 127) / 128, 128>>>(w)
#define ADD(to, value) atomicAdd(&(to), value)
#define UNROLL _Pragma("unroll")
#define NODE(field, n) w.nodes[(field)*w.node_count + (n)]
static real *reals(size_t count) {
  void *memory = NULL;
  return cudaMallocManaged(&memory, count * sizeof(real)) == cudaSuccess ? (real *)memory : NULL;
}
static int finished(void) { return cudaDeviceSynchronize() == cudaSuccess; }
#else
#define PASS static void
#define HELPER static inline
#define EACH(i, n) for (long i = 0; i < (n); i++)
#define RUN(pass, n, w) pass(w)
#define ADD(to, value) ((to) += (value))
#define UNROLL _Pragma("GCC unroll 3")
#define NODE(field, n) w.nodes[(n)*NODE_FIELDS + (field)]
static real *reals(size_t count) { return calloc(count, sizeof(real)); }
static int finished(void) { return 1; }
#endif

enum { POSITION, OLD_POSITION = 3, VELOCITY = 6, MASS = 9, VOLUME, STRESS, PARTICLE_FIELDS = STRESS + 6 };
enum { NODE_MASS, MOMENTUM, FORCE = 4, REMAPPED = 7, NODE_FIELDS = 10 };
enum { STEPS = 10, MARGIN = 4 };
#define PARTICLE(field) w.particles[(field)*w.count + p]
#define AXES(a) UNROLL for (int a = 0; a < 3; a++)

typedef struct {
  real *particles, *nodes;
  long count, node_count;
  int size[3], wall[3];
  real spacing, step, gravity, bulk, shear, slope;
} world;

/* For a particle half a cell wide; the distance is in cells. */
HELPER void basis(real distance, real *weight, real *slope) {
  const real size = distance < 0 ? -distance : distance, sign = distance < 0 ? -1 : 1;
  if (size < (real)0.25)
    *weight = (real)0.875 - 2 * size * size, *slope = -4 * distance;
  else if (size < (real)0.75)
    *weight = 1 - size, *slope = -sign;
  else if (size < (real)1.25)
    *weight = ((real)1.25 - size) * ((real)1.25 - size), *slope = -2 * sign * ((real)1.25 - size);
  else
    *weight = *slope = 0;
}

/* Runs the statements after `field` for each node that has a weight. */
#define EACH_NODE(field, ...)                                                                       \
  do {                                                                                              \
    real weights[3][3], slopes[3][3];                                                               \
    int first[3];                                                                                   \
    AXES(a) {                                                                                       \
      const real at = PARTICLE((field) + a) / w.spacing + 1;                                        \
      first[a] = (int)(at - (real)0.5);                                                             \
      AXES(k) basis(at - (first[a] + k), &weights[a][k], &slopes[a][k]), slopes[a][k] /= w.spacing; \
    }                                                                                               \
    AXES(i) AXES(j) AXES(k) {                                                                       \
      const real weight = weights[0][i] * weights[1][j] * weights[2][k];                            \
      if (weight == 0) continue;                                                                    \
      const real gradient[3] = {slopes[0][i] * weights[1][j] * weights[2][k],                       \
                                weights[0][i] * slopes[1][j] * weights[2][k],                       \
                                weights[0][i] * weights[1][j] * slopes[2][k]};                      \
      const long n = ((long)(first[0] + i) * w.size[1] + first[1] + j) * w.size[2] + first[2] + k;  \
      (void)gradient;                                                                               \
      __VA_ARGS__                                                                                   \
    }                                                                                               \
  } while (0)

HELPER int pair(int i, int j) { return i == j ? i : i + j == 1 ? 3 : i + j == 3 ? 4 : 5; }

HELPER int is_held(const world w, long n, int axis) {
  const int node = (int)n, index[3] = {node / w.size[2] / w.size[1], node / w.size[2] % w.size[1], node % w.size[2]};
  return index[2] <= 1 || index[axis] <= 1 || index[axis] >= w.wall[axis];
}

PASS clear(const world w) { EACH(i, w.node_count * NODE_FIELDS) w.nodes[i] = 0; }

PASS scatter(const world w) {
  EACH(p, w.count) {
    const real mass = PARTICLE(MASS);
    real momentum[3], stress[6];
    AXES(a) momentum[a] = mass * PARTICLE(VELOCITY + a);
    for (int c = 0; c < 6; c++) stress[c] = -PARTICLE(VOLUME) * PARTICLE(STRESS + c);
    EACH_NODE(
        POSITION, ADD(NODE(NODE_MASS, n), weight * mass); AXES(a) {
          ADD(NODE(MOMENTUM + a, n), weight * momentum[a]);
          ADD(NODE(FORCE + a, n),
              stress[pair(a, 0)] * gradient[0] + stress[pair(a, 1)] * gradient[1] + stress[pair(a, 2)] * gradient[2]);
        });
  }
}

/* Leaves the new velocity in place of the momentum, and its change in place of the force. */
PASS accelerate(const world w) {
  EACH(n, w.node_count) {
    const real mass = NODE(NODE_MASS, n);
    if (mass < (real)1e-36) continue;
    AXES(a) {
      const real before = NODE(MOMENTUM + a, n) / mass;
      const real after =
          is_held(w, n, a) ? 0 : before + w.step * (NODE(FORCE + a, n) / mass + (a == 2 ? w.gravity : 0));
      NODE(MOMENTUM + a, n) = after;
      NODE(FORCE + a, n) = after - before;
    }
  }
}

PASS move(const world w) {
  EACH(p, w.count) {
    real velocity[3], carried[3] = {0, 0, 0};
    AXES(a) velocity[a] = PARTICLE(VELOCITY + a);
    EACH_NODE(POSITION, AXES(a) velocity[a] += weight * NODE(FORCE + a, n),
              carried[a] += weight * NODE(MOMENTUM + a, n););
    const real mass = PARTICLE(MASS);
    EACH_NODE(POSITION, AXES(a) ADD(NODE(REMAPPED + a, n), weight * mass * velocity[a]););
    AXES(a) {
      const real old = PARTICLE(POSITION + a), moved = old + w.step * carried[a];
      PARTICLE(VELOCITY + a) = velocity[a];
      PARTICLE(OLD_POSITION + a) = old;
      PARTICLE(POSITION + a) = moved < 0 ? 0 : moved;
    }
  }
}

PASS remap(const world w) {
  EACH(n, w.node_count) {
    const real mass = NODE(NODE_MASS, n);
    if (mass < (real)1e-36) continue;
    AXES(a) NODE(REMAPPED + a, n) = is_held(w, n, a) ? 0 : NODE(REMAPPED + a, n) / mass;
  }
}

PASS deform(const world w) {
  EACH(p, w.count) {
    real l[3][3] = {{0}}, old[6], stress[6], j2 = 0;
    EACH_NODE(OLD_POSITION, AXES(a) AXES(b) l[a][b] += NODE(REMAPPED + a, n) * gradient[b];);
    AXES(a) AXES(b) l[a][b] *= w.step;
    const real trace = l[0][0] + l[1][1] + l[2][2];
    for (int c = 0; c < 6; c++) old[c] = PARTICLE(STRESS + c);
    AXES(a) AXES(b) {
      if (b < a) continue;
      real sum = old[pair(a, b)] + w.shear * (l[a][b] + l[b][a]) + (a == b ? (w.bulk - 2 * w.shear / 3) * trace : 0);
      AXES(k) sum += ((l[a][k] - l[k][a]) * old[pair(k, b)] + (l[b][k] - l[k][b]) * old[pair(k, a)]) / 2;
      stress[pair(a, b)] = sum;
    }
    const real mean = (stress[0] + stress[1] + stress[2]) / 3, kept = mean < 0 ? mean : 0, allowed = -w.slope * kept;
    AXES(a) stress[a] -= mean, j2 += stress[a] * stress[a] / 2 + stress[3 + a] * stress[3 + a];
    const real scale = j2 > allowed * allowed ? allowed / (real)sqrt(j2) : 1;
    for (int c = 0; c < 6; c++) PARTICLE(STRESS + c) = scale * stress[c] + (c < 3 ? kept : 0);
    PARTICLE(VOLUME) *= 1 + trace;
  }
}

/* The grid is the box around the particles, not the whole scene. */
static int load(FILE *file, world *to) {
  plain_header head;
  if (!file || fread(&head, sizeof head, 1, file) != 1 || head.version != PLAIN_VERSION) return 0;
  world w = {reals((size_t)head.count * PARTICLE_FIELDS),
             NULL,
             (long)head.count,
             1,
             {0, 0, 0},
             {0, 0, 0},
             (real)head.spacing,
             (real)head.step,
             (real)head.gravity,
             (real)head.bulk,
             (real)head.shear,
             (real)head.slope};
  *to = w;
  for (long p = 0; p < w.count; p++) {
    plain_particle one;
    if (!w.particles || fread(&one, sizeof one, 1, file) != 1) return 0;
    for (int a = 0; a < 3; a++) {
      PARTICLE(POSITION + a) = (real)one.position[a];
      PARTICLE(VELOCITY + a) = (real)one.velocity[a];
      w.size[a] = (int)fmax(w.size[a], one.position[a] / head.spacing + MARGIN);
    }
    PARTICLE(MASS) = (real)one.mass;
    PARTICLE(VOLUME) = (real)one.volume;
    for (int c = 0; c < 6; c++) PARTICLE(STRESS + c) = (real)one.stress[c];
  }
  for (int a = 0; a < 3; a++) w.wall[a] = (int)head.cells[a] + 1, w.node_count *= w.size[a];
  w.nodes = reals(w.node_count * NODE_FIELDS);
  *to = w;
  return w.nodes != NULL;
}

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec + 1e-9 * now.tv_nsec;
}

int main(int argc, char **argv) {
  static world w;
  if (argc != 2 || !load(fopen(argv[1], "rb"), &w)) return fputs("usage: plain FILE, from steps --dump\n", stderr), 2;
  double best = 1e30, energy = 0;
  for (int step = 0; step < STEPS; step++) {
    const double start = seconds();
    RUN(clear, w.node_count * NODE_FIELDS, w);
    RUN(scatter, w.count, w);
    RUN(accelerate, w.node_count, w);
    RUN(move, w.count, w);
    RUN(remap, w.node_count, w);
    RUN(deform, w.count, w);
    if (!finished()) return fputs("plain: a kernel failed\n", stderr), 1;
    best = fmin(best, seconds() - start);
  }
  for (long p = 0; p < w.count; p++)
    for (int a = 0; a < 3; a++) energy += 0.5 * PARTICLE(MASS) * PARTICLE(VELOCITY + a) * PARTICLE(VELOCITY + a);
  printf("plain f%d: %.2f M particle-steps/s in its best step; kinetic energy %.9g J after %d steps\n",
         8 * (int)sizeof(real), w.count / best / 1e6, energy, STEPS);
  return 0;
}
