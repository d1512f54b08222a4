// VkFFT's OpenCL backend, with its plan made ahead. The host's code only plans and enqueues, so it is built unoptimised, which is much quicker.

#define VKFFT_BACKEND 3
#include <vkFFT.h>

static bool transform(Timer &time, size_t) {
    Transform t(time);
    VkFFTConfiguration plan = {};
    plan.FFTdim = t.lengths.size();
    std::copy(t.lengths.begin(), t.lengths.end(), plan.size);
    plan.numberBatches = t.batch, plan.doublePrecision = t.wide, plan.makeForwardPlanOnly = true;
    plan.platform = &time.queue.platform, plan.device = &time.queue.id, plan.context = &time.queue.context;
    plan.isInputFormatted = true, plan.inputBuffer = &t.in, plan.inputBufferSize = &t.bytes;
    plan.buffer = &t.out, plan.bufferSize = &t.bytes;
    plan.useLUT = true; // a CPU's sines are slow
    VkFFTApplication application = {};
    must(initializeVkFFT(&application, plan), "planning");
    VkFFTLaunchParams launch = {};
    launch.commandQueue = &time.queue.queue;
    time([&] { must(VkFFTAppend(&application, -1, &launch), "the transform"); });
    deleteVkFFT(&application);
    return t.summarise();
}

int main(int, char **argv) { return serve(argv, {{"fft-smooth", transform}, {"fft-primes", transform}}); }
