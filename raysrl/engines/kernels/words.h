/* The word stage: a BERT or RoBERTa encoder over windows laid end to end, with no padding. */

typedef struct {
    const float *weights, *biases;
    float epsilon;
} Norm;

enum { QUERY, KEY, VALUE, PROJECTIONS };

typedef struct {
    Linear projections[PROJECTIONS], mix, widen, narrow;
    Norm mixed, narrowed;
} EncoderLayer;

/* `positions` has each position's embedding, with the token type's added. */
typedef struct {
    int64_t width, heads, layer_count, widest;
    const int8_t *pieces;
    const float *piece_scales, *positions;
    const EncoderLayer *layers;
    Norm embedded, picked;
    Linear features, kinds;
} WordStage;

/* Enough pieces to pay for fetching the weights, and few enough to stay in the second cache. */
enum { BLOCK_PIECES = 256, NORM_ROWS = 4 };

/* Whole windows that go through the encoder together. `bytes` are the inputs of the projections,
   and `projected` their outputs for `group` columns, which is a head or a few. */
typedef struct {
    int64_t windows, rows, query_rows, group;
    const int64_t *lengths, *query_counts;
    float *states, *projected[PROJECTIONS];
    uint8_t *bytes[PROJECTIONS], *mixed, *wide;
    floats *transposed, *weights;
} Block;

/* Layer normalisation. While a row is in the cache, it is quantised for each of `readers`. */
static void normalise(const Norm *norm, const float *in, int64_t rows, int64_t width, float *out,
                      const Linear *readers, int reader_count, uint8_t *const *bytes) {
    const float *weights = norm->weights, *biases = norm->biases, share = 1.0f / width;
    for (int64_t first = 0; first < rows; first += NORM_ROWS) {
        /* Sums are taken about each row's first value, so that a large mean costs no precision. */
        const float *row[NORM_ROWS];
        floats totals[NORM_ROWS], squares[NORM_ROWS];
        UNROLLED for (int r = 0; r < NORM_ROWS; r++)
            row[r] = in + MIN(first + r, rows - 1) * width, totals[r] = squares[r] = all(0);
        for (int64_t i = 0; i < width; i += LANES) UNROLLED
            for (int r = 0; r < NORM_ROWS; r++) {
                floats x = AT(row[r] + i) - row[r][0];
                totals[r] += x, squares[r] = multiply_add(x, x, squares[r]);
            }
        float means[NORM_ROWS], scales[NORM_ROWS];
        UNROLLED for (int r = 0; r < NORM_ROWS; r++) {
            float mean = sum_of(totals[r]) * share, square = sum_of(squares[r]) * share;
            scales[r] = 1 / __builtin_sqrtf(MAX(square - mean * mean, 0) + norm->epsilon);
            means[r] = mean + row[r][0];
        }
        for (int64_t r = first; r < MIN(rows, first + NORM_ROWS); r++) {
            const float mean = means[r - first], scale = scales[r - first];
            for (int64_t i = 0; i < width; i += LANES)
                AT(out + r * width + i) = multiply_add((AT(in + r * width + i) - mean) * scale,
                                                       AT(weights + i), AT(biases + i));
            for (int n = 0; n < reader_count; n++)
                quantise(readers + n, out + r * width, bytes[n] + r * row_bytes(width));
        }
    }
}

/* A group of heads at a time, so that their queries, keys and values never leave the cache. */
static __attribute__((noinline)) void run_attention(const WordStage *stage,
                                                    const EncoderLayer *layer, const Block *b) {
    const int64_t width = stage->width, size = width / stage->heads, stride = row_bytes(width);
    /* Pruning leaves each layer its own number of heads. */
    const int64_t columns = layer->mix.inputs, mixed_stride = row_bytes(columns);
    for (int64_t first = 0, end; first < columns; first = end) {
        end = MIN(columns, first + b->group);
        for (int n = QUERY; n < PROJECTIONS; n++) {
            const int8_t *upcoming = layer->mix.weights;
            if (end < columns) upcoming = layer->projections[QUERY].weights + end * width;
            if (n < VALUE) upcoming = layer->projections[n + 1].weights + first * width;
            multiply((Product){layer->projections + n, b->bytes[n], stride,
                               n == QUERY ? b->query_rows : b->rows, b->projected[n], b->group,
                               first, end, 0, upcoming},
                     STORED);
        }
        for (int64_t w = 0, query = 0, key = 0; w < b->windows; w++) {
            const int64_t count = b->query_counts[w];
            for (int64_t d = 0; d < end - first; d += size)
                for (int64_t q = query; q < query + count; q += LANES)
                    attend((Head){b->projected[QUERY] + q * b->group + d,
                                  b->projected[KEY] + key * b->group + d,
                                  b->projected[VALUE] + key * b->group + d,
                                  MIN(LANES, query + count - q), b->lengths[w], size, b->group,
                                  &layer->mix, first + d, b->mixed + q * mixed_stride,
                                  b->transposed, b->weights});
            query += count, key += b->lengths[w];
        }
    }
}

