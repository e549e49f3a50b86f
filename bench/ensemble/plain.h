/* The baselines' solver and timer: Tsit5 as one would first write it, with a thread or a loop turn for each trajectory.
 * It compiles as C and as CUDA. Define `real`, STATES and INPUTS, include this, and define derivative() and solve(). */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#ifdef __CUDACC__
#define DEVICE static __device__ __forceinline__
#else
#include <tgmath.h>
#define DEVICE static inline
#endif
#define R(x) ((real)(x))
#define EACH(i) for (int i = 0; i < STATES; i++)

DEVICE void derivative(real *rate, const real *y, real parameter);

/* Writes two results. */
DEVICE void solve(real tolerance, const real *inputs, real *results);

/* Tries a step from y, whose derivative is k[0], to z. Returns the squared error over the squared tolerance. */
DEVICE real attempt(const real *y, real k[7][STATES], real *z, real h, real tolerance, real parameter) {
  EACH(i) z[i] = y[i] + h * R(0.161) * k[0][i];
  derivative(k[1], z, parameter);
  EACH(i) z[i] = y[i] + h * (R(-0.008480655492356989) * k[0][i] + R(0.335480655492357) * k[1][i]);
  derivative(k[2], z, parameter);
  EACH(i)
  z[i] =
      y[i] + h * (R(2.8971530571054935) * k[0][i] - R(6.359448489975075) * k[1][i] + R(4.3622954328695815) * k[2][i]);
  derivative(k[3], z, parameter);
  EACH(i)
  z[i] = y[i] + h * (R(5.325864828439257) * k[0][i] - R(11.748883564062828) * k[1][i] +
                     R(7.4955393428898365) * k[2][i] - R(0.09249506636175525) * k[3][i]);
  derivative(k[4], z, parameter);
  EACH(i)
  z[i] = y[i] + h * (R(5.86145544294642) * k[0][i] - R(12.92096931784711) * k[1][i] + R(8.159367898576159) * k[2][i] -
                     R(0.071584973281401) * k[3][i] - R(0.028269050394068383) * k[4][i]);
  derivative(k[5], z, parameter);
  EACH(i)
  z[i] = y[i] + h * (R(0.09646076681806523) * k[0][i] + R(0.01) * k[1][i] + R(0.4798896504144996) * k[2][i] +
                     R(1.379008574103742) * k[3][i] - R(3.290069515436081) * k[4][i] + R(2.324710524099774) * k[5][i]);
  derivative(k[6], z, parameter);
  real sum = 0;
  EACH(i) {
    const real error =
        h * (R(-0.00178001105222577714) * k[0][i] - R(0.0008164344596567469) * k[1][i] +
             R(0.007880878010261995) * k[2][i] - R(0.1447110071732629) * k[3][i] + R(0.5823571654525552) * k[4][i] -
             R(0.45808210592918697) * k[5][i] + R(0.015151515151515152) * k[6][i]);
    const real scaled = error / (tolerance + tolerance * fabs(z[i]));
    sum += scaled * scaled;
  }
  return sum / STATES;
}

DEVICE real growth(real error) { return fminf(fmaxf(0.9F * powf((float)error + 1e-20F, -0.1F), 0.2F), 5); }

#ifdef __CUDACC__
__global__ void solve_all(int jobs, real tolerance, const real *inputs, real *results) {
  const int job = blockIdx.x * blockDim.x + threadIdx.x;
  if (job < jobs) solve(tolerance, inputs + INPUTS * job, results + 2 * job);
}

static real *shared_reals(size_t count) {
  real *memory;
  return cudaMallocManaged(&memory, count * sizeof *memory) == cudaSuccess ? memory : NULL;
}

/* The repeats try each size of block, after one that moves the memory to the device. */
enum { REPEATS = 7 };
static int run(int repeat, int jobs, real tolerance, const real *inputs, real *results) {
  const int block = 64 << repeat % 3;
  solve_all<<<(jobs + block - 1) / block, block>>>(jobs, tolerance, inputs, results);
  return cudaGetLastError() == cudaSuccess && cudaDeviceSynchronize() == cudaSuccess;
}
#else
static real *shared_reals(size_t count) { return malloc(count * sizeof(real)); }

enum { REPEATS = 2 };
static int run(int repeat, int jobs, real tolerance, const real *inputs, real *results) {
  for (int job = 0; job < jobs; job++) solve(tolerance, inputs + INPUTS * job, results + 2 * job);
  return repeat >= 0;
}
#endif

static double now(void) {
  struct timespec clock;
  clock_gettime(CLOCK_MONOTONIC, &clock);
  return clock.tv_sec + 1e-9 * clock.tv_nsec;
}

/* Reads the inputs as raw reals. For each tolerance it prints the best time, and adds the results to a file. */
int main(int argc, char **argv) {
  if (argc < 5) return fprintf(stderr, "usage: %s JOBS INPUTS RESULTS TOLERANCE...\n", argv[0]), 2;
  const int jobs = (int)strtol(argv[1], NULL, 10);
  real *inputs = shared_reals((size_t)INPUTS * jobs), *results = shared_reals((size_t)2 * jobs);
  FILE *in = fopen(argv[2], "rb"), *out = fopen(argv[3], "wb");
  int good = inputs && results && in && out && fread(inputs, INPUTS * sizeof(real), jobs, in) == (size_t)jobs;
  for (int i = 4; good && i < argc; i++) {
    double best = INFINITY;
    for (int repeat = 0; good && repeat < REPEATS; repeat++) {
      const double start = now();
      good = run(repeat, jobs, (real)strtod(argv[i], NULL), inputs, results);
      best = fmin(best, now() - start);
    }
    good = good && fwrite(results, 2 * sizeof(real), jobs, out) == (size_t)jobs && printf("%g\n", best) > 0;
  }
  exit(good && fclose(out) == 0 ? 0 : (fprintf(stderr, "%s failed\n", argv[0]), 1));
}
