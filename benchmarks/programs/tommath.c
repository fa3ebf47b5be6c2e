// Big numbers: modular powers, a factorial, roots, divisors and conversion to decimal.
#include "driver.h"
#include <tommath.h>

static void fill(mp_int *number, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        packed[i] = (unsigned char)(next_random() | (i == bytes - 1));
    require(!mp_from_ubin(number, packed, bytes));
}

static void note_decimal(const mp_int *number)
{
    size_t size;
    require(!mp_to_radix(number, (char *)unpacked, sizeof unpacked, &size, 10));
    note(unpacked, size);
}

static void work(void)
{
    mp_int a, b, modulus, result;
    require(!mp_init_multi(&a, &b, &modulus, &result, NULL));
    for (size_t bytes = 32; bytes <= 192; bytes += 80) {
        fill(&a, bytes);
        fill(&b, bytes);
        fill(&modulus, bytes);
        require(!mp_exptmod(&a, &b, &modulus, &result));
        note_decimal(&result);
        require(!mp_gcd(&a, &b, &result));
        note_decimal(&result);
    }
    mp_set(&a, 1);
    for (mp_digit factor = 2; factor <= 700; factor++)
        require(!mp_mul_d(&a, factor, &a));
    require(!mp_sqrt(&a, &result));
    note_decimal(&result);
    fill(&b, 4000);
    require(!mp_sqr(&b, &result) && !mp_mul(&result, &b, &result) && !mp_mod(&result, &a, &b));
    note_decimal(&b);
    mp_clear_multi(&a, &b, &modulus, &result, NULL);
}
