/* Prints the most int8 multiply-adds that a core does in a second, with all values in registers. */

#include <stdio.h>
#include <time.h>

#include "../raysrl/engines/kernels/vectors.h"

enum { TOTALS = LANES == 16 ? 12 : 8, TURNS = 20000000, TRIES = 5 };

int main(void) {
    double best = 0;
    for (int try = 0; try < TRIES; try++) {
        ints totals[TOTALS] = {0}, bytes[TILE_DEPTH];
        for (int d = 0; d < TILE_DEPTH; d++) bytes[d] = 0x01020304 + (ints){0};
        clock_t started = clock();
        for (int turn = 0; turn < TURNS; turn++) UNROLLED
            for (int i = 0; i < TOTALS; i++) {
                /* Keeps the compiler from reusing a product, or dropping a total. */
                UNROLLED for (int d = 0; d < TILE_DEPTH; d++)
                    __asm__ volatile("" : "+v"(bytes[d]), "+v"(totals[i]));
                totals[i] = add_byte_products(totals[i], bytes, bytes);
            }
        double rate =
            4.0 * LANES * TILE_DEPTH * TOTALS * TURNS * CLOCKS_PER_SEC / (clock() - started);
        if (rate > best) best = rate;
    }
    printf("%.0f\n", best);
}
