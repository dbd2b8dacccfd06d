/* The word stage: a BERT or RoBERTa encoder over windows laid end to end, with no padding. */

typedef struct {
    const float *weights, *biases;
    float epsilon;
} Norm;

typedef struct {
    Linear query, key, value, mix, widen, narrow;
    Norm mixed, narrowed;
} EncoderLayer;

/* `places` has each position's embedding, with the token type's added. */
typedef struct {
    int64_t width, heads, layer_count, widest, kind_count;
    const int8_t *pieces;
    const float *piece_scales, *places;
    const EncoderLayer *layers;
    Norm embedded, picked;
    Linear features, kinds;
} WordStage;

/* Few enough that a layer's activations stay in the second cache. */
enum { BLOCK_PIECES = 128, AT_ONCE = 8 };

static void normalise(const Norm *norm, const float *in, int64_t rows, int64_t width, float *out) {
    const float *weights = norm->weights, *biases = norm->biases;
    for (; rows--; in += width, out += width) {
        floats total = all(0), squares = all(0);
        for (int64_t i = 0; i < width; i += LANES) total += AT(in + i);
        float mean = sum_of(total) / width;
        for (int64_t i = 0; i < width; i += LANES)
            squares += (AT(in + i) - mean) * (AT(in + i) - mean);
        float scale = 1 / __builtin_sqrtf(sum_of(squares) / width + norm->epsilon);
        for (int64_t i = 0; i < width; i += LANES)
            AT(out + i) = (AT(in + i) - mean) * scale * AT(weights + i) + AT(biases + i);
    }
}

/* One head of one window, for a vector's worth of queries, whose results overwrite them.
   A lane is a query, so the softmax needs no sums across lanes. */
static void attend(float *queries, int64_t count, const float *keys, const float *values,
                   int64_t length, int64_t size, int64_t stride, floats *turned, floats *shares) {
    const float scale = 1 / __builtin_sqrtf(size);
    for (int64_t d = 0; d < size; d++) turned[d] = all(0);
    for (int64_t q = 0; q < count; q++)
        for (int64_t d = 0; d < size; d++)
            ((float *)turned)[d * LANES + q] = queries[q * stride + d];

    floats top = all(-1e30f), total = all(0);
    for (int64_t first = 0; first < length; first += AT_ONCE) {
        floats scores[AT_ONCE] = {0};
        const float *rows[AT_ONCE];
        UNROLLED for (int k = 0; k < AT_ONCE; k++)
            rows[k] = keys + LEAST(first + k, length - 1) * stride;
        for (int64_t d = 0; d < size; d++) UNROLLED
            for (int k = 0; k < AT_ONCE; k++) scores[k] += turned[d] * rows[k][d];
        UNROLLED for (int k = 0; k < AT_ONCE; k++)
            top = larger(top, shares[first + k] = scores[k]);
    }
    for (int64_t k = 0; k < length; k++)
        total += shares[k] = exponential((shares[k] - top) * scale);
    total = 1 / total;

    for (int64_t first = 0; first < count; first += AT_ONCE)
        for (int64_t d = 0; d < size; d += LANES) {
            floats mixed[AT_ONCE] = {0};
            for (int64_t k = 0; k < length; k++) UNROLLED
                for (int q = 0; q < AT_ONCE; q++)
                    mixed[q] += AT(values + k * stride + d) * ((float *)(shares + k))[first + q];
            UNROLLED for (int q = 0; q < AT_ONCE; q++)
                if (first + q < count)
                    AT(queries + (first + q) * stride + d) = mixed[q] * total[first + q];
        }
}

typedef struct {
    float *states, *queries, *keys, *values;
    uint8_t *bytes, *wide;
    floats *turned, *shares;
} Activations;

/* Leaves its result in `queries`. */
static void run_attention(const WordStage *stage, const EncoderLayer *layer, const int64_t *lengths,
                          int64_t windows, int64_t rows, Activations a) {
    const int64_t width = stage->width, size = width / stage->heads;
    apply(&layer->query, a.states, rows, a.bytes, STORED, a.queries);
    apply(&layer->key, a.states, rows, a.bytes, STORED, a.keys);
    apply(&layer->value, a.states, rows, a.bytes, STORED, a.values);
    for (int64_t w = 0, start = 0; w < windows; start += lengths[w++] * width)
        for (int64_t at = start; at < start + width; at += size)
            for (int64_t q = 0; q < lengths[w]; q += LANES)
                attend(a.queries + at + q * width, LEAST(LANES, lengths[w] - q), a.keys + at,
                       a.values + at, lengths[w], size, width, a.turned, a.shares);
}

