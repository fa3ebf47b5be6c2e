#include "support/sort.h"
#include "support/random.h"
#include "support/text.h"

#include <math.h>

static int ascending(const void *left, const void *right)
{
    uint64_t a = *(const uint64_t *)left;
    uint64_t b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

/* The masks give many equal keys, and digits that a radix sort may skip. */
Test(sort, agrees_with_qsort_at_every_size_and_keeps_ties_in_order)
{
    const uint32_t masks[] = {0, 3, 0xff00, 0x80000001, 0x00ff00ff, UINT32_MAX};
    Random random = random_stream(1, 0);
    for (uint32_t count = 0; count < 3000; count += 1 + count / 16) {
        for (size_t m = 0; m < sizeof masks / sizeof *masks; m++) {
            uint64_t *entries = arena_array(test_arena(), uint64_t, count + 1);
            uint64_t *expected = arena_array(test_arena(), uint64_t, count + 1);
            for (uint32_t i = 0; i < count; i++)
                entries[i] = expected[i] = sort_entry((uint32_t)random_next(&random) & masks[m], i);
            qsort(expected, count, sizeof *expected, ascending);
            sort_entries(entries, count, test_scratch());
            cr_assert(zero(memcmp(entries, expected, count * sizeof *entries)),
                      "%u entries under mask %x", count, masks[m]);
        }
    }
}

Test(sort, heavier_weights_come_first_and_huge_ones_tie)
{
    const double weights[] = {1e200, 1e30, 8, 1, 0.2, 1e-12, 0};
    for (size_t w = 1; w < sizeof weights / sizeof *weights; w++)
        cr_assert(lt(u32, key_descending(weights[w - 1]), key_descending(weights[w])));
    cr_assert(eq(u32, key_descending(INFINITY), key_descending(1e200)));
}
