// What the Boost.Compute peers of `bench kernels` share; cppPeer puts it before each.
// See runPeer for the arguments.

#define CL_TARGET_OPENCL_VERSION 120
#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <boost/compute/core.hpp>
#include <chrono>
#include <functional>
#include <iostream>
#include <map>
#include <string>
#include <vector>

namespace bc = boost::compute;

struct Timer {
    bc::command_queue queue;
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
using Case = std::function<bool(Timer &, size_t n)>;

inline int serve(int argc, char **argv, const std::map<std::string, Case> &cases) {
    for (auto &device : bc::system::devices()) {
        if (boost::trim_copy(device.platform().name()) != argv[1] || boost::trim_copy(device.name()) != argv[2]) continue;
        bc::context context(device); // on Intel a queue does not keep its context alive
        Timer timer{bc::command_queue(context, device), std::stod(argv[3])};
        for (int i = 4; i + 1 < argc; i += 2) {
            if (!cases.at(argv[i])(timer, std::stoull(argv[i + 1]))) {
                std::cerr << argv[i] << " of " << argv[i + 1] << ": wrong result\n";
                return 1;
            }
        }
        return 0;
    }
    std::cerr << "no device is named " << argv[2] << '\n';
    return 1;
}
