/* Prints the most int8 multiply-adds that one core does in a second, with every value in a register. */

#include <stdio.h>
#include <time.h>

#include "../raysrl/inference/kernels/vectors.h"

enum { TOTALS = 12, TURNS = 20000000, TRIES = 5 };

int main(void) {
    double best = 0;
    for (int try = 0; try < TRIES; try++) {
        ints totals[TOTALS] = {0}, bytes = 0x01020304 + (ints){0};
        clock_t started = clock();
        for (int turn = 0; turn < TURNS; turn++) UNROLLED
            for (int i = 0; i < TOTALS; i++) {
                /* Keeps the compiler from reusing a product, or dropping a total. */
                __asm__ volatile("" : "+v"(bytes), "+v"(totals[i]));
                totals[i] = add_byte_products(totals[i], bytes, bytes);
            }
        double rate = 4.0 * LANES * TOTALS * TURNS * CLOCKS_PER_SEC / (clock() - started);
        if (rate > best) best = rate;
    }
    printf("%.0f\n", best);
}
