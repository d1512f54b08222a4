// What the C++ peers of `bench kernels` share; cppPeer puts it before each.
// See runPeer for the arguments.

#include <algorithm>
#include <chrono>
#include <functional>
#include <iostream>
#include <map>
#include <string>
#include <vector>

// A Device has a method finish, which waits until it is idle.
template <class Device> struct TimerOn {
    Device queue;
    double budget;

    // Prints the median time of call. reset runs before each call, untimed.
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
        std::cout << times[times.size() / 2] << '\n';
    }
};

// A case uses the timer once, and returns whether the result is right.
template <class Timer> using Cases = std::map<std::string, std::function<bool(Timer &, size_t n)>>;

template <class Timer> int run_jobs(int argc, char **argv, Timer timer, const Cases<Timer> &cases) {
    timer.budget = std::stod(argv[3]);
    for (int i = 4; i + 1 < argc; i += 2) {
        if (!cases.at(argv[i])(timer, std::stoull(argv[i + 1]))) {
            std::cerr << argv[i] << " of " << argv[i + 1] << ": wrong result\n";
            return 1;
        }
    }
    return 0;
}
