// Templates of the functions that translated code calls. $name is the function's own name, and $T
// the type that it is made for. $U is the unsigned integer of that size, and $W one that is no
// narrower than an int. Any other variable is given by the caller, or names another template.

//// inlined
// PoCL loses track of local memory and barriers in a function that stays a call.
#ifdef __CLKIT_SIMULATOR__
#define $name static
#else
#define $name static inline __attribute__((always_inline))
#endif

//// same
static inline $T $name($T x) { return x; }

//// along
static inline long $name(long dim) { return (ulong)dim < 3 ? $get(dim) : $beyond; }

//// grid_size
static inline long $name(long3 grid, long dim) { return dim == 0 ? grid.x : dim == 1 ? grid.y : dim == 2 ? grid.z : 1; }

//// group_items
static inline long $name(void) { return get_local_size(0) * get_local_size(1) * get_local_size(2); }

//// group_place
static inline long $name(void) { return (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0); }

//// fail
// Notes a panic: the number of its check, and two values for the message.
static inline void $name(long *panic, long check, long a, long b) { panic[0] = check, panic[1] = a, panic[2] = b; }

//// global_id
// PoCL 7 can get get_global_id wrong after a loop of barriers.
static inline long $name(uint dim) { return get_global_offset(dim) + get_group_id(dim) * get_local_size(dim) + get_local_id(dim); }

//// record
// The first work-item to panic tells the host. Inlined, this makes the whole kernel several times slower on Intel's CPU runtime.
// As a call it takes registers from the whole kernel on NVIDIA.
#ifndef __NV_CL_C_VERSION
__attribute__((noinline))
#endif
static void $name(global long *record, long check, long a, long b, long dims, long x, long y, long z) {
    if (atomic_xchg((global int *)(record + 7), 1)) return;
    record[0] = check, record[1] = a, record[2] = b, record[3] = dims, record[4] = x, record[5] = y, record[6] = z;
}

//// report
$inlined void $name(global long *record, const long *panic) {
    if (panic[0] > 0) $record(record, panic[0], panic[1], panic[2], get_work_dim(), $global_id(0), $global_id(1), $global_id(2));
}

//// Group
// A work-item's view of its group. The words are two flags of a panic and two decisions, used in turn so that none is written while it is read.
typedef struct { global long *record; local int *words; int turn, stopped; } $name;

//// sync
// A barrier, after which all work-items have stopped if one has.
$inlined void $name($Group *group, long *panic) {
    if (panic[0]) $report(group->record, panic), group->words[group->turn] = 1;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    group->stopped = group->words[group->turn], group->turn ^= 1;
    $fail(panic, -group->stopped, 0, 0);
}

//// agree
// Returns the first work-item's decision. One that has decided otherwise panics.
$inlined int $name($Group *group, long *panic, int own, long check) {
    local int *decision = group->words + 2 + group->turn;
    if ($group_place() == 0) *decision = own;
    $sync(group, panic);
    if (group->stopped) return 0;
    if (own != *decision) $fail(panic, check, 0, 0);
    return *decision;
}

//// zero
$inlined void $name(local $T *words, int n) {
    for (int k = $group_place(); k < n; k += $group_items()) words[k] = 0;
}

//// stays_below
// Whether an index is below n at first, and after growing by step so many times.
static inline bool $name(long first, long step, long times, long n) {
    return ((ulong)first < n) & (first + (ulong)step * times < n) & ((ulong)step + 0x80000000 <= 0xffffffff) & ((ulong)times <= 0x7fffffff);
}

//// quotient
static inline $T $name($T a, $T b) { return b == -1 ? ($T)-($W)a : a / b; }

//// remainder
static inline $T $name($T a, $T b) { return b == -1 ? 0 : a % b; }

//// shift_left
static inline $T $name($T a, ulong n) { return n < $bits ? ($W)a << n : 0; }

//// shift_right
static inline $T $name($T a, ulong n) { return n < $bits ? a >> n : 0; }

//// shift_right_signed
static inline $T $name($T a, ulong n) { return a >> (n < $bits ? n : $bits - 1); }

//// min
static inline $T $name($T a, $T b) { return a < b ? a : a == b ? as_$T(as_$U(a) | as_$U(b)) : a != a ? a : b; }

//// max
static inline $T $name($T a, $T b) { return a > b ? a : a == b ? as_$T(as_$U(a) & as_$U(b)) : a != a ? a : b; }

//// math_extreme
static inline $T $name($T a, $T b) { return a == $infinity ? a : b == $infinity ? b : $plain(a, b); }

//// rounded_product
static inline $T $name($T a, $T b) {
#pragma OPENCL FP_CONTRACT OFF
    return a * b;
}

//// divide_complex
// Dividing by the larger part first keeps the squares from overflowing.
static inline $T $name($T x, $T y) {
    if (y.re_ == 0 && y.im_ == 0) return ($T){x.re_ / y.re_, x.im_ / y.re_};
    if (fabs(y.re_) < fabs(y.im_)) x = ($T){x.im_, -x.re_}, y = ($T){y.im_, -y.re_};
    const $F ratio = y.im_ / y.re_, size = y.re_ + ratio * y.im_;
    return ($T){(x.re_ + x.im_ * ratio) / size, (x.im_ - x.re_ * ratio) / size};
}

//// leading_zeros
static inline long $name($T x) { return x ? clz(x) : $bits; }

//// bit_length
static inline long $name($T x) { return x ? $bits - clz(x) : 0; }

//// trailing_zeros
static inline long $name($T x) { return popcount(($T)(~x & (x - 1))); }

//// ones_count
static inline long $name($T x) { return popcount(x); }

//// rotate_left
static inline $T $name($T x, ulong n) { return ($W)x << (n & ($bits - 1)) | x >> (-n & ($bits - 1)); }

//// copy
$inlined void $name(${to}to, ${from}from, long n) {
    for (long k = 0; k < n; k++) to[k] = from[k];
}

//// move
$inlined void $name(${to}to, ${from}from, long n) {
    if (to < from) for (long k = 0; k < n; k++) to[k] = from[k];
    else for (long k = n - 1; k >= 0; k--) to[k] = from[k];
}

//// swap_private
static inline $U $name($U *p, $U expected, $U next) {
    const $U old = as_$U(*($T *)p);
    if (old == expected) *($T *)p = as_$T(next);
    return old;
}

//// atomic
$inlined $T $name($space$T *p, $T x) {
    const $T old = $direct(p, x);
    return $result;
}

//// atomic_load
$inlined $T $name($space$T *p) { return as_$T($swap(($space$U *)p, ($U)0, ($U)0)); }

//// atomic_compare
$inlined bool $name($space$T *p, $T old, $T x) { return $swap(($space$U *)p, ($U)old, ($U)x) == ($U)old; }

//// atomic_loop
$inlined $T $name($space$T *p, $T x) {
    for ($U guess = 0, found;; guess = found) {
        const $T old = as_$T(guess);
        found = $swap(($space$U *)p, guess, as_$U(($T)($changed)));
        if (found == guess) return $result;
    }
}
