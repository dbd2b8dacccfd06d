/* Products of rows of bytes with int8 weights. No row's result depends on any other row. */

/* Both sizes are multiples of 16, and `weights` is [outputs / 16][inputs / 4][16][4].
   With `input_scales`, inputs have fixed scales; without, each row gets a scale of its own. */
typedef struct {
    int64_t inputs, outputs, input_zero;
    const int8_t *weights;
    const int32_t *offsets;
    const float *scales, *biases, *input_scales;
} Linear;

/* A quantised row is its bytes, and then the float that scales them back. */
INLINE int64_t row_bytes(int64_t width) { return width + 16; }

static void quantise(const Linear *to, const float *from, int64_t stride, int64_t rows,
                     uint8_t *out) {
    const int64_t width = to->inputs;
    const int32_t zero = to->input_zero;
    const float *scales = to->input_scales;
    for (; rows--; from += stride, out += row_bytes(width)) {
        float back = 1;
        if (scales) {
            for (int64_t i = 0; i < width; i += LANES)
                store_bytes(out + i, rounded(AT(from + i) * AT(scales + i)) + zero);
        } else {
            floats reach = all(1e-20f);
            for (int64_t i = 0; i < width; i += LANES)
                reach = larger(reach, larger(AT(from + i), -AT(from + i)));
            back = largest_of(reach) / 127;
            const float steps = 1 / back;
            for (int64_t i = 0; i < width; i += LANES)
                store_bytes(out + i, rounded(AT(from + i) * steps) + zero);
        }
        memcpy(out + width, &back, sizeof back);
    }
}

/* What becomes of a product. The last is quantised at once, as the input of `next`. */
typedef enum { STORED, ADDED, ADDED_THEN_RELU, STORED_WITH_RELU, GELU_INTO_BYTES } Finish;

typedef struct {
    Finish finish;
    void *out;
    int64_t stride;
    const Linear *next;
} Target;

INLINE void finish_row(Target to, int64_t row, int64_t column, floats x) {
    if (to.finish == GELU_INTO_BYTES) {
        ints steps = rounded(gelu(x) * AT(to.next->input_scales + column));
        store_bytes((uint8_t *)to.out + row * to.stride + column,
                    steps + (int32_t)to.next->input_zero);
        return;
    }
    float *out = (float *)to.out + row * to.stride + column;
    if (to.finish == ADDED || to.finish == ADDED_THEN_RELU) x += AT(out);
    AT(out) = to.finish == ADDED_THEN_RELU || to.finish == STORED_WITH_RELU ? larger(x, all(0)) : x;
}

/* Hides the step from the compiler, which would work each pointer out afresh from a common one. */
#define ADVANCE(pointer, bytes) __asm__("" : "=r"(pointer) : "0"(pointer + (bytes)))

INLINE void multiply_tile(const Linear *layer, const uint8_t *in, int64_t stride, int64_t rows,
                          int64_t column, const int vectors, const int8_t *soon,
                          ints totals[TILE_ROWS][TILE_VECTORS]) {
    const int64_t inputs = layer->inputs;
    const int8_t *weights = layer->weights + column * inputs;
    const uint8_t *starts[TILE_ROWS];
    ints sums[TILE_ROWS][TILE_VECTORS];
    UNROLLED for (int r = 0; r < TILE_ROWS; r++) {
        /* A short tile does its last row again. */
        starts[r] = in + LEAST(r, rows - 1) * stride;
        UNROLLED for (int v = 0; v < vectors; v++)
            sums[r][v] = *(const ints *)(layer->offsets + column + v * LANES);
    }
    const int8_t *columns[TILE_VECTORS];
    UNROLLED for (int v = 0; v < vectors; v++)
        columns[v] = weights + v * LANES / 16 * 16 * inputs + v * LANES % 16 * 4;
    for (int64_t left = inputs; left; left -= 16, soon += 64) {
        __builtin_prefetch(soon, 0, 2);
        UNROLLED for (int k = 0; k < 16; k += 4) {
            ints block[TILE_VECTORS];
            UNROLLED for (int v = 0; v < vectors; v++)
                block[v] = *(const ints *)(columns[v] + 16 * k);
            UNROLLED for (int r = 0; r < TILE_ROWS; r++) {
                int32_t four;
                memcpy(&four, starts[r] + k, sizeof four);
                UNROLLED for (int v = 0; v < vectors; v++)
                    sums[r][v] = add_byte_products(sums[r][v], four + (ints){0}, block[v]);
            }
        }
        UNROLLED for (int v = 0; v < vectors; v++)
            ADVANCE(columns[v], 256);
        UNROLLED for (int r = 0; r < TILE_ROWS; r++)
            ADVANCE(starts[r], 16);
    }
    UNROLLED for (int r = 0; r < TILE_ROWS; r++) UNROLLED
        for (int v = 0; v < vectors; v++) totals[r][v] = sums[r][v];
}

