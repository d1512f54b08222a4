// CUB's side of the cases, on data like clkit's. Scratch memory is allocated
// ahead, and a total or a count reaches the host, as clkit's does.

#include <cub/cub.cuh>
#include <thrust/device_vector.h>
#include <thrust/equal.h>
#include <thrust/host_vector.h>
#include <thrust/sequence.h>
#include <thrust/sort.h>
#include <thrust/tabulate.h>

struct Cuda {
    void finish() {
        if (cudaError_t err = cudaDeviceSynchronize()) throw std::runtime_error(cudaGetErrorString(err));
    }
};
using Timer = TimerOn<Cuda>;

template <class T> T *raw(thrust::device_vector<T> &v) { return thrust::raw_pointer_cast(v.data()); }

// Key is sortKey of kernels_sort.go.
struct Key {
    __host__ __device__ uint32_t operator()(uint64_t i) const {
        uint64_t x = (i + 1) * 0x9e3779b97f4a7c15;
        x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
        x = (x ^ x >> 27) * 0x94d049bb133111eb;
        return x ^ x >> 31;
    }
};

struct Uniform {
    __host__ __device__ float operator()(uint64_t i) const { return (Key()(i) >> 8) * 0x1p-24f; }
};

struct AboveHalf {
    __host__ __device__ bool operator()(float x) const { return x > 0.5f; }
};

struct IsKeyOf {
    __device__ bool operator()(uint32_t key, uint64_t position) const { return key == Key()(position); }
};

template <class T, class F> thrust::device_vector<T> tabulated(size_t n, F element) {
    thrust::device_vector<T> v(n);
    thrust::tabulate(v.begin(), v.end(), element);
    return v;
}

// Result is a value that the device writes straight into the host's memory, which is the quickest way.
template <class T> struct Result {
    T *at;
    Result() { cudaMallocHost(&at, sizeof(T)); }
    ~Result() { cudaFreeHost(at); }
};

// Times a CUB call, which is first asked for the size of its scratch memory.
template <class Call> void time_cub(Timer &timer, Call call, std::function<void()> reset = [] {}) {
    size_t bytes = 0;
    call(nullptr, bytes);
    thrust::device_vector<char> scratch(bytes + 1);
    timer([&] { call(raw(scratch), bytes); }, reset);
}

static double host_sum(size_t n) {
    double total = 0;
    for (size_t i = 0; i < n; i++) total += Uniform()(i);
    return total;
}

static bool near(double got, double want) { return std::abs(got - want) <= 1e-3 * want; }

static bool sum(Timer &timer, size_t n) {
    auto x = tabulated<float>(n, Uniform());
    Result<float> total;
    time_cub(timer, [&](void *scratch, size_t &bytes) { cub::DeviceReduce::Sum(scratch, bytes, raw(x), total.at, int(n)); });
    return near(*total.at, host_sum(n));
}

static bool scan(Timer &timer, size_t n) {
    auto x = tabulated<float>(n, Uniform()), y = x;
    time_cub(timer, [&](void *scratch, size_t &bytes) { cub::DeviceScan::InclusiveSum(scratch, bytes, raw(x), raw(y), int(n)); });
    return near(y[n - 1], host_sum(n)) && near(y[n / 2], host_sum(n / 2 + 1));
}

static bool filter(Timer &timer, size_t n) {
    auto x = tabulated<float>(n, Uniform()), y = x;
    Result<int> kept;
    time_cub(timer, [&](void *scratch, size_t &bytes) { cub::DeviceSelect::If(scratch, bytes, raw(x), raw(y), kept.at, int(n), AboveHalf()); });
    thrust::host_vector<float> got = y;
    int count = 0;
    for (size_t i = 0; i < n; i++)
        if (AboveHalf()(Uniform()(i)) && got[count++] != Uniform()(i)) return false;
    return count == *kept.at;
}

// The sorts work in place through a second buffer, as clkit's do.
static bool sort_keys(Timer &timer, size_t n) {
    auto input = tabulated<uint32_t>(n, Key()), keys = input, spare = input;
    cub::DoubleBuffer<uint32_t> k;
    time_cub(timer, [&](void *scratch, size_t &bytes) {
        k = cub::DoubleBuffer<uint32_t>(raw(keys), raw(spare));
        cub::DeviceRadixSort::SortKeys(scratch, bytes, k, int(n));
    }, [&] { keys = input; });
    thrust::sort(input.begin(), input.end());
    return input == (k.selector ? spare : keys);
}

template <class V> bool in_order(thrust::device_vector<uint32_t> &keys, thrust::device_vector<V> &positions) {
    return thrust::is_sorted(keys.begin(), keys.end()) && thrust::equal(keys.begin(), keys.end(), positions.begin(), IsKeyOf());
}

template <class V> bool sort_pairs(Timer &timer, size_t n) {
    auto input = tabulated<uint32_t>(n, Key()), keys = input, spare_keys = input;
    thrust::device_vector<V> values(n), spare_values(n);
    cub::DoubleBuffer<uint32_t> k;
    cub::DoubleBuffer<V> v;
    time_cub(timer, [&](void *scratch, size_t &bytes) {
        k = cub::DoubleBuffer<uint32_t>(raw(keys), raw(spare_keys));
        v = cub::DoubleBuffer<V>(raw(values), raw(spare_values));
        cub::DeviceRadixSort::SortPairs(scratch, bytes, k, v, int(n));
    }, [&] { keys = input, thrust::sequence(values.begin(), values.end()); });
    return in_order(k.selector ? spare_keys : keys, v.selector ? spare_values : values);
}

int main(int argc, char **argv) {
    return run_jobs<Timer>(argc, argv, {}, {
        {"sum", sum}, {"scan", scan}, {"filter", filter},
        {"sort", sort_keys}, {"sort-pairs", sort_pairs<uint32_t>}, {"sort-pairs64", sort_pairs<uint64_t>},
    });
}
