// The inputs of kernels_data.go and the summaries of kernels_check.go, made on a CUDA device.

#include <cuda_runtime.h>
#include <stdexcept>

static void must(cudaError_t err) {
    if (err) throw std::runtime_error(cudaGetErrorString(err));
}

struct Cuda {
    void finish() { must(cudaDeviceSynchronize()); }
};
using Timer = TimerOn<Cuda>;

__host__ __device__ inline uint64_t mix(uint64_t i) {
    uint64_t x = (i + 1) * 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

struct Keys {
    enum Kind { uniform, sorted, constant, skewed } kind;
    uint64_t step;

    Keys(const Timer &job, size_t n) : step(INT64_MAX / n) {
        kind = std::map<std::string, Kind>{{"uniform", uniform}, {"sorted", sorted}, {"constant", constant}, {"skewed", skewed}}.at(job.data);
    }
    __device__ uint32_t operator()(uint64_t i) const {
        uint64_t h = mix(i);
        return kind == uniform ? h >> 32 : kind == sorted ? i * step >> 31 : kind == constant ? 0xa0000000 : h >> 32 >> (h & 31);
    }
};

struct Floats {
    Keys keys;
    float least;
    Floats(const Timer &job, size_t n, float least = 0) : keys(job, n), least(least) {}
    __device__ float operator()(uint64_t i) const { return (keys(i) >> 8) * 0x1p-24f + least; }
};

struct Bytes {
    Keys keys;
    __device__ uint8_t operator()(uint64_t i) const { return keys(i) >> 24; }
};

struct WideKeys {
    __device__ uint64_t operator()(uint64_t i) const { return mix(i); }
};

struct Positions {
    __device__ uint64_t operator()(uint64_t i) const { return i; }
};

// Starts gives each segment's offset.
struct Starts {
    uint64_t n, mean, count;

    Starts(const Timer &job, size_t n) : n(n) {
        mean = std::map<std::string, uint64_t>{{"ones", 1}, {"short", 16}, {"medium", 512}, {"long", 65536}, {"whole", n}, {"lopsided", 16}}.at(job.shape);
        count = std::max<uint64_t>(1, n / mean / (job.shape == "lopsided" ? 2 : 1));
    }
    __device__ uint64_t operator()(uint64_t s) const { return s == 0 ? 0 : s >= count ? n : s * mean + (mix(s) & (mean - 1)); }
};

// Owners gives each element's segment.
struct Owners {
    Starts starts;
    __device__ uint64_t operator()(uint64_t i) const {
        uint64_t s = i / starts.mean < starts.count ? i / starts.mean : starts.count - 1;
        return s - (i < starts(s));
    }
};

constexpr int BLOCKS = 1024, THREADS = 256;

template <class T, class F> __global__ void tabulate(T *out, size_t n, F element) {
    for (size_t i = blockIdx.x * THREADS + threadIdx.x; i < n; i += BLOCKS * THREADS) out[i] = element(i);
}

template <class T> struct Array {
    T *at;
    size_t n;

    explicit Array(size_t n) : n(n) {
        must(cudaMalloc(&at, n * sizeof(T)));
        must(cudaMemset(at, 0xff, n * sizeof(T))); // or an earlier job's result could pass for this one's
    }
    template <class F> Array(size_t n, F element) : Array(n) {
        tabulate<<<BLOCKS, THREADS>>>(at, n, element);
        must(cudaGetLastError());
    }
    Array(const Array &) = delete;
    ~Array() { cudaFree(at); }
    void copy_from(const Array &src) { must(cudaMemcpy(at, src.at, n * sizeof(T), cudaMemcpyDeviceToDevice)); }
};

// pinned returns a value that the device writes straight into the host's memory, which is the quickest way.
template <class T> T *pinned() {
    static T *at;
    if (!at) must(cudaMallocHost(&at, sizeof(T)));
    *at = T();
    return at;
}

template <class T> __host__ __device__ uint64_t word(T x) { return x; }
__host__ __device__ inline uint64_t word(float x) { return int64_t(x * 0x1p24f); }

template <class T> __global__ void add_digest(unsigned long long *total, const T *x, int64_t n, int64_t step) {
    unsigned long long sum = 0;
    for (int64_t i = blockIdx.x * THREADS + threadIdx.x; i < n; i += BLOCKS * THREADS) sum += word(x[i * step]) * (mix(i) | 1);
    if (sum) atomicAdd(total, sum);
}

template <class T> uint64_t digest(const T *x, size_t n, int step = 1) {
    static Array<unsigned long long> total(1);
    uint64_t got;
    must(cudaMemset(total.at, 0, sizeof got));
    add_digest<<<BLOCKS, THREADS>>>(total.at, x, n, step);
    must(cudaMemcpy(&got, total.at, sizeof got, cudaMemcpyDeviceToHost));
    return got;
}

// The next two add an output to the job's summary, which bench judges.
template <class T> bool exact(Timer &job, const T *x, size_t n, int step = 1) {
    job.exact.push_back(digest(x, n, step));
    return true;
}

constexpr int SAMPLES = 256;

struct Samples {
    const float *x;
    size_t n;
    __device__ float operator()(uint64_t j) const { return x[j == 0 ? n - 1 : (mix(j) >> 32) % n]; }
};

static bool near(Timer &job, const float *x, size_t n) {
    if (n == 0) return false;
    Array<float> samples(SAMPLES, Samples{x, n});
    float got[SAMPLES];
    must(cudaMemcpy(got, samples.at, sizeof got, cudaMemcpyDeviceToHost));
    bool finite = std::all_of(got, got + SAMPLES, [](float v) { return std::isfinite(v); });
    if (finite) job.near.insert(job.near.end(), got, got + SAMPLES);
    return finite;
}
