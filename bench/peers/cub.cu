// CUB's side of the cases, on the same data as clkit's. Scratch memory is allocated ahead,
// counts have 32 bits, and a total or a count reaches the host, as clkit's does.

#include <cub/device/device_histogram.cuh>
#include <cub/device/device_partition.cuh>
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_run_length_encode.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_segmented_radix_sort.cuh>
#include <cub/device/device_segmented_reduce.cuh>
#include <cub/device/device_segmented_sort.cuh>
#include <cub/device/device_select.cuh>
#include <cuda/std/functional>

// Times a CUB call, which is first asked for the size of its scratch memory.
template <class Call> void time_cub(Timer &timer, Call call, std::function<void()> reset = [] {}) {
    size_t bytes = 0;
    must(call(nullptr, bytes));
    Array<char> scratch(bytes + 1);
    timer([&] { must(call(scratch.at, bytes)); }, reset);
}

#define CALL(function, ...) [&](void *scratch, size_t &bytes) { return cub::function(scratch, bytes, __VA_ARGS__); }

static bool sum(Timer &t, int n) {
    Array<float> x(n, Floats(t, n));
    auto total = pinned<float>();
    time_cub(t, CALL(DeviceReduce::Sum, x.at, total, n));
    return near(t, total, 1);
}

static bool least(Timer &t, int n) {
    Array<float> x(n, Floats(t, n, -0.5f));
    auto found = pinned<float>();
    time_cub(t, CALL(DeviceReduce::Min, x.at, found, n));
    return exact(t, found, 1);
}

static bool max_index(Timer &t, int n) {
    Array<float> x(n, Floats(t, n));
    auto found = pinned<cub::KeyValuePair<int, float>>();
    time_cub(t, CALL(DeviceReduce::ArgMax, x.at, found, n));
    return exact(t, &found->key, 1);
}

static bool scan(Timer &t, int n) {
    Array<float> x(n, Floats(t, n)), y(n);
    time_cub(t, CALL(DeviceScan::InclusiveSum, x.at, y.at, n));
    return near(t, y.at, n);
}

struct AboveHalf {
    __device__ bool operator()(float x) const { return x > 0.5f; }
};

static bool filter(Timer &t, int n) {
    Array<float> x(n, Floats(t, n)), y(n);
    auto kept = pinned<int>();
    time_cub(t, CALL(DeviceSelect::If, x.at, y.at, kept, n, AboveHalf()));
    return exact(t, y.at, *kept);
}

// CUB puts the rest at the end of the same array, last first.
static bool partition(Timer &t, int n) {
    Array<float> x(n, Floats(t, n)), y(n);
    auto kept = pinned<int>();
    time_cub(t, CALL(DevicePartition::If, x.at, y.at, kept, n, AboveHalf()));
    return exact(t, y.at, *kept) && exact(t, y.at + n - 1, n - *kept, -1);
}

static bool histogram(Timer &t, int n) {
    Array<float> x(n, Floats(t, n));
    Array<uint32_t> counts(256);
    time_cub(t, CALL(DeviceHistogram::HistogramEven, x.at, counts.at, 257, 0.0f, 1.0f, n));
    return exact(t, counts.at, 256);
}

static bool histogram_bytes(Timer &t, int n) {
    Array<uint8_t> x(n, Bytes{Keys(t, n)});
    Array<uint32_t> counts(256);
    time_cub(t, CALL(DeviceHistogram::HistogramEven, x.at, counts.at, 257, 0, 256, n));
    return exact(t, counts.at, 256);
}

static bool unique(Timer &t, int n) {
    Array<uint32_t> keys(n, Owners{Starts(t, n)}), firsts(n);
    auto runs = pinned<int>();
    time_cub(t, CALL(DeviceSelect::Unique, keys.at, firsts.at, runs, n));
    return exact(t, firsts.at, *runs);
}

static bool run_lengths(Timer &t, int n) {
    Array<uint32_t> keys(n, Owners{Starts(t, n)}), firsts(n);
    Array<int> lengths(n);
    auto runs = pinned<int>();
    time_cub(t, CALL(DeviceRunLengthEncode::Encode, keys.at, firsts.at, lengths.at, runs, n));
    return exact(t, firsts.at, *runs) && exact(t, lengths.at, *runs);
}

