// The CPU backend beside OpenMP, libm and the standard library. Usage: cpu FOLDER [PART...]
#include <numeric>
#include <omp.h>
#include <thread>

#include "bench.h"

extern "C" void solve_pendulums(int jobs, double *out), solve_rays(int jobs, double *out);

static void triad(long n, const double *__restrict b, const double *__restrict c, double *__restrict a) {
#pragma omp parallel for simd
  for (long i = 0; i < n; i++) a[i] = b[i] + 3 * c[i];
}

static void stencil(long n, const double *__restrict u, double *__restrict v) {
#pragma omp parallel for collapse(2)
  for (long z = 1; z < n - 1; z++)
    for (long y = 1; y < n - 1; y++)
#pragma omp simd
      for (long i = (z * n + y) * n + 1; i < (z * n + y + 1) * n - 1; i++)
        v[i] = 0.25 * u[i] + 0.125 * (u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - n * n] + u[i + n * n]);
}

static void transpose(long n, const float *__restrict a, float *__restrict b) {
#pragma omp parallel for collapse(2)
  for (long top = 0; top < n; top += 32)
    for (long left = 0; left < n; left += 32) {
      float tile[32][33];
      for (int y = 0; y < 32; y++)
        for (int x = 0; x < 32; x++) tile[y][x] = a[(top + y) * n + left + x];
      for (int y = 0; y < 32; y++)
        for (int x = 0; x < 32; x++) b[(left + y) * n + top + x] = tile[x][y];
    }
}

static void matmul(long n, const float *__restrict a, const float *__restrict b, float *__restrict c) {
#pragma omp parallel for collapse(2)
  for (long top = 0; top < n; top += 16)
    for (long left = 0; left < n; left += 16) {
      float sum[16][16] = {}, rows[16][16], columns[16][16];
      for (long first = 0; first < n; first += 16) {
        for (int y = 0; y < 16; y++)
          for (int x = 0; x < 16; x++)
            rows[y][x] = a[(top + y) * n + first + x], columns[y][x] = b[(first + y) * n + left + x];
        for (int y = 0; y < 16; y++)
#pragma omp simd
          for (int x = 0; x < 16; x++)
            for (int k = 0; k < 16; k++) sum[y][x] += rows[y][k] * columns[k][x];
      }
      for (int y = 0; y < 16; y++)
        for (int x = 0; x < 16; x++) c[(top + y) * n + left + x] = sum[y][x];
    }
}

// Each side's idle threads spin for a while, and would take cores from the other. So a change of sides waits for that.
static double timed(const std::function<void()> &work) {
  static const std::type_info *last;
  if (last != &work.target_type()) std::this_thread::sleep_for(std::chrono::milliseconds(30));
  last = &work.target_type();
  return seconds([&] { work(), finish(); });
}

template <class Ours, class Theirs> static result race_timed(Ours ours, Theirs theirs, int repeats = 5) {
  return race([&] { return timed(ours); }, [&] { return timed(theirs); }, repeats);
}

static void launches() {
  weft_kernel *empty = kernel("empty");
  for (const long items : {long(omp_get_max_threads()), 1L << 20}) {
    const result times = race_timed(
        [&] {
          for (int i = 0; i < 2000; i++) weft_launch(stream, empty, weft_range(items)), weft_stream_wait(stream);
        },
        [&] {
          for (int i = 0; i < 2000; i++)
#pragma omp parallel for
            for (long item = 0; item < omp_get_max_threads(); item++) __asm__ volatile("");
        });
    print("empty launch and wait, range " + std::to_string(items), {times.ours / 2000, times.theirs / 2000});
  }
  std::this_thread::sleep_for(std::chrono::milliseconds(30));
  race_graph(1);
  race_graph(1024);
  time_loading();
}

