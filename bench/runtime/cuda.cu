// The CUDA backend beside hand-written CUDA and CUB, in one stream. Usage: cuda FOLDER [PART...]
#include <cub/cub.cuh>
#include <cuda.h>

#include "bench.h"

static cudaStream_t native;

__global__ void empty() {}

__global__ void triad(long n, const double *__restrict__ b, const double *__restrict__ c, double *__restrict__ a) {
  const long i = blockIdx.x * 256L + threadIdx.x;
  if (i < n) a[i] = b[i] + 3 * c[i];
}

__global__ void stencil(long n, const double *__restrict__ u, double *__restrict__ v) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x + 1, y = blockIdx.y * blockDim.y + threadIdx.y + 1;
  const long i = ((blockIdx.z + 1) * n + y) * n + x;
  if (x < n - 1 && y < n - 1)
    v[i] = 0.25 * u[i] + 0.125 * (u[i - 1] + u[i + 1] + u[i - n] + u[i + n] + u[i - n * n] + u[i + n * n]);
}

__global__ void transpose(long n, const float *__restrict__ a, float *__restrict__ b) {
  __shared__ float tile[32][33];
  const long left = blockIdx.x * 32, top = blockIdx.y * 32;
  for (int j = 0; j < 32; j += 8)
    tile[threadIdx.y + j][threadIdx.x] = a[(top + threadIdx.y + j) * n + left + threadIdx.x];
  __syncthreads();
  for (int j = 0; j < 32; j += 8)
    b[(left + threadIdx.y + j) * n + top + threadIdx.x] = tile[threadIdx.x][threadIdx.y + j];
}

__global__ void matmul(long n, const float *__restrict__ a, const float *__restrict__ b, float *__restrict__ c) {
  __shared__ float rows[16][16], columns[16][16];
  const long x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
  float sum = 0;
  for (long first = 0; first < n; first += 16) {
    rows[threadIdx.y][threadIdx.x] = a[y * n + first + threadIdx.x];
    columns[threadIdx.y][threadIdx.x] = b[(first + threadIdx.y) * n + x];
    __syncthreads();
    for (int k = 0; k < 16; k++) sum += rows[threadIdx.y][k] * columns[k][threadIdx.x];
    __syncthreads();
  }
  c[y * n + x] = sum;
}

// The device's time for one of several runs back to back.
static double timed(const std::function<void()> &work) {
  static weft_event *start = weft_event_create(device), *end = weft_event_create(device);
  const int runs = 5;
  double time = 0;
  work();
  weft_event_record(start, stream);
  for (int run = 0; run < runs; run++) work();
  weft_event_record(end, stream);
  require(weft_event_elapsed(start, end, &time) == WEFT_OK && cudaGetLastError() == cudaSuccess, "timing");
  return time / runs;
}

template <class Ours, class Theirs> static result race_timed(Ours ours, Theirs theirs) {
  return race([&] { return timed(ours); }, [&] { return timed(theirs); });
}

static void launches() {
  weft_kernel *ours = kernel("empty");
  CUfunction theirs;
  require(cudaGetFuncBySymbol(&theirs, (void *)empty) == cudaSuccess, "finding a kernel");
  const auto by_weft = queueing([=] { weft_launch(stream, ours, weft_range(1)); });
  print("queued launch; other: cuLaunchKernel",
        race(by_weft, queueing([=] { cuLaunchKernel(theirs, 1, 1, 1, 256, 1, 1, 0, native, nullptr, nullptr); }), 100));
  CUcontext context;
  cuCtxPopCurrent(&context);
  std::vector<double> times(300);
  for (double &time : times) time = by_weft();
  cuCtxPushCurrent(context);
  std::printf("%-44s %12.3f\n", "the same with no current context", 1e6 * median(times));
}

static void overlap() {
  weft_stream *streams[4];
  for (weft_stream *&each : streams) each = weft_stream_create(device);
  const array<unsigned> out(4);
  const auto spread = [&](int count) {
    return seconds([&] {
      for (int i = 0; i < 4; i++)
        weft_launch(streams[i % count], kernel("spin"), weft_range(1), 300000, weft_slice(out.buffer, i, 1));
      for (weft_stream *each : streams) require(weft_stream_wait(each) == WEFT_OK, "a stream");
    });
  };
  print("4 kernels in 4 streams; other: in one", race([&] { return spread(4); }, [&] { return spread(1); }));
}

