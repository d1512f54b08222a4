// clFFT, with its plan and its scratch memory made ahead.

#include <clFFT.h>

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
