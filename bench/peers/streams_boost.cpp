// Boost.Compute's side of the streaming cases.
#include <boost/compute/algorithm.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/lambda.hpp>
#include <cmath>
#include <numeric>
#include <random>

using bc::lambda::_1;
using bc::lambda::_2;

struct Uniform {
    std::vector<float> host;
    bc::vector<float> device;
    bc::command_queue &queue;

    Uniform(Timer &timer, size_t n) : host(n), device(n, timer.queue.get_context()), queue(timer.queue) {
        static std::minstd_rand random;
        for (auto &x : host) x = std::generate_canonical<float, 24>(random);
        restore();
    }
    void restore() { bc::copy(host.begin(), host.end(), begin(), queue); }
    std::vector<float> read() {
        std::vector<float> got(host.size());
        bc::copy(begin(), end(), got.begin(), queue);
        return got;
    }
    bc::buffer_iterator<float> begin() { return device.begin(); }
    bc::buffer_iterator<float> end() { return device.end(); }
};

// Loose, because on a CPU the library adds millions of floats in one chain.
static bool near(double got, double want) { return std::abs(got - want) <= 0.05 * want; }

static bool saxpy(Timer &timer, size_t n) {
    Uniform x(timer, n), y(timer, n);
    auto call = [&] { bc::transform(x.begin(), x.end(), y.begin(), y.begin(), 2.0f * _1 + _2, timer.queue); };
    timer(call);
    y.restore();
    call();
    auto got = y.read();
    for (size_t i = 0; i < n; i++)
        if (got[i] != 2 * x.host[i] + y.host[i]) return false;
    return true;
}

static bool sum(Timer &timer, size_t n) {
    Uniform x(timer, n);
    float got;
    timer([&] { bc::reduce(x.begin(), x.end(), &got, timer.queue); });
    return near(got, std::accumulate(x.host.begin(), x.host.end(), 0.0));
}

static bool dot(Timer &timer, size_t n) {
    Uniform x(timer, n), y(timer, n);
    float got;
    timer([&] { got = bc::inner_product(x.begin(), x.end(), y.begin(), 0.0f, timer.queue); });
    return near(got, std::inner_product(x.host.begin(), x.host.end(), y.host.begin(), 0.0));
}

static bool scan(Timer &timer, size_t n) {
    Uniform x(timer, n), y(timer, n);
    timer([&] { bc::inclusive_scan(x.begin(), x.end(), y.begin(), timer.queue); });
    auto got = y.read();
    double want = 0;
    for (size_t i = 0; i < n; i++)
        if (!near(got[i], want += x.host[i])) return false;
    return true;
}

static bool filter(Timer &timer, size_t n) {
    Uniform x(timer, n), y(timer, n);
    size_t kept;
    timer([&] { kept = bc::copy_if(x.begin(), x.end(), y.begin(), _1 > 0.5f, timer.queue) - y.begin(); });
    std::vector<float> got = y.read(), want;
    got.resize(kept);
    std::copy_if(x.host.begin(), x.host.end(), std::back_inserter(want), [](float v) { return v > 0.5f; });
    return got == want;
}

int main(int argc, char **argv) {
    return serve(argc, argv, {{"saxpy", saxpy}, {"sum", sum}, {"dot", dot}, {"scan", scan}, {"filter", filter}});
}