/* The rest of a layer, in which no row reads another. */
static void finish_layer(const EncoderLayer *layer, int64_t rows, int64_t width, Activations a) {
    apply(&layer->mix, a.queries, rows, a.bytes, ADDED, a.states);
    normalise(&layer->mixed, a.states, rows, width, a.states);

    const int64_t stride = row_bytes(layer->narrow.inputs);
    const float one = 1;
    for (int64_t r = 0; r < rows; r++)
        memcpy(a.wide + r * stride + layer->narrow.inputs, &one, sizeof one);
    quantise(&layer->widen, a.states, width, rows, a.bytes);
    multiply(&layer->widen, a.bytes, row_bytes(width), rows,
             (Target){GELU_INTO_BYTES, a.wide, stride, &layer->narrow});
    multiply(&layer->narrow, a.wide, stride, rows, (Target){ADDED, a.states, width, 0});
    normalise(&layer->narrowed, a.states, rows, width, a.states);
}

static void embed(const WordStage *stage, const int64_t *ids, int64_t length, float *restrict out) {
    const int64_t width = stage->width;
    for (int64_t place = 0; place < length; place++) {
        const int8_t *piece = stage->pieces + ids[place] * width;
        const float scale = stage->piece_scales[ids[place]], *added = stage->places + place * width;
        for (int64_t i = 0; i < width; i++) out[place * width + i] = piece[i] * scale + added[i];
    }
    normalise(&stage->embedded, out, length, width, out);
}

/* `ids` is [windows][longest], and `picks` are rising indices into it. */
EXPORTED int run_words(const WordStage *stage, const int64_t *ids, const int64_t *lengths,
                       int64_t windows, int64_t longest, const int64_t *picks, int64_t words,
                       float *vectors, float *features, float *kinds) {
    const int64_t width = stage->width, room = BLOCK_PIECES + longest, table = 4 * room * width;
    Scratch scratch = {0};
    Activations a;
    a.states = borrow(&scratch, table), a.queries = borrow(&scratch, table);
    a.keys = borrow(&scratch, table), a.values = borrow(&scratch, table);
    a.bytes = borrow(&scratch, room * row_bytes(width));
    a.wide = borrow(&scratch, room * row_bytes(stage->widest));
    a.turned = borrow(&scratch, sizeof(floats) * width);
    a.shares = borrow(&scratch, sizeof(floats) * (longest + AT_ONCE));

    for (int64_t first = 0, end, word = 0; first < windows && !scratch.failed; first = end) {
        int64_t rows = 0, first_word = word;
        for (end = first; end < windows && rows < BLOCK_PIECES; rows += lengths[end++])
            embed(stage, ids + end * longest, lengths[end], a.states + rows * width);
        const EncoderLayer *layer = stage->layers, *last = layer + stage->layer_count - 1;
        for (;; finish_layer(layer++, rows, width, a)) {
            run_attention(stage, layer, lengths + first, end - first, rows, a);
            if (layer == last) break;
        }
        /* From here on only the words' first pieces matter, so they close ranks. */
        for (int64_t w = first, start = 0; w < end; start += lengths[w++])
            for (; word < words && picks[word] < (w + 1) * longest; word++) {
                int64_t from = (start + picks[word] - w * longest) * width;
                memmove(a.states + (word - first_word) * width, a.states + from, 4 * width);
                memmove(a.queries + (word - first_word) * width, a.queries + from, 4 * width);
            }
        rows = word - first_word;
        finish_layer(last, rows, width, a);
        float *picked = vectors + first_word * width;
        normalise(&stage->picked, a.states, rows, width, picked);
        const Linear *of_features = &stage->features, *of_kinds = &stage->kinds;
        apply(of_features, picked, rows, a.bytes, STORED,
              features + first_word * of_features->outputs);
        apply(of_kinds, picked, rows, a.bytes, STORED, kinds + first_word * of_kinds->outputs);
        for (int64_t i = first_word; i < word; i++)
            log_softmax(kinds + i * of_kinds->outputs, stage->kind_count, of_kinds->outputs);
    }
    return give_back(&scratch);
}
