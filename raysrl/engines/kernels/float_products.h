/* Products in float32, for graphs. Unlike a BLAS, it sums a row alike in any size of batch. */

INLINE void multiply_float_tile(const float *in, int64_t rows, int64_t inputs, const float *weights,
                                int64_t outputs, const int vectors, float *out) {
    floats sums[TILE_ROWS][TILE_VECTORS] = {0};
    const float *starts[TILE_ROWS];
    UNROLLED for (int r = 0; r < TILE_ROWS; r++) starts[r] = in + MIN(r, rows - 1) * inputs;
    for (int64_t k = 0; k < inputs; k++, weights += outputs) UNROLLED
        for (int r = 0; r < TILE_ROWS; r++) UNROLLED
            for (int v = 0; v < vectors; v++)
                sums[r][v] = multiply_add(all(starts[r][k]), AT(weights + v * LANES), sums[r][v]);
    UNROLLED for (int r = 0; r < TILE_ROWS; r++) UNROLLED
        for (int v = 0; v < vectors; v++)
            if (r < rows) AT(out + r * outputs + v * LANES) = sums[r][v];
}

/* `weights` is [inputs][outputs], and `outputs` a multiple of 16. */
EXPORTED int multiply_floats(const float *in, int64_t rows, int64_t inputs, const float *weights,
                             int64_t outputs, float *out) {
    for (int64_t column = 0, is_wide; column < outputs; column += is_wide ? TILE_COLUMNS : LANES) {
        is_wide = column + TILE_COLUMNS <= outputs;
        for (int64_t row = 0; row < rows; row += TILE_ROWS) {
            const float *from = in + row * inputs, *columns = weights + column;
            float *to = out + row * outputs + column;
            if (is_wide)
                multiply_float_tile(from, rows - row, inputs, columns, outputs, TILE_VECTORS, to);
            else
                multiply_float_tile(from, rows - row, inputs, columns, outputs, 1, to);
        }
    }
    return 0;
}
