/* Vectors of the widest kind that this build targets, and functions of them. */

#include <immintrin.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
#define EXPORTED __attribute__((visibility("default")))
#define LEAST(a, b) ((a) < (b) ? (a) : (b))

/* A product's tile is as many rows and vectors as the registers hold. */
#ifdef __AVX512VNNI__
enum { LANES = 16, TILE_ROWS = 6, TILE_VECTORS = 4 };
#else
enum { LANES = 8, TILE_ROWS = 4, TILE_VECTORS = 2 };
#endif

typedef float floats __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef int32_t ints __attribute__((vector_size(4 * LANES), aligned(1), may_alias));

#define AT(address) (*(floats *)(address))

INLINE floats all(float x) { return x - (floats){0}; }

#ifdef __AVX512VNNI__

INLINE floats larger(floats a, floats b) { return _mm512_max_ps(a, b); }
INLINE floats smaller(floats a, floats b) { return _mm512_min_ps(a, b); }
INLINE floats inverse(floats x) { return _mm512_rcp14_ps(x); }
INLINE ints rounded(floats x) { return (ints)_mm512_cvtps_epi32(x); }
INLINE float sum_of(floats x) { return _mm512_reduce_add_ps(x); }
INLINE float largest_of(floats x) { return _mm512_reduce_max_ps(x); }

/* Written as assembly, since GCC copies the total to and fro around the intrinsic. */
INLINE ints add_byte_products(ints total, ints unsigned_bytes, ints signed_bytes) {
    __asm__("vpdpbusd %2, %1, %0" : "+v"(total) : "v"(unsigned_bytes), "v"(signed_bytes));
    return total;
}

INLINE void store_bytes(uint8_t *to, ints x) {
    __m512i positive = _mm512_max_epi32((__m512i)x, _mm512_setzero_si512());
    _mm_storeu_si128((__m128i *)to, _mm512_cvtusepi32_epi8(positive));
}

#else

INLINE floats larger(floats a, floats b) { return _mm256_max_ps(a, b); }
INLINE floats smaller(floats a, floats b) { return _mm256_min_ps(a, b); }
INLINE floats inverse(floats x) { return 1 / x; }
INLINE ints rounded(floats x) { return (ints)_mm256_cvtps_epi32(x); }

INLINE float sum_of(floats x) {
    return ((x[0] + x[4]) + (x[1] + x[5])) + ((x[2] + x[6]) + (x[3] + x[7]));
}

INLINE float largest_of(floats x) {
    x = larger(x, _mm256_permute2f128_ps(x, x, 1));
    x = larger(x, _mm256_permute_ps(x, 0x4e));
    return larger(x, _mm256_permute_ps(x, 0xb1))[0];
}

/* Pairs are added in 16 bits, which is why weights have only 7. */
INLINE ints add_byte_products(ints total, ints unsigned_bytes, ints signed_bytes) {
    __m256i pairs = _mm256_maddubs_epi16((__m256i)unsigned_bytes, (__m256i)signed_bytes);
    total += (ints)_mm256_madd_epi16(pairs, _mm256_set1_epi16(1));
    /* Keeps the sums in order. Regrouped, they no longer fit in the registers. */
    __asm__("" : "+x"(total));
    return total;
}

INLINE void store_bytes(uint8_t *to, ints x) {
    __m128i low = _mm256_castsi256_si128((__m256i)x),
            high = _mm256_extracti128_si256((__m256i)x, 1);
    __m128i shorts = _mm_packs_epi32(low, high);
    _mm_storel_epi64((__m128i *)to, _mm_packus_epi16(shorts, shorts));
}

#endif

/* Within a relative 1e-5: a power of two, times a polynomial in what remains. */
INLINE floats exponential(floats x) {
    floats power = smaller(larger(x * 1.44269504f, all(-100)), all(100));
    ints whole = rounded(power);
    floats f = power - __builtin_convertvector(whole, floats);
    floats rest = 1 + f * (0.6931242f + f * (0.2402410f + f * (0.0559064f + f * 0.0095829f)));
    return (floats)((ints)rest + (whole << 23));
}

INLINE floats sigmoid(floats x) { return inverse(1 + exponential(-x)); }
INLINE floats hyperbolic_tangent(floats x) { return 2 * sigmoid(x + x) - 1; }

/* Within 1e-4 of x times the normal distribution, besides the error of `inverse`. */
INLINE floats gelu(floats x) {
    floats square = smaller(x * x, all(50));
    return x * sigmoid(x * (1.5950158f + square * (0.0740113f - square * 0.0007030f)));
}

/* Working memory for one call, given back all at once. */
typedef struct {
    void *blocks[16];
    int count, failed;
} Scratch;

static void *borrow(Scratch *scratch, int64_t bytes) {
    void *block = scratch->blocks[scratch->count++] = aligned_alloc(64, bytes / 64 * 64 + 64);
    scratch->failed |= !block;
    return block;
}

static int give_back(Scratch *scratch) {
    while (scratch->count) free(scratch->blocks[--scratch->count]);
    return scratch->failed;
}
