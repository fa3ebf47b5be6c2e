/* Scalar code: calls, callee-saved registers, early exits, and awkward control flow.
 * targets: x86_64 ppc64le riscv64 aarch64 */
#include <stdint.h>

typedef struct Node {
    struct Node *left, *right;
    long value;
} Node;

long sum_tree(const Node *node)
{
    return node ? sum_tree(node->left) * 3 + sum_tree(node->right) * 5 + node->value : 0;
}

long rotate_arguments(long a, long b, long c, long (*next)(long, long, long))
{
    return next(b, c, a);
}

/* The call is rare, so the loop's values are better saved around it than kept in callee-saved
 * registers. */
uint32_t checksum_with_cold_call(const uint8_t *bytes, long n, void (*complain)(long))
{
    uint32_t low = 1, high = 0;
    for (long i = 0; i < n; i++) {
        if (__builtin_expect(bytes[i] == 255, 0))
            complain(i);
        low += bytes[i];
        high += low;
    }
    return high << 16 ^ low;
}

long cached_call(long *cache, long key, long (*compute)(long))
{
    if (cache[0] == key)
        return cache[1];
    cache[1] = compute(key);
    cache[0] = key;
    return cache[1];
}

double integrate(double (*f)(double), double from, double step, long n)
{
    double sum = 0;
    for (long i = 0; i < n; i++, from += step)
        sum += 0.75 * f(from);
    return sum * step;
}

void insertion_sort(long *items, long n, int (*before)(long, long))
{
    for (long i = 1; i < n; i++) {
        long item = items[i], at = i;
        for (; at && before(item, items[at - 1]); at--)
            items[at] = items[at - 1];
        items[at] = item;
    }
}

/* A loop with two entries. */
long alternate_steps(long x, long y, long n)
{
    if (n & 1)
        goto second;
first:
    x += y * y;
    if (--n <= 0)
        return x;
second:
    y ^= x >> 3;
    if (--n > 0)
        goto first;
    return y;
}

/* The edges of a computed goto cannot be split. */
long run_threaded_code(const uint8_t *code, long top, long below, long (*host)(long))
{
    static const void *const handlers[] = {&&stop, &&add, &&swap, &&call};
    goto *handlers[*code++ & 3];
add:
    top += below;
    goto *handlers[*code++ & 3];
swap: {
    long old = top;
    top = below;
    below = old;
    goto *handlers[*code++ & 3];
}
call:
    below = host(top);
    goto *handlers[*code++ & 3];
stop:
    return top;
}
