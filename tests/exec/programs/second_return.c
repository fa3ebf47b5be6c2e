/* What the second return of a call reads must outlast all that the first path does to the stack. */
#include "pressure.h"

#include <setjmp.h>

#define OLD(n) const uint64_t old##n = opaque(first + n);
#define ADD_OLD(n) sum = sum * 3 + opaque(old##n);
#define FRESH(n) uint64_t young##n = opaque(first * n);
#define DERIVE(n) uint64_t young##n = old##n + opaque(n);
#define INHERIT(n) uint64_t young##n = old##n;
#define BUMP(n) young##n += opaque(round + n);
#define BURN(n) sink += opaque(young##n);
#define BUMP_IN_LOOP                                                                               \
    for (uint64_t round = rounds; round; round--) {                                                \
        EACH_VALUE(BUMP)                                                                           \
    }

static jmp_buf escape;
static volatile uint64_t sink, rounds = 3;

NOINLINE static void jump_back(void)
{
    longjmp(escape, 1);
}

/* Returns the sum of the old values once `second` holds, after the first path has made young ones.
 */
#define TWO_PATHS(name, second, make, change, leave)                                               \
    NOINLINE static uint64_t name(const uint64_t first)                                            \
    {                                                                                              \
        EACH_VALUE(OLD)                                                                            \
        if (second) {                                                                              \
            uint64_t sum = 0;                                                                      \
            EACH_VALUE(ADD_OLD)                                                                    \
            return sum;                                                                            \
        }                                                                                          \
        EACH_VALUE(make)                                                                           \
        change EACH_VALUE(BURN) leave;                                                             \
        return 0;                                                                                  \
    }

TWO_PATHS(fresh, setjmp(escape), FRESH, , jump_back())
TWO_PATHS(derived, setjmp(escape), DERIVE, , jump_back())
TWO_PATHS(looped, setjmp(escape), INHERIT, BUMP_IN_LOOP, jump_back())

#if defined __powerpc__ || defined __x86_64__
#define HAS_BUILTIN
static void *builtin_escape[5];

NOINLINE static void builtin_jump_back(void)
{
    __builtin_longjmp(builtin_escape, 1);
}

TWO_PATHS(builtin, __builtin_setjmp(builtin_escape), INHERIT, BUMP_IN_LOOP, builtin_jump_back())
#endif

static uint64_t expected(uint64_t first)
{
    uint64_t sum = 0;
    EACH_VALUE(OLD)
    EACH_VALUE(ADD_OLD)
    return sum;
}

int main(void)
{
    uint64_t (*const functions[])(uint64_t) = {
        fresh,
        derived,
        looped,
#ifdef HAS_BUILTIN
        builtin,
#endif
    };
    for (unsigned f = 0; f < sizeof functions / sizeof *functions; f++)
        printf("%u: %s\n", f, functions[f](f + 7) == expected(f + 7) ? "right" : "wrong");
    return 0;
}