INLINE void multiply_columns(const Linear *layer, const uint8_t *in, int64_t stride, int64_t rows,
                             int64_t column, const int vectors, Target to) {
    const int64_t inputs = layer->inputs;
    floats scales[TILE_VECTORS], biases[TILE_VECTORS];
    for (int v = 0; v < vectors; v++) {
        scales[v] = AT(layer->scales + column + v * LANES);
        biases[v] = AT(layer->biases + column + v * LANES);
    }
    for (int64_t first = 0; first < rows; first += TILE_ROWS) {
        /* The weights outgrow the cache, so each tile fetches a little of the next columns'. */
        int64_t ahead = vectors * LANES + first / TILE_ROWS * 4 % (vectors * LANES);
        const int8_t *soon = layer->weights + LEAST(column + ahead, layer->outputs - 4) * inputs;
        ints totals[TILE_ROWS][TILE_VECTORS];
        multiply_tile(layer, in + first * stride, stride, rows - first, column, vectors, soon,
                      totals);
        for (int64_t r = 0; r < LEAST(TILE_ROWS, rows - first); r++) {
            float back;
            memcpy(&back, in + (first + r) * stride + inputs, sizeof back);
            UNROLLED for (int v = 0; v < vectors; v++) {
                floats total = __builtin_convertvector(totals[r][v], floats);
                finish_row(to, first + r, column + v * LANES, total * back * scales[v] + biases[v]);
            }
        }
    }
}

static void multiply(const Linear *layer, const uint8_t *in, int64_t stride, int64_t rows,
                     Target to) {
    int64_t column = 0;
    for (; column + TILE_VECTORS * LANES <= layer->outputs; column += TILE_VECTORS * LANES)
        multiply_columns(layer, in, stride, rows, column, TILE_VECTORS, to);
    for (; column + 2 * LANES <= layer->outputs; column += 2 * LANES)
        multiply_columns(layer, in, stride, rows, column, 2, to);
    if (LANES == 16 && column < layer->outputs)
        multiply_columns(layer, in, stride, rows, column, 1, to);
}

/* From dense floats to dense floats. `bytes` has room for the quantised rows. */
static void apply(const Linear *layer, const float *in, int64_t rows, uint8_t *bytes, Finish finish,
                  float *out) {
    quantise(layer, in, layer->inputs, rows, bytes);
    multiply(layer, bytes, row_bytes(layer->inputs), rows,
             (Target){finish, out, layer->outputs, 0});
}

typedef struct {
    Linear hidden, output;
} Perceptron;

EXPORTED int run_perceptron(const Perceptron *layers, const float *in, int64_t rows, float *out) {
    Scratch scratch = {0};
    uint8_t *bytes =
        borrow(&scratch, rows * row_bytes(layers->hidden.inputs + layers->output.inputs));
    float *hidden = borrow(&scratch, 4 * rows * layers->hidden.outputs);
    if (!scratch.failed) {
        apply(&layers->hidden, in, rows, bytes, STORED_WITH_RELU, hidden);
        apply(&layers->output, hidden, rows, bytes, STORED, out);
    }
    return give_back(&scratch);
}

/* In place, over the first `count` of `width` values. */
static void log_softmax(float *row, int64_t count, int64_t width) {
    for (int64_t i = count; i < width; i++) row[i] = -1e30f;
    floats top = AT(row), total = all(0);
    for (int64_t i = LANES; i < width; i += LANES) top = larger(top, AT(row + i));
    float shift = largest_of(top);
    for (int64_t i = 0; i < width; i += LANES) total += exponential(AT(row + i) - shift);
    shift += __builtin_logf(sum_of(total));
    for (int64_t i = 0; i < width; i += LANES) AT(row + i) -= shift;
}
