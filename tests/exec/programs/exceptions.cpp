/* Values that are live into landing pads, which several calls share and no edit can precede. */
#include "pressure.h"

namespace
{

struct Odd {
    uint64_t value;
};

struct Even {
    double value;
};

uint64_t trace;

struct Guard {
    uint64_t value;
    ~Guard()
    {
        trace = trace * 7 + value;
    }
};

NOINLINE uint64_t mayThrow(uint64_t seed)
{
    EIGHT(DECLARE, 1)
    Guard guard{i10};
    EIGHT(FOLD, 1)
    if (seed % 7 == 1)
        throw Odd{seed};
    if (seed % 7 == 2)
        throw Even{d11};
    return seed;
}

/* Each call sees other versions of the variables, so the pad merges them. */
NOINLINE uint64_t withSharedPad(uint64_t seed)
{
    EACH_VALUE(DECLARE)
    for (int round = 0; round < 12; round++) {
        try {
            i10 = mayThrow(seed + i11);
            EIGHT(STIR, 1)
            i20 = mayThrow(seed + i21);
            EIGHT(STIR, 2)
            i30 = mayThrow(seed + i31);
        } catch (const Odd &odd) {
            seed += odd.value + i10 + i20;
        } catch (const Even &even) {
            d30 += even.value + d20;
            seed++;
        }
    }
    EACH_VALUE(FOLD)
    return seed;
}

/* After the call, the registers of what only the pad reads are free for other values. */
NOINLINE uint64_t withValuesOnlyForThePad(uint64_t seed, uint64_t a, uint64_t b, double c)
{
    try {
        seed = mayThrow(seed);
    } catch (...) {
        return a * 3 + b + (uint64_t)c;
    }
    EIGHT(DECLARE, 1)
    EIGHT(FOLD, 1)
    return seed;
}

NOINLINE uint64_t withCleanups(uint64_t seed, int depth)
{
    EIGHT(DECLARE, 1)
    Guard outer{i12};
    try {
        Guard inner{i13 + mayThrow(seed)};
        if (depth)
            seed += withCleanups(i14, depth - 1);
    } catch (const Odd &) {
        trace += i15;
        throw;
    }
    EIGHT(FOLD, 1)
    return seed;
}

} // namespace

int main()
{
    for (uint64_t round = 1; round <= 12; round++) {
        uint64_t seed = opaque(round);
        SHOW(withSharedPad(seed));
        SHOW(withValuesOnlyForThePad(seed, round, opaque(seed), (double)round * 3));
        try {
            SHOW(withCleanups(seed, 3));
        } catch (...) {
            SHOW(round);
        }
        SHOW(trace);
    }
}
