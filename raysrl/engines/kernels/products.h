/* Products of rows of bytes with int8 weights. No row's result depends on any other row. */

/* Both sizes are multiples of 16, and `weights` is [outputs / 16][inputs / 4][16][4].
   `quantise` needs `input_scales`, the steps in a unit of each input. */
typedef struct {
    int64_t inputs, outputs, input_zero;
    const int8_t *weights;
    const int32_t *offsets;
    const float *scales, *biases, *input_scales;
} Linear;

/* Inputs that may be of either sign lie within SIGNED_STEPS of SIGNED_ZERO. */
enum { SIGNED_ZERO = 128, SIGNED_STEPS = 127, TILE_COLUMNS = TILE_VECTORS * LANES };

/* A quantised row is its bytes, and then room for a float that scales them back. */
INLINE int64_t row_bytes(int64_t width) { return width + 16; }

/* One row, by the layer's fixed scales. */
INLINE void quantise(const Linear *to, const float *row, uint8_t *out) {
    const int64_t width = to->inputs;
    const float *scales = to->input_scales;
    const floats zero = all(to->input_zero);
    int64_t i = 0;
    for (; i + TILE_COLUMNS <= width; i += TILE_COLUMNS) {
        floats steps[TILE_VECTORS];
        UNROLLED for (int v = 0; v < TILE_VECTORS; v++)
            steps[v] = multiply_add(AT(row + i + v * LANES), AT(scales + i + v * LANES), zero);
        store_tile_bytes(out + i, steps);
    }
    for (; i < width; i += LANES)
        store_bytes(out + i, multiply_add(AT(row + i), AT(scales + i), zero));
}

/* Each row by a scale of its own. */
static void quantise_dynamically(const float *row, int64_t rows, int64_t width, uint8_t *out,
                                 int64_t stride) {
    for (int64_t r = 0; r < rows; r++) {
        floats high = all(1e-20f), low = all(0);
        for (const float *x = row + r * width; x < row + (r + 1) * width; x += LANES)
            high = larger(high, AT(x)), low = smaller(low, AT(x));
        const float back = largest_of(larger(high, -low)) * (1.0f / SIGNED_STEPS);
        memcpy(out + r * stride + width, &back, sizeof back);
    }
    for (; rows--; row += width, out += stride) {
        float back;
        memcpy(&back, out + width, sizeof back);
        for (int64_t i = 0; i < width; i += LANES)
            store_bytes(out + i, multiply_add(AT(row + i), all(1 / back), all(SIGNED_ZERO)));
    }
}

/* What becomes of a product. RESCALED stores that of rows with their own scales. The last is
   quantised at once, as the input of `next`. */
typedef enum { STORED, ADDED, RESCALED, GELU_INTO_BYTES } Epilogue;

/* `stride` counts bytes for `in` and elements for `out`, which starts at column `first`.
   `upcoming` are the weights that will be needed afterwards, if they may not be in the cache. */
typedef struct {
    const Linear *layer;
    const uint8_t *in;
    int64_t in_stride, rows;
    void *out;
    int64_t out_stride, first, end;
    const Linear *next;
    const int8_t *upcoming;
} Product;

INLINE void finish_row(const Product *p, Epilogue epilogue, int64_t row, int64_t column,
                       const int vectors, const ints *sums) {
    const Linear *layer = p->layer;
    const int64_t at = row * p->out_stride + column - p->first;
    float back = 1;
    if (epilogue == RESCALED) memcpy(&back, p->in + row * p->in_stride + layer->inputs, 4);
    floats x[TILE_VECTORS];
    UNROLLED for (int v = 0; v < vectors; v++) {
        const int64_t i = column + v * LANES;
        x[v] = __builtin_convertvector(sums[v], floats);
        if (epilogue == RESCALED) x[v] *= back;
        x[v] = multiply_add(x[v], AT(layer->scales + i), AT(layer->biases + i));
        if (epilogue == GELU_INTO_BYTES) {
            x[v] = multiply_add(gelu(x[v]), AT(p->next->input_scales + i),
                                all(p->next->input_zero));
            if (vectors < TILE_VECTORS) store_bytes((uint8_t *)p->out + at + v * LANES, x[v]);
        } else {
            float *out = (float *)p->out + at + v * LANES;
            if (epilogue == ADDED) x[v] += AT(out);
            AT(out) = x[v];
        }
    }
    if (epilogue == GELU_INTO_BYTES && vectors == TILE_VECTORS)
        store_tile_bytes((uint8_t *)p->out + at, x);
}

/* The address may lie outside its array, so it is a number and not a pointer. */
#define PREFETCH(address, cache) __builtin_prefetch((const void *)(address), 0, cache)
enum { FIRST_CACHE = 3, SECOND_CACHE = 2 };

/* Hides the step from the compiler, which would work each pointer out afresh from a common one. */
#define ADVANCE(pointer, bytes) __asm__("" : "=r"(pointer) : "0"(pointer + (bytes)))

