// What the Boost.Compute peers add to timing.hpp.

#define CL_TARGET_OPENCL_VERSION 120
#include <boost/algorithm/string/trim.hpp>
#include <boost/compute/core.hpp>

namespace bc = boost::compute;

using Timer = TimerOn<bc::command_queue>;

inline int serve(int argc, char **argv, const Cases<Timer> &cases) {
    for (auto &device : bc::system::devices()) {
        if (boost::trim_copy(device.platform().name()) != argv[1] || boost::trim_copy(device.name()) != argv[2]) continue;
        bc::context context(device); // on Intel a queue does not keep its context alive
        return run_jobs(Timer{bc::command_queue(context, device)}, cases);
    }
    std::cerr << "no device is named " << argv[2] << '\n';
    return 1;
}
