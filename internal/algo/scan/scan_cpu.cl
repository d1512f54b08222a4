// The scan for CPUs, in one pass over memory. Each core takes the next tile, publishes its
// total, combines the totals before it in order, and scans the tile while it is still in the cache.
#include "identity.h"

// The state starts zeroed. Its first 16 words are the counter's. A total then takes a word
// for each 16 bits, each with its own ready flag.
#define WORDS ((int)(sizeof(T) + 1) / 2)
#define READY 0x10000
#define SLOT(tile) (state + 16 + (tile) * WORDS)

// How often to ask for a total before working it out: its core may have been given to another process.
#define MAX_POLLS 2000

typedef union {
    ushort words[WORDS];
    T value;
} Bits;

static void publish(global uint *slot, T total) {
    Bits x = {{0}};
    x.value = total;
    for (int k = 0; k < WORDS; k++) atomic_xchg(slot + k, READY | x.words[k]);
    mem_fence(CLK_GLOBAL_MEM_FENCE);
}

// Sets *total if it has been published.
static bool ask(global uint *slot, T *total) {
    Bits x;
    for (int k = 0; k < WORDS; k++) {
        uint word = atomic_cmpxchg(slot + k, 0, 0);
        if (!word) return false;
        x.words[k] = word;
    }
    *total = x.value;
    return true;
}

static T total_of(global const V *tile, T identity) {
#ifdef LANEWISE
    V a = identity, b = identity, c = identity, d = identity;
    for (int j = 0; j < STEPS; j += 4) a += tile[j], b += tile[j + 1], c += tile[j + 2], d += tile[j + 3];
    return fold((a + b) + (c + d), LANES);
#else
    T total = identity;
    for (int j = 0; j < STEPS; j++) {
        T part = fold(tile[j], LANES);
        total = MERGE(j > 0, total, true, part);
    }
    return total;
#endif
}

static T await(global uint *slot, global const V *tile, T identity) {
    T total;
    for (int tries = 0; tries < MAX_POLLS; tries++)
        if (ask(slot, &total)) return total;
    total = total_of(tile, identity);
    // In place, the tile's owner may have begun to overwrite it, but only after publishing.
    mem_fence(CLK_GLOBAL_MEM_FENCE);
    ask(slot, &total);
    return total;
}

#ifdef LANEWISE
// These move the lanes up and bring in zeros, in a form that compiles to one shuffle.
static V up1(V x) { return x = x.s00123456789abcde, x.s0 = 0, x; }
static V up2(V x) { return x = x.s000123456789abcd, x.s0 = x.s1 = 0, x; }
static V up4(V x) { return x = x.s00000123456789ab, x.s0 = x.s1 = x.s2 = x.s3 = 0, x; }
static V up8(V x) { return x = x.s0000000001234567, x.s0 = x.s1 = x.s2 = x.s3 = x.s4 = x.s5 = x.s6 = x.s7 = 0, x; }
#endif

// Scans a tile's j-th vector, which follows carry and then *running, all of whose lanes are equal.
static V scan_vector(V x, long tile, int j, T carry, V *running, int exclusive) {
#ifdef LANEWISE
    x += up1(x);
    x += up2(x);
    x += up4(x);
    x += up8(x);
    V before = *running;
    *running += x.sf;
    return carry + (before + (exclusive ? up1(x) : x));
#else
    T last = (*running).s0;
    if (tile == 0 && j == 0) x.s0 = alone(x.s0, last);
    x = scan_lanes(x, j > 0, &last, exclusive);
    *running = last;
    return prepend(tile > 0, carry, exclusive && j == 0, x);
#endif
}

KERNEL scan(global uint *state, global T *dst, global const T *src, long n, T identity, int exclusive) {
    T carry = identity;
    long combined = 0;
    // Results that would not stay in the cache go past it, which saves reading the lines that they replace.
    bool uncached = dst != src && n * sizeof(T) >= 16 << 20;
    for (long tile = atomic_inc(state), next; tile * TILE < n; tile = next) {
        global const V *from = CONST_VECTORS(src) + tile * STEPS;
        global V *to = VECTORS(dst) + tile * STEPS;
        int count = min(n - tile * TILE, (long)TILE);
        if ((tile + 1) * TILE < n) publish(SLOT(tile), total_of(from, identity));
        for (; combined < tile; combined++) {
            T total = await(SLOT(combined), CONST_VECTORS(src) + combined * STEPS, identity);
            carry = MERGE(combined > 0, carry, true, total);
        }

        V running = identity;
        // The next tile arrives while this one leaves.
        next = atomic_inc(state);
        global const V *coming = CONST_VECTORS(src) + next * STEPS;
        int j = 0;
        for (; uncached && j < count / LANES; j++) {
            FETCH(coming + j);
            STORE_UNCACHED(to + j, scan_vector(from[j], tile, j, carry, &running, exclusive));
        }
        for (; j < count / LANES; j++) {
            FETCH(coming + j);
            to[j] = scan_vector(from[j], tile, j, carry, &running, exclusive);
        }
        T last = running.s0;
        for (long i = tile * TILE + j * LANES; i < tile * TILE + count; i++) {
            T before = last, x = i > 0 ? src[i] : alone(src[i], identity);
            bool begun = i > tile * TILE;
            last = MERGE(begun, last, true, x);
            dst[i] = MERGE(tile > 0, carry, begun || !exclusive, exclusive ? before : last);
        }
    }
    atomic_inc(state); // drains the uncached stores
}