static void algorithms(long n) {
  const std::string size = ", n = 2^" + std::to_string(std::ilogb(n));
  size_t room = 12 * n + (1 << 24);
  const array<unsigned char> scratch(room);
  {
    const array<double> x(random_values<double>(n)), ours(1), theirs(1);
    const result times = race_timed(
        [&] { weft_reduce(stream, WEFT_SUM, ours.buffer, x.buffer); },
        [&] { cub::DeviceReduce::Sum(scratch.pointer(), room, x.pointer(), theirs.pointer(), int(n), native); });
    require_same(ours, theirs, 1e-12, "sum");
    print("sum f64" + size, times, 8.0 * n);
  }
  const array<unsigned> keys(random_values<unsigned>(n)), ours(n), theirs(n), our_values(n), their_values(n), spare(n),
      spare_values(n);
  const result scans = race_timed([&] { weft_inclusive_scan(stream, ours.buffer, keys.buffer); },
                                  [&] {
                                    cub::DeviceScan::InclusiveSum(scratch.pointer(), room, keys.pointer(),
                                                                  theirs.pointer(), int(n), native);
                                  });
  require_same(ours, theirs, 0, "scan");
  print("scan u32" + size, scans, 8.0 * n);

  // Both sort in place, and the time to restore the input is taken off both.
  weft_copy(stream, spare.buffer, ours.buffer);
  const array<unsigned> values(spare.values());
  const auto restore = [&](const array<unsigned> &k, const array<unsigned> &v) {
    weft_copy(stream, k.buffer, keys.buffer), weft_copy(stream, v.buffer, values.buffer);
  };
  const double restoring = median({timed([&] { restore(ours, our_values); }), timed([&] { restore(ours, our_values); }),
                                   timed([&] { restore(ours, our_values); })});
  const result sorts =
      race_timed([&] { restore(ours, our_values), weft_sort_pairs(stream, ours.buffer, our_values.buffer, nullptr); },
                 [&] {
                   restore(theirs, their_values);
                   cub::DoubleBuffer<unsigned> k(theirs.pointer(), spare.pointer()),
                       v(their_values.pointer(), spare_values.pointer());
                   cub::DeviceRadixSort::SortPairs(scratch.pointer(), room, k, v, int(n), 0, 32, native);
                   if (k.selector)
                     weft_copy(stream, theirs.buffer, spare.buffer),
                         weft_copy(stream, their_values.buffer, spare_values.buffer);
                 });
  require_same(ours, theirs, 0, "sort");
  require_same(our_values, their_values, 0, "sort");
  print("sort u32 pairs" + size, {sorts.ours - restoring, sorts.theirs - restoring});
}

int main(int argc, char **argv) {
  read_arguments(argc, argv);
  open_device("cuda");
  native = static_cast<cudaStream_t>(weft_stream_native(stream));
  require(cudaSetDevice(0) == cudaSuccess, "starting CUDA");
  const auto blocks = [](long n, int size) { return unsigned((n + size - 1) / size); };
  const baselines by_hand = {
      [=](long n, auto b, auto c, auto a) { triad<<<blocks(n, 256), 256, 0, native>>>(n, b, c, a); },
      [=](long n, auto u, auto v) {
        stencil<<<dim3(blocks(n - 2, 128), blocks(n - 2, 2), n - 2), dim3(128, 2), 0, native>>>(n, u, v);
      },
      [=](long n, auto a, auto b) { transpose<<<dim3(n / 32, n / 32), dim3(32, 8), 0, native>>>(n, a, b); },
      [=](long n, auto a, auto b, auto c) { matmul<<<dim3(n / 16, n / 16), dim3(16, 16), 0, native>>>(n, a, b, c); }};
  if (wants("launches")) launches(), race_graph(1), overlap(), time_loading();
  if (wants("kernels")) race_kernels(timed, by_hand, 3000017, 150, 2016, 512);
  if (wants("kernels")) race_kernels(timed, by_hand, 1 << 26, 386, 8192, 2048);
  for (const int power : {10, 16, 24, 26})
    if (wants("algorithms")) algorithms(1L << power);
}
