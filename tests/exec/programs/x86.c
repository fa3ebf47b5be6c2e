/* What only x86-64 has, each with many values live: bytes of registers, flags, fixed operands, the
 * x87 stack, a base pointer, and other calling conventions. */
#include "pressure.h"

#include <alloca.h>

/* A comparison is written into the low byte of a register that was zeroed before. */
NOINLINE static uint64_t with_partial_writes(uint64_t seed)
{
    EACH_VALUE(DECLARE)
    for (int round = 0; round < 9; round++) {
#define COMPARE(n) i##n += opaque(i##n % 7 < seed % 7) + ((i##n & ~0xffffULL) | (uint16_t)seed);
        EIGHT(COMPARE, 1)
#define REPLACE_BYTE(n) i##n = (i##n & ~0xffULL) | (uint8_t)(i##n * 3 + seed);
        EIGHT(REPLACE_BYTE, 2)
        EIGHT(STIR, 3)
    }
    EACH_VALUE(FOLD)
    return seed;
}

NOINLINE static uint64_t with_high_bytes(uint64_t seed)
{
    static volatile uint8_t stored[40];
    EACH_VALUE(DECLARE)
    for (int round = 0; round < 9; round++) {
#define TAKE_HIGH(n)                                                                               \
    stored[n] = (uint8_t)(i##n >> 8);                                                              \
    seed += (uint8_t)(seed >> 8) + (uint64_t)__builtin_parityll(i##n);                             \
    seed += (uint8_t)i##n % (uint8_t)(seed | 1) + stored[n];
        EIGHT(TAKE_HIGH, 1)
        uint16_t swapped = (uint16_t)i20;
        __asm__("xchg %h0, %b0" : "+Q"(swapped));
        i20 += swapped;
        EIGHT(STIR, 1)
    }
    EACH_VALUE(FOLD)
    return seed;
}

/* Zeroes are needed between a comparison and what reads its flags, and along chains of carries. */
NOINLINE static uint64_t with_live_flags(uint64_t seed)
{
    EACH_VALUE(DECLARE)
    for (int round = 0; round < 9; round++) {
        unsigned long long carry = 0;
#define CARRY(n) i##n = __builtin_addcll(i##n << 20, seed << 30, carry, &carry);
        EIGHT(CARRY, 1)
        _Bool odd = __builtin_unpredictable(opaque(seed + carry) & 1);
#define CLEAR(n) i##n = odd ? 0 : i##n + seed;
        EIGHT(CLEAR, 2)
        EACH_VALUE(FOLD)
    }
    return seed;
}

__attribute__((target("no-bmi2"))) NOINLINE static uint64_t with_fixed_operands(uint64_t seed)
{
    EACH_VALUE(DECLARE)
    for (int round = 0; round < 9; round++) {
#define CHURN(n)                                                                                   \
    i##n +=                                                                                        \
        (seed << (i##n & 31)) + i##n / (seed % 1000 + 1) + (uint32_t)seed % (uint32_t)(i##n | 1);  \
    seed += (uint64_t)((unsigned __int128)i##n * seed >> 64);
        EIGHT(CHURN, 1)
    }
    EACH_VALUE(FOLD)
    return seed;
}

NOINLINE static long double third(long double value)
{
    return value / 3;
}

/* More long doubles than the stack holds. A spill must keep all 80 bits. */
NOINLINE static uint64_t with_x87(uint64_t seed)
{
#define DECLARE_LONG(n) long double l##n = (long double)(opaque(seed + n) % 1000) / 7;
    EIGHT(DECLARE_LONG, 1)
    EIGHT(DECLARE_LONG, 2)
    for (int round = 0; round < 12; round++, seed = opaque(seed)) {
        long double swapped = l10;
        if (seed & 1)
            l10 = l11, l11 = l12, l12 = swapped;
        else if (l13 < l14)
            l13 = third(l20);
        if (seed & 2)
            __asm__("fabs\n fsqrt" : "=t"(l15) : "0"(l21));
        __asm__("fadd %%st(1), %%st" : "=t"(l16) : "0"(l16), "u"(l22));
#define BLEND(n) l##n = l##n / 2 + swapped / n;
        EIGHT(BLEND, 2)
    }
#define FOLD_LONG(n) seed = seed * 131 + (uint64_t)((l##n - (int)l##n) * 0x1p62L);
    EIGHT(FOLD_LONG, 1)
    EIGHT(FOLD_LONG, 2)
    return seed;
}

/* cmpxchg16b takes rbx, which is also the base pointer here. */
NOINLINE static uint64_t with_base_pointer(uint64_t seed)
{
    EACH_VALUE(DECLARE)
    _Alignas(64) volatile unsigned __int128 shared = seed;
    volatile uint64_t *extra = alloca(seed % 64 + 8);
    for (int round = 0; round < 4; round++) {
        *extra = seed;
        seed +=
            (uint64_t)__sync_val_compare_and_swap(&shared, shared, (unsigned __int128)i10 * i11);
        seed += *extra + (uint64_t)(shared >> 64);
        EIGHT(STIR, 1)
    }
    EACH_VALUE(FOLD)
    return seed;
}

#define CALLEE(name, convention)                                                                   \
    __attribute__((convention)) NOINLINE uint64_t name(uint64_t seed, uint32_t more);              \
    __attribute__((convention)) NOINLINE uint64_t name(uint64_t seed, uint32_t more)               \
    {                                                                                              \
        EIGHT(DECLARE, 1)                                                                          \
        EIGHT(FOLD, 1)                                                                             \
        return seed + more;                                                                        \
    }
CALLEE(as_on_windows, ms_abi)
CALLEE(preserving_most, preserve_most)
CALLEE(preserving_none, preserve_none)

typedef double Wide __attribute__((vector_size(32)));

/* Windows keeps xmm6 to xmm15, but not the rest of their ymm registers. */
NOINLINE static uint64_t with_other_conventions(uint64_t seed)
{
    EACH_VALUE(DECLARE)
    Wide wide = {d10, d11, d12, d13};
    for (int round = 0; round < 4; round++) {
        seed = as_on_windows(seed, (uint32_t)i10);
        wide = wide / 2 + (double)(seed % 9);
        EIGHT(STIR, 1)
        seed = preserving_most(seed, (uint32_t)i20);
        EIGHT(STIR, 2)
        if (seed & 4)
            seed = preserving_none(seed, (uint32_t)i30);
    }
    EACH_VALUE(FOLD)
    return seed + (uint64_t)(wide[0] + wide[1] * 3 + wide[2] * 5 + wide[3] * 7);
}

int main(void)
{
    for (uint64_t round = 1; round <= 3; round++) {
        uint64_t seed = opaque(round);
        SHOW(with_partial_writes(seed));
        SHOW(with_high_bytes(seed));
        SHOW(with_live_flags(seed));
        SHOW(with_fixed_operands(seed));
        SHOW(with_x87(seed));
        SHOW(with_base_pointer(seed));
        SHOW(with_other_conventions(seed));
    }
    return 0;
}