/* `height` rows from `row`, of which `kept` exist. It prefetches four columns' worth of `soon`. */
INLINE void multiply_tile(const Product *p, Epilogue epilogue, int64_t row, const int height,
                          int64_t kept, int64_t column, const int vectors, uintptr_t soon) {
    const int64_t inputs = p->layer->inputs;
    const uint8_t *starts[TILE_ROWS];
    const int8_t *columns[TILE_VECTORS];
    ints sums[TILE_ROWS][TILE_VECTORS];
    UNROLLED for (int r = 0; r < height; r++) {
        starts[r] = p->in + (row + MIN(r, kept - 1)) * p->in_stride;
        UNROLLED for (int v = 0; v < vectors; v++)
            sums[r][v] = *(const ints *)(p->layer->offsets + column + v * LANES);
    }
    UNROLLED for (int v = 0, i = 0; v < vectors; v++, i += LANES)
        columns[v] = p->layer->weights + (column + i / 16 * 16) * inputs + i % 16 * 4;
    if (epilogue == ADDED) UNROLLED
        for (int r = 0; r < height; r++) UNROLLED
            for (int v = 0; v < vectors; v++) {
                const int64_t at = (row + r) * p->out_stride + column - p->first + v * LANES;
                PREFETCH((uintptr_t)p->out + 4 * at, FIRST_CACHE);
            }
    uintptr_t next_rows = (uintptr_t)p->in + (row + height) * p->in_stride;
    int64_t left = inputs;
    do {
        PREFETCH(soon, SECOND_CACHE);
        UNROLLED for (int k = 0; k < 4; k += TILE_DEPTH) {
            ints weights[TILE_VECTORS][TILE_DEPTH], bytes[TILE_DEPTH];
            UNROLLED for (int v = 0; v < vectors; v++) UNROLLED
                for (int d = 0; d < TILE_DEPTH; d++)
                    weights[v][d] = *(const ints *)(columns[v] + 64 * (k + d));
            UNROLLED for (int r = 0; r < height; r++) {
                UNROLLED for (int d = 0; d < TILE_DEPTH; d++) {
                    int32_t four;
                    memcpy(&four, starts[r] + 4 * (k + d), sizeof four);
                    bytes[d] = four + (ints){0};
                }
                UNROLLED for (int v = 0; v < vectors; v++)
                    sums[r][v] = add_byte_products(sums[r][v], bytes, weights[v]);
            }
        }
        UNROLLED for (int v = 0; v < vectors; v++) ADVANCE(columns[v], 256);
        UNROLLED for (int r = 0; r < height; r++) ADVANCE(starts[r], 16);
        PREFETCH(next_rows, FIRST_CACHE);
        if (height > 4) PREFETCH(next_rows + 64, FIRST_CACHE);
        soon += 64, next_rows += 16 * height;
    } while (left -= 16);
    UNROLLED for (int r = 0; r < height; r++)
        if (r < kept) finish_row(p, epilogue, row + r, column, vectors, sums[r]);
}

INLINE void multiply_columns(const Product *p, Epilogue epilogue, int64_t column,
                             const int vectors) {
    /* The weights outgrow the cache, so each tile fetches a little of the next columns'. */
    const int64_t inputs = p->layer->inputs, after = column + vectors * LANES;
    const uintptr_t ahead =
        (uintptr_t)(after < p->end || !p->upcoming ? p->layer->weights + after * inputs
                                                   : p->upcoming);
    int64_t row = 0;
    for (; row + TILE_ROWS <= p->rows; row += TILE_ROWS)
        multiply_tile(p, epilogue, row, TILE_ROWS, TILE_ROWS, column, vectors,
                      ahead + row / TILE_ROWS * 4 % TILE_COLUMNS * inputs);
    for (; row < p->rows; row += 2)
        multiply_tile(p, epilogue, row, 2, p->rows - row, column, vectors, ahead);
}

INLINE void multiply_with(Product p, Epilogue epilogue) {
    /* Copies, which the compiler knows that no store changes. */
    const Linear layer = *p.layer, next = epilogue == GELU_INTO_BYTES ? *p.next : layer;
    p.layer = &layer, p.next = &next;
    int64_t column = p.first;
    for (; column + TILE_COLUMNS <= p.end; column += TILE_COLUMNS)
        multiply_columns(&p, epilogue, column, TILE_VECTORS);
    if (LANES == 8) return;
    if (column + 2 * LANES <= p.end) multiply_columns(&p, epilogue, column, 2), column += 2 * LANES;
    if (column < p.end) multiply_columns(&p, epilogue, column, 1);
}

static __attribute__((noinline)) void multiply(Product p, Epilogue epilogue) {
    if (epilogue == STORED) multiply_with(p, STORED);
    if (epilogue == ADDED) multiply_with(p, ADDED);
    if (epilogue == RESCALED) multiply_with(p, RESCALED);
    if (epilogue == GELU_INTO_BYTES) multiply_with(p, GELU_INTO_BYTES);
}

/* The product with all of a layer's columns, into dense rows. */
INLINE Product whole(const Linear *layer, const uint8_t *in, int64_t stride, int64_t rows,
                     void *out) {
    return (Product){layer, in, stride, rows, out, layer->outputs, 0, layer->outputs, 0, 0};
}

/* From dense floats to dense floats. `bytes` has room for the quantised rows. */
static void apply(const Linear *layer, const float *in, int64_t rows, uint8_t *bytes, float *out) {
    const int64_t stride = row_bytes(layer->inputs);
    quantise_dynamically(in, rows, layer->inputs, bytes, stride);
    multiply(whole(layer, bytes, stride, rows, out), RESCALED);
}
