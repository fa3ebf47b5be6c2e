/* The ways of C that an allocator meets apart from plain code, each with many values live. */
#include "pressure.h"

#include <alloca.h>
#include <setjmp.h>
#include <stdarg.h>
#include <string.h>

static jmp_buf escape;

NOINLINE static void leave_deep_call(uint64_t seed)
{
    EACH_VALUE(DECLARE)
    EACH_VALUE(FOLD)
    longjmp(escape, (int)(seed % 100) + 1);
}

/* What is live only after the second return must not share a slot with the first path's values. */
NOINLINE static uint64_t with_setjmp(const uint64_t first)
{
    uint64_t kept[] = {opaque(first), opaque(first + 1), opaque(first + 2), opaque(first + 3)};
    if (setjmp(escape))
        return kept[0] ^ (kept[1] * 3) ^ (kept[2] * 5) ^ (kept[3] * 7);
    uint64_t seed = first;
    EACH_VALUE(DECLARE)
    seed = opaque(seed);
    EACH_VALUE(FOLD)
    leave_deep_call(seed);
    return 0;
}

NOINLINE static uint64_t with_varargs(uint64_t seed, int pairs, ...)
{
    EIGHT(DECLARE, 1)
    va_list arguments;
    va_start(arguments, pairs);
    for (int p = 0; p < pairs; p++) {
        seed += opaque((uint64_t)va_arg(arguments, int));
        seed += (uint64_t)va_arg(arguments, double);
        EIGHT(STIR, 1)
    }
    va_end(arguments);
    EIGHT(FOLD, 1)
    return seed;
}

NOINLINE static uint64_t hash_bytes(const unsigned char *bytes, size_t count)
{
    uint64_t hash = 0;
    while (count--)
        hash = hash * 33 + *bytes++;
    return hash;
}

NOINLINE static uint64_t with_alloca(uint64_t seed)
{
    EACH_VALUE(DECLARE)
    _Alignas(128) unsigned char aligned[5000];
    for (int round = 0; round < 4; round++) {
        size_t size = seed % 200 + 1;
        seed += hash_bytes(memset(alloca(size), round + 1, size), size);
        seed += hash_bytes(memset(aligned, (int)size, sizeof aligned), sizeof aligned);
        EIGHT(STIR, 2)
    }
    EACH_VALUE(FOLD)
    return seed;
}

NOINLINE static uint64_t with_computed_goto(uint64_t seed, const char *program)
{
    static const void *const steps[] = {&&first, &&second, &&call, &&done};
    EACH_VALUE(DECLARE)
    goto *steps[*program++ - 'a'];
first:
    EIGHT(STIR, 1)
    goto *steps[*program++ - 'a'];
second:
    EIGHT(STIR, 2)
    goto *steps[*program++ - 'a'];
call:
    i30 = opaque(i31 + seed);
    i31 = i10;
    goto *steps[*program++ - 'a'];
done:
    EACH_VALUE(FOLD)
    return seed;
}

NOINLINE static uint64_t with_jump_table(uint64_t seed)
{
    EACH_VALUE(DECLARE)
    for (int round = 0; round < 64; round++, seed = seed * 5 + 1) {
        uint64_t swapped = i10;
        switch ((seed >> 3) % 16) {
        case 0:
            i10 = i11, i11 = i12, i12 = swapped;
            /* fallthrough */
        case 1:
        case 9:
            EIGHT(STIR, 1)
            break;
        case 2:
        case 12:
            seed = opaque(seed);
            /* fallthrough */
        case 3:
            EIGHT(STIR, 3)
            break;
        case 5:
        case 14:
            i10 = i20, i20 = swapped;
            break;
        case 7:
        case 15:
            d10 = d20 + d30;
            break;
        default:
            continue;
        }
        seed += i10;
    }
    EACH_VALUE(FOLD)
    return seed;
}

#ifdef __x86_64__
#define ADD(to, a, b) "lea (" a ", " b "), " to
#else
#define ADD(to, a, b) "add " to ", " a ", " b
#endif

#if defined __aarch64__
#define JUMP_IF_ZERO(reg, label) "cbz " reg ", " label
#define WIPE "mov x9, 0\n mov x19, 0\n mov x20, 0\n movi v1.2d, 0\n movi v8.2d, 0"
#define WIPED "x9", "x19", "x20", "v1", "v8", "cc"
#define FIXED "x10"
#elif defined __riscv
#define JUMP_IF_ZERO(reg, label) "beqz " reg ", " label
#define WIPE "li t0, 0\n li s1, 0\n li s2, 0\n fmv.d.x ft0, zero\n fmv.d.x fs0, zero"
#define WIPED "t0", "s1", "s2", "ft0", "fs0"
#define FIXED "a5"
#elif defined __powerpc64__
#define JUMP_IF_ZERO(reg, label) "cmpdi " reg ", 0\n beq " label
#define WIPE "li 5, 0\n li 29, 0\n li 30, 0\n xxlxor 1, 1, 1\n xxlxor 31, 31, 31\n cmpd 2, 5, 5"
#define WIPED "r5", "r29", "r30", "f1", "f31", "cr2"
#define FIXED "r10"
#else
#define JUMP_IF_ZERO(reg, label) "test " reg ", " reg "\n jz " label
#define WIPE "xor %%ecx, %%ecx\n xor %%r12d, %%r12d\n mov $1, %%dh\n vpxor %%xmm1, %%xmm1, %%xmm1"
#define WIPED "rcx", "r12", "dh", "xmm1", "cc"
#define FIXED "r10"
#endif

