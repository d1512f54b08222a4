// The scan for CPUs, in one pass over memory. Each core takes the next tile, publishes its
// total, combines the totals before it in order, and scans the tile while it is still in the cache.
#include "identity.h"

// The state starts zeroed. Its first 16 words are the counter's. A total then takes a word
// for each 16 bits, each with its own ready flag.
#define PIECES ((int)(sizeof(T) + 1) / 2)
#define READY 0x10000
#define SLOT(tile) (state + 16 + (tile) * PIECES)

// How often to ask for a total before working it out: its core may have been given to another process.
#define MAX_POLLS 2000

typedef union {
    ushort words[PIECES];
    T value;
} Bits;

static void publish(global uint *slot, T total) {
    Bits x = {{0}};
    x.value = total;
    for (int k = 0; k < PIECES; k++) atomic_xchg(slot + k, READY | x.words[k]);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
}

// Sets *total if it has been published.
static bool ask(global uint *slot, T *total) {
    Bits x;
    for (int k = 0; k < PIECES; k++) {
        uint word = atomic_cmpxchg(slot + k, 0, 0);
        if (!word) return false;
        x.words[k] = word;
    }
    *total = x.value;
    return true;
}

static T total_of(long tile, T identity PARAMETERS) {
    long first = tile * STEPS;
#ifdef LANEWISE
    V a = identity, b = identity, c = identity, d = identity;
    for (long j = first; j < first + STEPS; j += 4) {
        a = combine_lanes(a, values_at(j ARGUMENTS)), b = combine_lanes(b, values_at(j + 1 ARGUMENTS));
        c = combine_lanes(c, values_at(j + 2 ARGUMENTS)), d = combine_lanes(d, values_at(j + 3 ARGUMENTS));
    }
    return fold(combine_lanes(combine_lanes(a, b), combine_lanes(c, d)), LANES);
#else
    T total = identity;
    for (int j = 0; j < STEPS; j++) {
        T part = fold(values_at(first + j ARGUMENTS), LANES);
        total = MERGE(j > 0, total, true, part);
    }
    return total;
#endif
}

static T await(global uint *slot, long tile, T identity PARAMETERS) {
    T total;
    for (int tries = 0; tries < MAX_POLLS; tries++)
        if (ask(slot, &total)) return total;
    total = total_of(tile, identity ARGUMENTS);
    // In place, the tile's owner may have begun to overwrite it, but only after publishing.
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    ask(slot, &total);
    return total;
}

#ifdef LANEWISE
// These move the lanes up and bring in the identity z, in a form that compiles to one shuffle.
static V up1(V x, T z) { return x = x.s00123456789abcde, x.s0 = z, x; }
static V up2(V x, T z) { return x = x.s000123456789abcd, x.s0 = x.s1 = z, x; }
static V up4(V x, T z) { return x = x.s00000123456789ab, x.s0 = x.s1 = x.s2 = x.s3 = z, x; }
static V up8(V x, T z) { return x = x.s0000000001234567, x.s0 = x.s1 = x.s2 = x.s3 = x.s4 = x.s5 = x.s6 = x.s7 = z, x; }
#endif

// Scans a tile's j-th vector, which follows carry and then *running, all of whose lanes are equal.
static V scan_vector(V x, long tile, int j, T carry, V *running, T identity, int exclusive) {
#ifdef LANEWISE
    x = combine_lanes(x, up1(x, identity));
    x = combine_lanes(x, up2(x, identity));
    x = combine_lanes(x, up4(x, identity));
    x = combine_lanes(x, up8(x, identity));
    V before = *running;
    *running = combine_lanes(before, (V)x.sf);
    return combine_lanes((V)carry, combine_lanes(before, exclusive ? up1(x, identity) : x));
#else
    T last = (*running).s0;
    if (tile == 0 && j == 0) x.s0 = alone(x.s0, last);
    x = scan_lanes(x, j > 0, &last, exclusive);
    *running = last;
    return prepend(tile > 0, carry, exclusive && j == 0, x);
#endif
}

KERNEL scan(OUTPUT(state), OUTPUT(dst), long n, T identity, int exclusive KERNEL_PARAMETERS) {
    OPEN(uint, state);
    OPEN(OUT, dst);
    OPEN_ARGUMENTS
    T carry = identity;
    long combined = 0;
    // Results that would not stay in the cache go past it, which saves reading the lines that they replace.
    bool uncached = (global void *)dst != p0 && n * sizeof(T) >= 16 << 20 && sizeof(OUT) == sizeof(T) && (size_t)dst % sizeof(V) == 0;
    for (long tile = atomic_inc(state), next; tile * TILE < n; tile = next) {
        long first = tile * STEPS;
        int count = min(n - tile * TILE, (long)TILE);
        if ((tile + 1) * TILE < n) publish(SLOT(tile), total_of(tile, identity ARGUMENTS));
        for (; combined < tile; combined++) {
            T total = await(SLOT(combined), combined, identity ARGUMENTS);
            carry = MERGE(combined > 0, carry, true, total);
        }

        V running = identity;
        // The next tile arrives while this one leaves.
        next = atomic_inc(state);
        int j = 0;
        for (; uncached && j < count / LANES; j++) {
            FETCH_INPUTS(next * STEPS + j);
            STORE_UNCACHED((global V *)dst + first + j, scan_vector(values_at(first + j ARGUMENTS), tile, j, carry, &running, identity, exclusive));
        }
        for (; j < count / LANES; j++) {
            FETCH_INPUTS(next * STEPS + j);
            store_vector(dst, first + j, scan_vector(values_at(first + j ARGUMENTS), tile, j, carry, &running, identity, exclusive));
        }
        T last = running.s0;
        for (long i = tile * TILE + j * LANES; i < tile * TILE + count; i++) {
            T before = last, x = value_at(i ARGUMENTS);
            if (i == 0) x = alone(x, identity);
            bool begun = i > tile * TILE;
            last = MERGE(begun, last, true, x);
            dst[i] = TO_OUT(MERGE(tile > 0, carry, begun || !exclusive, exclusive ? before : last));
        }
    }
    atomic_inc(state); // drains the uncached stores
}
