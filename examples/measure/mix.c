/* A program for `ralab measure`: more values are live across a call than registers survive it. */
#include <stdio.h>
#include <stdlib.h>

enum {
    WORDS = 20
};

__attribute__((noinline)) static unsigned long scramble(unsigned long word)
{
    return word * 6364136223846793005U >> 7;
}

int main(int count, char **arguments)
{
    unsigned long state[WORDS] = {1}, sum = 0;
    for (long round = count > 1 ? strtol(arguments[1], NULL, 10) : 1000; round > 0; round--) {
#pragma clang loop unroll(full)
        for (int w = 1; w < WORDS; w++)
            state[w] += state[w - 1] ^ state[w] >> 3;
        if (state[WORDS - 1] % 16 == 0)
            state[0] = scramble(state[1]);
    }
#pragma clang loop unroll(full)
    for (int w = 0; w < WORDS; w++)
        sum = sum * 31 + state[w];
    printf("%lx\n", sum);
    return 0;
}