NOINLINE static uint64_t with_inline_assembly(uint64_t seed)
{
    EACH_VALUE(DECLARE)
    for (int round = 0; round < 5; round++) {
        uint64_t early = 0;
        uint64_t tied = i10;
        __asm__(ADD("%0", "%1", "%1") "\n" ADD("%0", "%0", "%2")
                : "=&r"(early)
                : "r"(i11), "r"(i12));
        __asm__(ADD("%0", "%0", "%1") : "+r"(tied) : "r"(i10));
        __asm__ volatile(WIPE : : : WIPED);
        register uint64_t fixed __asm__(FIXED) = early;
        __asm__(ADD("%0", "%0", "%1") : "+r"(fixed) : "r"(tied));
        seed += fixed + early + tied;
        EIGHT(STIR, 1)
    }
    EACH_VALUE(FOLD)
    return seed;
}

NOINLINE static uint64_t with_asm_goto(uint64_t seed)
{
    EACH_VALUE(DECLARE)
    for (int round = 0; round < 16; round++) {
        uint64_t sum = 0;
        __asm__ goto(JUMP_IF_ZERO("%0", "%l1") : : "r"(seed & 16) : "cc" : skipped);
        seed = opaque(seed);
        __asm__ goto(ADD("%0", "%1", "%1") "\n" JUMP_IF_ZERO("%2", "%l3")
                     : "=&r"(sum)
                     : "r"(i20), "r"(seed & 32)
                     : "cc"
                     : skipped);
        EIGHT(STIR, 2)
    skipped:
        seed += sum + i30;
        EIGHT(STIR, 3)
    }
    EACH_VALUE(FOLD)
    return seed;
}

/* The arguments trade places in cycles, and some are on the stack. */
NOINLINE static uint64_t with_rotating_arguments(int depth, uint64_t a, uint64_t b, uint32_t c,
                                                 uint64_t d, uint64_t e, uint64_t f, int32_t g,
                                                 uint64_t h, uint64_t i, double x, float y,
                                                 double z)
{
    if (!depth)
        return a + 2 * b + 3 * (uint64_t)c + 5 * d + 7 * e + 11 * f + 13 * (uint64_t)g + 17 * h +
               19 * i + (uint64_t)(x + 2 * y + 3 * z);
    __typeof__(with_rotating_arguments) *volatile again = with_rotating_arguments;
    return again(depth - 1, b, a, (uint32_t)g, e, f, d, (int32_t)c, i, h + 1, z, (float)x, y);
}

static _Thread_local uint64_t per_thread = 5;
static uint32_t shared = 7;

/* Writing 32 bits zeroes or extends the rest, and later code counts on it. */
NOINLINE static uint64_t with_mixed_widths(uint64_t seed)
{
    EACH_VALUE(DECLARE)
    unsigned __int128 wide = seed;
    long double precise = 1;
    for (int round = 0; round < 6; round++) {
        uint32_t narrow = (uint32_t)(i10 * i11);
        int32_t sign = (int32_t)(i12 * i13);
        _Bool less = i14 < i15;
        _Bool more = d10 > d11;
        per_thread += opaque(narrow) + __atomic_fetch_add(&shared, narrow, __ATOMIC_SEQ_CST);
        wide = wide * i16 + (uint64_t)narrow + (uint64_t)sign;
        precise = precise / 3 + (less ? d12 : d13);
        seed += (uint64_t)(wide >> 64) + (less && more ? per_thread : narrow) + (uint64_t)precise;
        EIGHT(STIR, 1)
    }
    EACH_VALUE(FOLD)
    return seed;
}

int main(void)
{
    for (uint64_t round = 1; round <= 3; round++) {
        uint64_t seed = opaque(round);
        SHOW(with_setjmp(seed));
        SHOW(with_varargs(seed, 9, 1, 1.5, 2, 2.5, 3, 3.5, 4, 4.5, 5, 5.5, 6, 6.5, 7, 7.5, 8, 8.5,
                          9, 9.5));
        SHOW(with_alloca(seed));
        SHOW(with_computed_goto(seed, &"cabcacbbaccabd"[round]));
        SHOW(with_jump_table(seed));
        SHOW(with_inline_assembly(seed));
        SHOW(with_asm_goto(seed));
        SHOW(with_rotating_arguments((int)round + 4, seed, 2, 3, 4, 5, 6, -7, 8, 9, 10, 11, 12));
        SHOW(with_mixed_widths(seed));
    }
    return 0;
}
