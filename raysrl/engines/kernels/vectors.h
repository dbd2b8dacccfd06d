/* Vectors of the widest kind that this build targets. Only this file names instructions. */

#include <immintrin.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
#define EXPORTED __attribute__((visibility("default")))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* A product's tile is as many rows and vectors as the registers hold. It takes TILE_DEPTH groups
   of four inputs at a time. */
#ifdef __AVX512VNNI__
enum { LANES = 16, TILE_ROWS = 6, TILE_VECTORS = 4, TILE_DEPTH = 1 };
#else
enum { LANES = 8, TILE_ROWS = 4, TILE_VECTORS = 2, TILE_DEPTH = 2 };
#endif

typedef float floats __attribute__((vector_size(4 * LANES), aligned(4), may_alias));
typedef int32_t ints __attribute__((vector_size(4 * LANES), aligned(1), may_alias));

#define AT(address) (*(floats *)(address))

INLINE floats all(float x) { return x - (floats){0}; }

#ifdef __AVX512VNNI__

/* The compiler is told to fuse nothing itself, so a row rounds alike in every shape of tile. */
INLINE floats multiply_add(floats a, floats b, floats c) { return _mm512_fmadd_ps(a, b, c); }
INLINE floats larger(floats a, floats b) { return _mm512_max_ps(a, b); }
INLINE floats smaller(floats a, floats b) { return _mm512_min_ps(a, b); }
INLINE floats inverse(floats x) { return _mm512_rcp14_ps(x); }
INLINE float sum_of(floats x) { return _mm512_reduce_add_ps(x); }
INLINE float largest_of(floats x) { return _mm512_reduce_max_ps(x); }
INLINE floats above_floor(floats x) { return _mm512_reduce_ps(x, _MM_FROUND_FLOOR); }
INLINE floats times_two_to_floor(floats y, floats x) { return _mm512_scalef_ps(y, x); }

INLINE floats widened(const int8_t *from) {
    return _mm512_cvtepi32_ps(_mm512_cvtepi8_epi32(_mm_loadu_si128((const __m128i *)from)));
}

INLINE void interleave(floats a, floats b, floats *halves) {
    const ints low = {0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23};
    halves[0] = _mm512_permutex2var_ps(a, (__m512i)low, b);
    halves[1] = _mm512_permutex2var_ps(a, (__m512i)(low + 8), b);
}

/* Written as assembly, since GCC copies the total to and fro around the intrinsic. */
INLINE ints add_byte_products(ints total, const ints *bytes, const ints *weights) {
    __asm__("vpdpbusd %2, %1, %0" : "+v"(total) : "v"(bytes[0]), "v"(weights[0]));
    return total;
}

/* Rounds, and clips to a byte's range. */
INLINE void store_bytes(uint8_t *to, floats x) {
    __m512i positive = _mm512_max_epi32(_mm512_cvtps_epi32(x), _mm512_setzero_si512());
    _mm_storeu_si128((__m128i *)to, _mm512_cvtusepi32_epi8(positive));
}

INLINE void store_tile_bytes(uint8_t *to, const floats x[TILE_VECTORS]) {
    const ints order = {0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15};
    __m512i low = _mm512_packs_epi32(_mm512_cvtps_epi32(x[0]), _mm512_cvtps_epi32(x[1]));
    __m512i high = _mm512_packs_epi32(_mm512_cvtps_epi32(x[2]), _mm512_cvtps_epi32(x[3]));
    *(ints *)to = (ints)_mm512_permutexvar_epi32((__m512i)order, _mm512_packus_epi16(low, high));
}

#else

INLINE floats multiply_add(floats a, floats b, floats c) { return _mm256_fmadd_ps(a, b, c); }
INLINE floats larger(floats a, floats b) { return _mm256_max_ps(a, b); }
INLINE floats smaller(floats a, floats b) { return _mm256_min_ps(a, b); }
INLINE floats inverse(floats x) { return 1 / x; }

INLINE float sum_of(floats x) {
    x += _mm256_permute2f128_ps(x, x, 1);
    x += _mm256_permute_ps(x, 0x4e);
    return x[0] + x[1];
}

INLINE float largest_of(floats x) {
    x = larger(x, _mm256_permute2f128_ps(x, x, 1));
    x = larger(x, _mm256_permute_ps(x, 0x4e));
    return larger(x, _mm256_permute_ps(x, 0xb1))[0];
}

INLINE floats above_floor(floats x) { return x - _mm256_floor_ps(x); }

INLINE floats times_two_to_floor(floats y, floats x) {
    floats power = smaller(larger(_mm256_floor_ps(x), all(-100)), all(100));
    return (floats)((ints)y + (ints)_mm256_slli_epi32(_mm256_cvtps_epi32(power), 23));
}

INLINE floats widened(const int8_t *from) {
    return _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)from)));
}

INLINE void interleave(floats a, floats b, floats *halves) {
    floats low = _mm256_unpacklo_ps(a, b), high = _mm256_unpackhi_ps(a, b);
    halves[0] = _mm256_permute2f128_ps(low, high, 0x20);
    halves[1] = _mm256_permute2f128_ps(low, high, 0x31);
}

/* Four products are added in 16 bits, which is why weights have only 7. Bytes centre on 128 or
   less, so the sum saturates only if four large weights of one sign all meet large inputs. */
INLINE ints add_byte_products(ints total, const ints *bytes, const ints *weights) {
    __m256i fours = _mm256_adds_epi16(_mm256_maddubs_epi16((__m256i)bytes[0], (__m256i)weights[0]),
                                      _mm256_maddubs_epi16((__m256i)bytes[1], (__m256i)weights[1]));
    total += (ints)_mm256_madd_epi16(fours, _mm256_set1_epi16(1));
    /* Keeps the sums in order. Regrouped, they no longer fit in the registers. */
    __asm__("" : "+x"(total));
    return total;
}

INLINE __m128i shorts_of(floats x) {
    __m256i whole = _mm256_cvtps_epi32(x);
    return _mm_packs_epi32(_mm256_castsi256_si128(whole), _mm256_extracti128_si256(whole, 1));
}

INLINE void store_bytes(uint8_t *to, floats x) {
    _mm_storel_epi64((__m128i *)to, _mm_packus_epi16(shorts_of(x), shorts_of(x)));
}

INLINE void store_tile_bytes(uint8_t *to, const floats x[TILE_VECTORS]) {
    _mm_storeu_si128((__m128i *)to, _mm_packus_epi16(shorts_of(x[0]), shorts_of(x[1])));
}

#endif

INLINE void transpose(floats rows[LANES]) {
    UNROLLED for (int turn = 1; turn < LANES; turn *= 2) {
        floats next[LANES];
        UNROLLED for (int r = 0; r < LANES / 2; r++)
            interleave(rows[r], rows[r + LANES / 2], next + 2 * r);
        UNROLLED for (int r = 0; r < LANES; r++) rows[r] = next[r];
    }
}
