// What the runtime's benchmarks share. Each result is checked before its time is printed.
#ifndef BENCH_H
#define BENCH_H

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <random>
#include <string>
#include <vector>
#include <weft.h>

inline weft_device *device;
inline weft_stream *stream;
inline weft_module *kernels[2]; // in f64 and f32
inline std::string folder;      // of this file

inline void require(bool holds, const std::string &what) {
  if (holds) return;
  std::fprintf(stderr, "%s failed. %s\n", what.c_str(), weft_error());
  std::exit(1);
}

// A command line is the folder, then the parts to run if not all.
inline std::vector<std::string> parts;
inline void read_arguments(int count, char **words) {
  require(count > 1, "naming the folder");
  folder = words[1];
  parts.assign(words + 2, words + count);
}
inline bool wants(const std::string &part) { return parts.empty() || std::count(parts.begin(), parts.end(), part); }

inline void finish() { require(weft_stream_wait(stream) == WEFT_OK, "a stream"); }
template <class T = double> weft_kernel *kernel(const char *name) {
  return weft_module_kernel(kernels[sizeof(T) == 4], name);
}

inline void open_device(const char *spec) {
  weft_device_close(device);
  stream = weft_stream_create(device = weft_device_open(spec));
  const std::string path = folder + "/../../kernels/bench/kernels.weft";
  for (const int i : {0, 1})
    require(kernels[i] = weft_module_load(device, path.c_str(), i ? "-Dreal=float" : "-Dreal=double"), "loading");
  const weft_traits *traits = weft_device_traits(device);
  std::printf("\n%s: %s, %d units of %d lanes\n", spec, traits->info.name, traits->units, traits->lanes);
  std::printf("%-44s %12s %12s %8s\n", "", "Weft, us", "other, us", "speed");
}

inline double seconds(const std::function<void()> &work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return values[values.size() / 2];
}

struct result {
  double ours, theirs;
};

// The medians of two measurements, which take turns in blocks. The first of each block warms up.
inline result race(const std::function<double()> &ours, const std::function<double()> &theirs, int repeats = 5) {
  std::vector<double> times[2];
  for (int block = 0; block < 6; block++) {
    for (int i = 0; i <= repeats; i++) {
      const double time = (block % 2 ? theirs : ours)();
      if (i) times[block % 2].push_back(time);
    }
  }
  return {median(times[0]), median(times[1])};
}

inline void print(const std::string &name, result times, double bytes = 0) {
  std::printf("%-44s %12.3f %12.3f %7.2fx", name.c_str(), 1e6 * times.ours, 1e6 * times.theirs,
              times.theirs / times.ours);
  std::printf(bytes ? " %7.0f GB/s\n" : "\n", 1e-9 * bytes / times.ours);
  std::fflush(stdout);
}

// Reals from 0.5 to 1.5, or integers of all 32 bits.
template <class T> std::vector<T> random_values(size_t count) {
  static uint64_t state = 1;
  std::vector<T> values(count);
  for (T &value : values) {
    const uint32_t bits = (state = state * 6364136223846793005 + 1442695040888963407) >> 32;
    value = std::is_integral_v<T> ? T(bits) : T(0.5 + bits * 0x1p-32);
  }
  return values;
}

// A buffer that lasts as long as this object.
template <class T> struct array {
  weft_buffer *buffer;
  explicit array(size_t count) : buffer(weft_buffer_create(device, weft_type_of(T()), count)) {}
  explicit array(const std::vector<T> &values) : array(values.size()) {
    weft_write(stream, buffer, values.data(), values.size() * sizeof(T));
  }
  array(const array &) = delete;
  ~array() { weft_buffer_destroy(buffer); }
  T *pointer() const { return static_cast<T *>(weft_buffer_native(buffer)); }
  std::vector<T> values() const {
    std::vector<T> host(weft_buffer_count(buffer));
    require(weft_read(stream, buffer, host.data(), host.size() * sizeof(T)) == WEFT_OK, "a read");
    return host;
  }
};

template <class T>
void require_same(const array<T> &ours, const array<T> &theirs, double tolerance, const std::string &what) {
  const std::vector<T> a = ours.values(), b = theirs.values();
  require(std::equal(a.begin(), a.end(), b.begin(),
                     [=](double x, double y) { return std::abs(x - y) <= tolerance * (1 + std::abs(y)); }),
          what);
}

using timer = std::function<double(const std::function<void()> &)>;