static bool reduce_by_key(Timer &t, int n) {
    Array<uint32_t> keys(n, Owners{Starts(t, n)}), firsts(n);
    Array<float> x(n, Floats(t, n)), totals(n);
    auto runs = pinned<int>();
    time_cub(t, CALL(DeviceReduce::ReduceByKey, keys.at, firsts.at, x.at, totals.at, runs, cuda::std::plus<>(), n));
    return exact(t, firsts.at, *runs) && near(t, totals.at, *runs);
}

struct Segments {
    int count;
    Array<int> offsets;
    Segments(Timer &t, int n) : count(Starts(t, n).count), offsets(count + 1, Starts(t, n)) {}
};

static bool sum_segments(Timer &t, int n) {
    Segments s(t, n);
    Array<float> x(n, Floats(t, n)), totals(s.count);
    time_cub(t, CALL(DeviceSegmentedReduce::Sum, x.at, totals.at, s.count, s.offsets.at, s.offsets.at + 1));
    return near(t, totals.at, s.count);
}

// CUB scans by key, not by offsets. It gets its keys ready-made, and as single bytes, which cost the least to read.
static bool scan_segments(Timer &t, int n) {
    Array<uint8_t> keys(n, Owners{Starts(t, n)});
    Array<float> x(n, Floats(t, n)), y(n);
    time_cub(t, CALL(DeviceScan::InclusiveSumByKey, keys.at, x.at, y.at, n));
    return near(t, y.at, n);
}

// The sorts work through a second buffer, and may leave the result in either.
template <class T> struct Sortable {
    Array<T> input, first, second;
    cub::DoubleBuffer<T> buffers;

    template <class F> Sortable(int n, F element) : input(n, element), first(n), second(n), buffers(first.at, second.at) {}
    void reset() { first.copy_from(input), buffers.selector = 0; }
};

template <class T, class F> bool sort_keys(Timer &t, int n, F element) {
    Sortable<T> k(n, element);
    time_cub(t, CALL(DeviceRadixSort::SortKeys, k.buffers, n), [&] { k.reset(); });
    return exact(t, k.buffers.Current(), n);
}

static bool sort_descending(Timer &t, int n) {
    Sortable<uint32_t> k(n, Keys(t, n));
    time_cub(t, CALL(DeviceRadixSort::SortKeysDescending, k.buffers, n), [&] { k.reset(); });
    return exact(t, k.buffers.Current(), n);
}

template <class V> bool sort_pairs(Timer &t, int n) {
    Sortable<uint32_t> k(n, Keys(t, n));
    Sortable<V> v(n, Positions());
    time_cub(t, CALL(DeviceRadixSort::SortPairs, k.buffers, v.buffers, n), [&] { k.reset(), v.reset(); });
    return exact(t, k.buffers.Current(), n) && exact(t, v.buffers.Current(), n);
}

// Of CUB's two segmented sorts, the radix sort gives each segment a block, so it can win only if they are few or long.
static bool sort_segments(Timer &t, int n) {
    Segments s(t, n);
    Sortable<uint32_t> k(n, Keys(t, n));
    time_cub(t, CALL(DeviceSegmentedSort::SortKeys, k.buffers, n, s.count, s.offsets.at, s.offsets.at + 1), [&] { k.reset(); });
    exact(t, k.buffers.Current(), n);
    if (s.count > 8192) return true;
    time_cub(t, CALL(DeviceSegmentedRadixSort::SortKeys, k.buffers, n, s.count, s.offsets.at, s.offsets.at + 1), [&] { k.reset(); });
    return digest(k.buffers.Current(), n) == t.exact[0];
}

int main() {
    return run_jobs<Timer>({}, {
        {"sum", sum}, {"min", least}, {"max-index", max_index}, {"scan", scan}, {"filter", filter}, {"partition", partition},
        {"histogram", histogram}, {"histogram-bytes", histogram_bytes},
        {"unique", unique}, {"run-lengths", run_lengths}, {"reduce-by-key", reduce_by_key},
        {"sum-segments", sum_segments}, {"scan-segments", scan_segments}, {"sort-segments", sort_segments},
        {"sort", [](Timer &t, int n) { return sort_keys<uint32_t>(t, n, Keys(t, n)); }},
        {"sort-float", [](Timer &t, int n) { return sort_keys<float>(t, n, Floats(t, n, -0.5f)); }},
        {"sort64", [](Timer &t, int n) { return sort_keys<uint64_t>(t, n, WideKeys()); }},
        {"sort-descending", sort_descending}, {"sort-pairs", sort_pairs<uint32_t>}, {"sort-pairs64", sort_pairs<uint64_t>},
    });
}
