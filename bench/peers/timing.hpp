// What the C++ peers of `bench kernels` share; cppProgram puts it before each.
// See runner in kernels_runner.go for the protocol.

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <functional>
#include <iostream>
#include <map>
#include <string>
#include <vector>

// A Device has a method finish, which waits until it is idle.
template <class Device> struct TimerOn {
    Device queue;
    std::string data, shape; // of the job
    double budget, seconds;
    std::vector<uint64_t> exact; // the summary of the result; see kernels_check.go
    std::vector<double> near;

    // Times call. reset runs before each call, untimed. If a job is timed in several ways, the best median counts.
    void operator()(std::function<void()> call, std::function<void()> reset = [] {}) {
        using clock = std::chrono::steady_clock;
        auto since = [](clock::time_point t) { return std::chrono::duration<double>(clock::now() - t).count(); };
        std::vector<double> times;
        for (auto start = clock::now(); times.size() < 4 || since(start) < budget;) {
            reset();
            queue.finish();
            auto before = clock::now();
            call();
            queue.finish();
            times.push_back(since(before));
            if (times.size() == 1) start = clock::now();
        }
        times.erase(times.begin());
        std::sort(times.begin(), times.end());
        seconds = std::min(seconds, times[times.size() / 2]);
    }
};

// A case uses the timer, and returns false if it finds its result wrong.
template <class Timer> using Cases = std::map<std::string, std::function<bool(Timer &, size_t n)>>;

template <class T> void print_list(const char *name, const std::vector<T> &list) {
    std::cout << ",\"" << name << "\":[";
    for (size_t i = 0; i < list.size(); i++) std::cout << (i ? "," : "") << list[i];
    std::cout << ']';
}

template <class Timer> int run_jobs(Timer timer, const Cases<Timer> &cases) {
    std::cout.precision(10);
    std::string name;
    for (size_t n; std::cin >> name >> n >> timer.data >> timer.shape >> timer.budget;) {
        timer.seconds = INFINITY, timer.exact.clear(), timer.near.clear();
        bool right = cases.at(name)(timer, n);
        std::cout << "{\"Seconds\":" << timer.seconds << ",\"Error\":\"" << (right ? "" : "wrong result") << '"';
        print_list("Exact", timer.exact);
        print_list("Near", timer.near);
        std::cout << '}' << std::endl;
    }
    return 0;
}
