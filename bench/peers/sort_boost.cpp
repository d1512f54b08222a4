// Boost.Compute's sort.

#include <boost/compute/algorithm/copy.hpp>
#include <boost/compute/algorithm/sort.hpp>
#include <boost/compute/container/vector.hpp>
#include <random>

static bool sort(Timer &time, size_t n) {
    std::vector<cl_uint> host(n), got(n);
    std::generate(host.begin(), host.end(), std::mt19937(1));
    bc::vector<cl_uint> keys(n, time.queue.get_context());
    time([&] { bc::sort(keys.begin(), keys.end(), time.queue); },
         [&] { bc::copy(host.begin(), host.end(), keys.begin(), time.queue); });
    bc::copy(keys.begin(), keys.end(), got.begin(), time.queue);
    std::sort(host.begin(), host.end());
    return got == host;
}

int main(int argc, char **argv) { return serve(argc, argv, {{"sort", sort}}); }
