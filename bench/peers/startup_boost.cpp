// Boost.Compute's first result, with its offline cache. See startupJob for the arguments.
#define CL_TARGET_OPENCL_VERSION 120
#define BOOST_COMPUTE_USE_OFFLINE_CACHE
#include <boost/compute/core.hpp>
#include <boost/compute/image/image2d.hpp>

#include <chrono>
#include <fstream>
#include <iostream>
#include <sstream>

namespace compute = boost::compute;

static std::string read_file(const std::string &path) {
    std::ostringstream content;
    content << std::ifstream(path, std::ios::binary).rdbuf();
    return content.str();
}

static compute::device find_device(const std::string &platform_name, int index) {
    for (const auto &platform : compute::system::platforms())
        if (platform.name() == platform_name) return platform.devices().at(index);
    throw std::runtime_error("no platform " + platform_name);
}

int main(int, char **argv) {
    const std::string file = argv[3], include = argv[4], pixels = read_file(argv[5]), want = read_file(argv[6]);
    const cl_int side = std::stoi(argv[7]);
    const cl_float black = std::stof(argv[8]), scale = std::stof(argv[9]);
    std::string got(want.size(), 0);
    const compute::device device = find_device(argv[1], std::stoi(argv[2]));
    compute::context context(device);
    compute::command_queue queue(context, device);

    const auto start = std::chrono::steady_clock::now();
    const auto elapsed = [&] { return std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count(); };
    auto program = compute::program::build_with_source(read_file(file), context, "-w -I " + include);
    const auto build = elapsed();

    compute::kernel kernel(program, "exposure");
    const compute::image_format format(CL_RGBA, CL_FLOAT);
    compute::image2d in(context, side, side, format), out(context, side, side, format);
    const size_t origin[3] = {}, region[3] = {size_t(side), size_t(side), 1};
    queue.enqueue_write_image(in, origin, region, pixels.data());
    kernel.set_args(in, out, side, side, black, scale);
    queue.enqueue_nd_range_kernel(kernel, 2, nullptr, region, nullptr);
    queue.enqueue_read_image(out, origin, region, 0, 0, &got[0]);
    if (got != want) throw std::runtime_error("the pixels differ from Go's");
    const auto first = elapsed();
    std::cout << "{\"Build\":" << build << ",\"First\":" << first << "}\n";
}
