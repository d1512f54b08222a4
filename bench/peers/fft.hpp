// What the FFT libraries for OpenCL add to timing.hpp: the shapes, inputs and summaries of kernels_fft.go.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <sstream>

struct Device {
    cl_platform_id platform;
    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
    void finish() { clFinish(queue); }
};

using Timer = TimerOn<Device>;

inline void must(int status, const char *what) {
    if (status == 0) return;
    std::cerr << what << " gave the status " << status << '\n';
    exit(1);
}

inline uint64_t mix(uint64_t i) {
    uint64_t x = (i + 1) * 0x9e3779b97f4a7c15;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

// A batch of complex transforms, with its two buffers.
struct Transform {
    Timer &time;
    bool wide;
    size_t batch, n = 1;
    std::vector<size_t> lengths; // the last axis first
    uint64_t bytes;
    cl_mem in, out;

    explicit Transform(Timer &time) : time(time), wide(time.shape.find("c128") == 0) {
        batch = std::stoul(time.shape.substr(time.shape.find('-') + 1));
        std::istringstream shape(time.shape.substr(time.shape.find("of") + 2));
        for (std::string length; std::getline(shape, length, 'x'); n *= lengths[0]) lengths.insert(lengths.begin(), std::stoul(length));
        bytes = batch * n * (wide ? 16 : 8);
        in = wide ? input<double>() : input<float>();
        out = clCreateBuffer(time.queue.context, CL_MEM_READ_WRITE, bytes, nullptr, nullptr);
    }

    ~Transform() { clReleaseMemObject(in), clReleaseMemObject(out); }

    template <class T> cl_mem input() {
        std::vector<T> floats(2 * batch * n);
        for (size_t i = 0; i < floats.size(); i++) floats[i] = (mix(i) & 0xffffff) / 16777216.0 - 0.5;
        return clCreateBuffer(time.queue.context, CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR, bytes, floats.data(), nullptr);
    }

    template <class T> void sample() {
        std::vector<T> floats(2 * batch * n);
        must(clEnqueueReadBuffer(time.queue.queue, out, true, 0, bytes, floats.data(), 0, nullptr, nullptr), "reading");
        for (int i = 0; i < 256; i++) time.near.push_back(floats[(mix(i) >> 32) % floats.size()] + 2 * std::sqrt(n));
    }

    // Leaves the summary, and says whether JSON can hold it.
    bool summarise() {
        wide ? sample<double>() : sample<float>();
        bool finite = std::all_of(time.near.begin(), time.near.end(), [](double x) { return std::isfinite(x); });
        if (!finite) time.near.clear();
        return finite;
    }
};

// Drivers pad their names with spaces.
template <class Object, class Query> bool is_named(Object object, Query query, cl_uint what, const char *name) {
    char text[1024] = "";
    query(object, what, sizeof text, text, nullptr);
    std::string own = text;
    own.erase(own.find_last_not_of(' ') + 1);
    return own.erase(0, own.find_first_not_of(' ')) == name;
}

inline int serve(char **argv, const Cases<Timer> &cases) {
    cl_platform_id platforms[16];
    cl_device_id ids[64];
    cl_uint platform_count = 0, count = 0;
    clGetPlatformIDs(16, platforms, &platform_count);
    for (cl_uint p = 0; p < std::min(platform_count, 16u); p++) {
        if (!is_named(platforms[p], clGetPlatformInfo, CL_PLATFORM_NAME, argv[1])) continue;
        clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, 64, ids, &count);
        for (cl_uint d = 0; d < std::min(count, 64u); d++) {
            if (!is_named(ids[d], clGetDeviceInfo, CL_DEVICE_NAME, argv[2])) continue;
            cl_context context = clCreateContext(nullptr, 1, ids + d, nullptr, nullptr, nullptr);
            return run_jobs(Timer{Device{platforms[p], ids[d], context, clCreateCommandQueue(context, ids[d], 0, nullptr)}}, cases);
        }
    }
    std::cerr << "no device is named " << argv[2] << '\n';
    return 1;
}