// The memory's bandwidth is that of an OpenMP loop with the same reads and writes.
static void algorithms(long n) {
  const std::string size = ", n = " + std::to_string(n);
  const array<double> x(random_values<double>(n)), sum(1), wanted(1);
  const double *values = x.pointer();
  const result sums = race_timed([&] { weft_reduce(stream, WEFT_SUM, sum.buffer, x.buffer); },
                                 [&] {
                                   double total = 0;
#pragma omp parallel reduction(+ : total)
                                   {
                                     double lanes[32] = {};
#pragma omp for nowait
                                     for (long i = 0; i < n; i += 32)
#pragma omp simd
                                       for (int k = 0; k < 32; k++) lanes[k] += values[i + k];
                                     total += std::accumulate(lanes, lanes + 32, 0.0);
                                   }
                                   *wanted.pointer() = total;
                                 });
  require_same(sum, wanted, 1e-12, "sum");
  print("sum f64" + size, sums, 8.0 * n);

  const array<unsigned> from(random_values<unsigned>(n)), to(n), scanned(n);
  unsigned *in = from.pointer(), *out = to.pointer();
  const result scans = race_timed([&] { weft_inclusive_scan(stream, to.buffer, from.buffer); },
                                  [&] {
#pragma omp parallel for simd
                                    for (long i = 0; i < n; i++) out[i] = in[i] + 1;
                                  });
  weft_inclusive_scan(stream, to.buffer, from.buffer);
  std::inclusive_scan(in, in + n, scanned.pointer());
  require_same(to, scanned, 0, "scan");
  print("scan u32" + size + "; other: a copy", scans, 8.0 * n);
}

static void sort(long n) {
  const std::vector<unsigned> keys = random_values<unsigned>(n);
  const array<unsigned> ours(n), theirs(n);
  const auto fresh = [&](const array<unsigned> &to) { std::copy(keys.begin(), keys.end(), to.pointer()); };
  const result times =
      race([&] { return fresh(ours), seconds([&] { weft_sort(stream, ours.buffer, nullptr), finish(); }); },
           [&] { return fresh(theirs), seconds([&] { std::sort(theirs.pointer(), theirs.pointer() + n); }); },
           n > 1 << 20 ? 1 : 5);
  require_same(ours, theirs, 0, "sort");
  print("sort u32, n = " + std::to_string(n) + "; other: std::sort", times);
}

static void ensemble(const char *name, const char *options, int jobs, void (*solve)(int, double *)) {
  weft_kernel *together =
      weft_module_kernel(weft_module_load(device, (folder + "/ensemble.weft").c_str(), options), "ensemble");
  const array<double> ours(jobs), theirs(jobs);
  const array<int> next(1);
  const result times = race_timed(
      [&] {
        weft_fill(stream, next.buffer, 0), weft_launch(stream, together, weft_range(1), jobs, next.buffer, ours.buffer);
      },
      [&] { solve(jobs, theirs.pointer()); }, 1);
  require_same(ours, theirs, 1e-4, name);
  print(std::to_string(jobs) + " " + name + "; other: scalar C", times);
}

static void simd() {
  const long n = 1 << 16;
  const array<double> x(random_values<double>(n)), ours(n), theirs(n);
  const result times =
      race_timed([&] { weft_launch(stream, kernel("functions"), weft_range(n), x.buffer, ours.buffer); },
                 [&, in = x.pointer(), out = theirs.pointer()] {
                   for (long i = 0; i < n; i++) out[i] = std::sin(in[i]) + std::exp(in[i]) + std::log(std::abs(in[i]));
                 });
  require_same(ours, theirs, 2e-15, "functions");
  print("sin + exp + log f64; other: scalar libm", times);
  ensemble("pendulums", "-DKERR=0", 1024, solve_pendulums);
  ensemble("Kerr rays", "-DKERR=1", 16384, solve_rays);
}

int main(int argc, char **argv) {
  read_arguments(argc, argv);
  setenv("WEFT_THREADS", std::to_string(omp_get_max_threads()).c_str(), 1);
  open_device("cpu");
  if (wants("launches")) launches();
  if (wants("kernels")) race_kernels(timed, {triad, stencil, transpose, matmul}, 100000, 50, 480, 128);
  if (wants("kernels")) race_kernels(timed, {triad, stencil, transpose, matmul}, 1 << 25, 330, 6016, 1008);
  for (const long n : {1L << 10, 1L << 16, 1L << 24, 1L << 26})
    if (wants("algorithms")) algorithms(n);
  if (!wants("simd") && !wants("sort")) return 0;
  setenv("WEFT_THREADS", "1", 1);
  open_device("cpu");
  if (wants("simd")) simd();
  for (const long n : {1L << 10, 1L << 16, 1L << 24})
    if (wants("sort")) sort(n);
}
