/* Scaled dot-product attention of one head in one window, for a vector's worth of queries.
   A lane is a query, so the softmax needs no sums across lanes. */

enum { KEYS_AT_ONCE = 8, QUERIES_AT_ONCE = 4 };

/* Rows of `size` floats lie `stride` apart. The result is quantised for `next`, whose inputs from
   `column` on it is. `transposed` has room for `size` vectors, and `weights` for one a key. */
typedef struct {
    const float *queries, *keys, *values;
    int64_t query_count, key_count, size, stride;
    const Linear *next;
    int64_t column;
    uint8_t *out;
    floats *transposed, *weights;
} Head;

/* Leaves `weights` unnormalised, and returns what they must be multiplied by. */
INLINE floats weigh_keys(const Head *h) {
    const int64_t size = h->size, stride = h->stride, length = h->key_count;
    floats *transposed = h->transposed, *weights = h->weights;
    for (int64_t d = 0; d < size; d += LANES) {
        floats rows[LANES];
        UNROLLED for (int q = 0; q < LANES; q++)
            rows[q] = AT(h->queries + MIN(q, h->query_count - 1) * stride + d);
        transpose(rows);
        UNROLLED for (int i = 0; i < LANES; i++) transposed[d + i] = rows[i];
    }

    floats top = all(-1e30f), total = all(0);
    for (int64_t first = 0; first < length; first += KEYS_AT_ONCE) {
        floats scores[KEYS_AT_ONCE];
        const float *keys[KEYS_AT_ONCE];
        UNROLLED for (int k = 0; k < KEYS_AT_ONCE; k++)
            scores[k] = all(0), keys[k] = h->keys + MIN(first + k, length - 1) * stride;
        for (int64_t d = 0; d < size; d += 4) UNROLLED
            for (int i = 0; i < 4; i++) UNROLLED
                for (int k = 0; k < KEYS_AT_ONCE; k++)
                    scores[k] = multiply_add(transposed[d + i], all(keys[k][d + i]), scores[k]);
        UNROLLED for (int k = 0; k < KEYS_AT_ONCE; k++)
            top = larger(top, weights[first + k] = scores[k]);
    }
    const floats scale = all(LOG2_E / __builtin_sqrtf(size)), shift = -top * scale;
    for (int64_t k = 0; k < length; k++)
        total += weights[k] = two_to_negative(multiply_add(weights[k], scale, shift));
    return 1 / total;
}

INLINE void mix_values(const Head *h, const float *norms, int64_t d, const int vectors) {
    const int64_t stride = h->stride, out_stride = row_bytes(h->next->inputs);
    const float *scales = h->next->input_scales + h->column + d;
    const floats zero = all(h->next->input_zero);
    for (int64_t first = 0; first < h->query_count; first += QUERIES_AT_ONCE) {
        floats mixed[QUERIES_AT_ONCE][2] = {0};
        const float *value = h->values + d, *weights = (const float *)h->weights + first;
        for (int64_t k = h->key_count; k--; value += stride, weights += LANES) UNROLLED
            for (int q = 0; q < QUERIES_AT_ONCE; q++) UNROLLED
                for (int v = 0; v < vectors; v++)
                    mixed[q][v] = multiply_add(AT(value + v * LANES), all(weights[q]), mixed[q][v]);
        UNROLLED for (int q = 0; q < QUERIES_AT_ONCE; q++) UNROLLED
            for (int v = 0; v < vectors; v++)
                if (first + q < h->query_count)
                    store_bytes(h->out + (first + q) * out_stride + h->column + d + v * LANES,
                                multiply_add(mixed[q][v] * norms[first + q],
                                             AT(scales + v * LANES), zero));
    }
}

INLINE void attend(Head h) {
    /* A copy, which the compiler knows that no store changes. */
    const Linear next = *h.next;
    h.next = &next;
    float norms[LANES];
    AT(norms) = weigh_keys(&h);
    int64_t d = 0;
    for (; d + 2 * LANES <= h.size; d += 2 * LANES) mix_values(&h, norms, d, 2);
    if (d < h.size) mix_values(&h, norms, d, 1);
}
