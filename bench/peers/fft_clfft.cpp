// clFFT, with its plan and its scratch memory made ahead.

#include <clFFT.h>
#include <dlfcn.h>

// clFFT's kernels mix pointer types, which a recent Clang refuses. This takes the place of the loader's function.
cl_program clCreateProgramWithSource(cl_context context, cl_uint count, const char **texts, const size_t *lengths, cl_int *status) {
    std::string source = "#pragma clang diagnostic ignored \"-Wincompatible-pointer-types\"\n";
    for (cl_uint i = 0; i < count; i++) source.append(texts[i], lengths && lengths[i] ? lengths[i] : std::string(texts[i]).size());
    const char *text = source.c_str();
    return reinterpret_cast<decltype(&clCreateProgramWithSource)>(dlsym(RTLD_NEXT, __func__))(context, 1, &text, nullptr, status);
}

static bool transform(Timer &time, size_t) {
    Transform t(time);
    clfftPlanHandle plan;
    must(clfftCreateDefaultPlan(&plan, time.queue.context, clfftDim(t.lengths.size()), t.lengths.data()), "planning");
    clfftSetPlanPrecision(plan, t.wide ? CLFFT_DOUBLE : CLFFT_SINGLE);
    clfftSetResultLocation(plan, CLFFT_OUTOFPLACE);
    clfftSetPlanBatchSize(plan, t.batch);
    clfftSetPlanDistance(plan, t.n, t.n);
    must(clfftBakePlan(plan, 1, &time.queue.queue, nullptr, nullptr), "baking");
    // The plan allocates scratch memory in the first call, and keeps it.
    time([&] { must(clfftEnqueueTransform(plan, CLFFT_FORWARD, 1, &time.queue.queue, 0, nullptr, nullptr, &t.in, &t.out, nullptr), "the transform"); });
    clfftDestroyPlan(&plan);
    return t.summarise();
}

int main(int, char **argv) {
    clfftSetupData setup;
    clfftInitSetupData(&setup);
    must(clfftSetup(&setup), "setting up");
    return serve(argv, {{"fft-smooth", transform}});
}