/* The rest of a layer, in which no row reads another. `next` is null after the last. */
static void finish_layer(const EncoderLayer *layer, const EncoderLayer *next, int64_t width,
                         const Block *b) {
    const int64_t rows = b->query_rows, wide_stride = row_bytes(layer->narrow.inputs);
    Product mix = whole(&layer->mix, b->mixed, row_bytes(layer->mix.inputs), rows, b->states);
    mix.upcoming = layer->widen.weights;
    multiply(mix, ADDED);
    normalise(&layer->mixed, b->states, rows, width, b->states, &layer->widen, 1, &b->mixed);

    Product widen = whole(&layer->widen, b->mixed, row_bytes(width), rows, b->wide);
    widen.out_stride = wide_stride, widen.next = &layer->narrow;
    widen.upcoming = layer->narrow.weights;
    multiply(widen, GELU_INTO_BYTES);
    Product narrow = whole(&layer->narrow, b->wide, wide_stride, rows, b->states);
    narrow.upcoming = next ? next->projections->weights : 0;
    multiply(narrow, ADDED);
    normalise(&layer->narrowed, b->states, rows, width, b->states, next ? next->projections : 0,
              next ? PROJECTIONS : 0, b->bytes);
}

static void embed(const WordStage *stage, const int64_t *ids, int64_t length, float *out) {
    const int64_t width = stage->width;
    for (int64_t at = 0; at < length; at++) {
        const int8_t *piece = stage->pieces + ids[at] * width;
        const floats scale = all(stage->piece_scales[ids[at]]);
        if (at + 2 < length)
            for (int64_t i = 0; i < width; i += 64)
                __builtin_prefetch(stage->pieces + ids[at + 2] * width + i);
        for (int64_t i = 0; i < width; i += LANES)
            AT(out + at * width + i) =
                multiply_add(widened(piece + i), scale, AT(stage->positions + at * width + i));
    }
}

/* The last layer needs queries only for the picked pieces, so those rows move to the front. */
static void keep_picks(Block *b, int64_t width, const int64_t *picks, int64_t most,
                       int64_t first_piece, int64_t longest, int64_t *counts) {
    const int64_t stride = row_bytes(width);
    int64_t kept = 0;
    for (int64_t w = 0, start = 0; w < b->windows; start += b->lengths[w++], first_piece += longest)
        for (counts[w] = 0; kept < most && picks[kept] < first_piece + longest; kept++) {
            const int64_t from = start + picks[kept] - first_piece;
            memmove(b->states + kept * width, b->states + from * width, 4 * width);
            memmove(b->bytes[QUERY] + kept * stride, b->bytes[QUERY] + from * stride, width);
            counts[w]++;
        }
    b->query_rows = kept, b->query_counts = counts;
}

/* `ids` is [windows][longest], and `picks` are rising indices into it. No window is empty. */
EXPORTED int run_words(const WordStage *stage, const int64_t *ids, const int64_t *lengths,
                       int64_t windows, int64_t longest, const int64_t *picks, int64_t words,
                       float *vectors, float *features, float *kinds) {
    const int64_t width = stage->width, size = width / stage->heads, room = BLOCK_PIECES + longest;
    Scratch scratch = {0};
    Block b = {.group = size * MAX(1, 64 / size)};
    b.states = allocate(&scratch, 4 * room * width);
    for (int n = QUERY; n < PROJECTIONS; n++) {
        b.bytes[n] = allocate(&scratch, room * row_bytes(width));
        b.projected[n] = allocate(&scratch, 4 * room * b.group);
    }
    b.mixed = allocate(&scratch, room * row_bytes(width));
    b.wide = allocate(&scratch, room * row_bytes(stage->widest));
    b.transposed = allocate(&scratch, sizeof(floats) * size);
    b.weights = allocate(&scratch, sizeof(floats) * (longest + KEYS_AT_ONCE));
    int64_t pick_counts[BLOCK_PIECES];

    for (int64_t first = 0, word = 0; first < windows && !scratch.failed; first += b.windows) {
        b.query_counts = b.lengths = lengths + first;
        for (b.windows = b.rows = 0; first + b.windows < windows && b.rows < BLOCK_PIECES;) {
            embed(stage, ids + (first + b.windows) * longest, b.lengths[b.windows],
                  b.states + b.rows * width);
            b.query_rows = b.rows += b.lengths[b.windows++];
        }
        const EncoderLayer *layer = stage->layers, *last = layer + stage->layer_count - 1;
        normalise(&stage->embedded, b.states, b.rows, width, b.states, layer->projections,
                  PROJECTIONS, b.bytes);
        for (; layer <= last; layer++) {
            if (layer == last)
                keep_picks(&b, width, picks + word, words - word, first * longest, longest,
                           pick_counts);
            run_attention(stage, layer, &b);
            finish_layer(layer, layer == last ? 0 : layer + 1, width, &b);
        }

        const int64_t rows = b.query_rows, stride = row_bytes(width);
        float *picked = vectors + word * width, *own_kinds = kinds + word * stage->kinds.outputs;
        normalise(&stage->picked, b.states, rows, width, picked, 0, 0, 0);
        apply(&stage->features, picked, rows, b.mixed, features + word * stage->features.outputs);
        multiply(whole(&stage->kinds, b.mixed, stride, rows, own_kinds), RESCALED);
        log_softmax(own_kinds, rows, stage->kinds.outputs);
        word += rows;
    }
    return free_all(&scratch);
}