// The four kernels by hand. Each takes the side or length, the inputs and the output.
struct baselines {
  std::function<void(long, const double *, const double *, double *)> triad;
  std::function<void(long, const double *, double *)> stencil;
  std::function<void(long, const float *, float *)> transpose;
  std::function<void(long, const float *, const float *, float *)> matmul;
};

template <class T, class Ours, class Theirs>
void race_kernel(const timer &time, const std::string &name, long n, size_t count, int arrays, Ours ours,
                 Theirs theirs) {
  const array<T> a(random_values<T>(count)), b(random_values<T>(count)), out(count), reference(count);
  // Both write to one array while they are timed, so that its place in memory favours neither.
  const result times =
      race([&] { return time([&] { ours(a.buffer, b.buffer, out.buffer); }); },
           [&] { return time([&] { theirs(a.pointer(), b.pointer(), out.pointer()); }); }, count < 1 << 22 ? 40 : 5);
  weft_fill(stream, out.buffer, 0);
  ours(a.buffer, b.buffer, out.buffer);
  finish();
  theirs(a.pointer(), b.pointer(), reference.pointer());
  require_same(out, reference, sizeof(T) == 4 ? 1e-5 : 1e-14, name);
  print(name + ", n = " + std::to_string(n), times, double(arrays) * count * sizeof(T));
}

inline void race_kernels(const timer &time, const baselines &by_hand, long length, long cube, long square,
                         long product) {
  const int rows = weft_device_traits(device)->info.is_gpu ? 4 : 1;
  race_kernel<double>(
      time, "triad f64", length, length, 3,
      [&](auto b, auto c, auto a) { weft_launch(stream, kernel("triad"), weft_range(length), 3.0, b, c, a); },
      [&](auto b, auto c, auto a) { by_hand.triad(length, b, c, a); });
  race_kernel<double>(
      time, "7-point stencil f64", cube, cube * cube * cube, 2,
      [&](auto u, auto, auto v) {
        weft_launch(stream, kernel("stencil"), weft_range(cube - 2, cube - 2, cube - 2), cube, u, v);
      },
      [&](auto u, auto, auto v) { by_hand.stencil(cube, u, v); });
  race_kernel<float>(
      time, "transpose f32", square, square * square, 2,
      [&](auto a, auto, auto b) {
        weft_launch(stream, kernel<float>("transpose"), weft_range(square, square / rows), square, a, b);
      },
      [&](auto a, auto, auto b) { by_hand.transpose(square, a, b); });
  race_kernel<float>(
      time, "tiled matmul f32", product, product * product, 0,
      [&](auto a, auto b, auto c) {
        weft_launch(stream, kernel<float>("matmul"), weft_range(product, product), product, a, b, c);
      },
      [&](auto a, auto b, auto c) { by_hand.matmul(product, a, b, c); });
}

// Measures the host's time to queue one launch, with a queue that does not fill.
template <class Launch> auto queueing(Launch launch) {
  return [=] {
    finish();
    const double all = seconds([&] {
      for (int i = 0; i < 200; i++) launch();
    });
    return all / 200;
  };
}

// A replay of 200 empty kernels against launching them, each with its wait.
inline void race_graph(long items) {
  weft_kernel *empty = kernel("empty");
  const auto launch_all = [&] {
    for (int i = 0; i < 200; i++) weft_launch(stream, empty, weft_range(items));
  };
  weft_record_begin(stream);
  launch_all();
  weft_graph *graph = weft_record_end(stream);
  print("graph of 200 (range " + std::to_string(items) + "); other: launches",
        race([&] { return seconds([&] { weft_replay(stream, graph), finish(); }); },
             [&] { return seconds([&] { launch_all(), finish(); }); }, 100));
  weft_graph_destroy(graph);
}

// A define that no run has used makes the cache miss.
inline void time_loading() {
  const std::string path = folder + "/../../examples/saxpy.weft";
  std::vector<double> times[2];
  for (int turn = 0; turn < 5; turn++) {
    const std::string options = "-DRUN=" + std::to_string(std::random_device()());
    for (std::vector<double> &list : times) {
      weft_module *module;
      list.push_back(
          seconds([&] { require(module = weft_module_load(device, path.c_str(), options.c_str()), "loading"); }));
      weft_module_destroy(module);
    }
  }
  print("loading saxpy from the cache; other: cold", {median(times[1]), median(times[0])});
}

#endif
