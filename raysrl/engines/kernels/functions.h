/* Activation functions, to the precision that int8 products can use. */

#define LOG2_E 1.44269504f

/* Within a relative 1e-4: a whole power of two, times a polynomial in what remains. */
INLINE floats two_to(floats x) {
    floats f = above_floor(x);
    floats rest = multiply_add(f, all(0.0770670f), all(0.2276450f));
    rest = multiply_add(f, multiply_add(f, rest, all(0.6951168f)), all(1));
    return times_two_to_floor(rest, x);
}

/* For a softmax. It gives no denormal numbers, which some CPUs are slow to multiply. */
INLINE floats two_to_negative(floats x) { return two_to(larger(x, all(-64))); }

INLINE floats sigmoid(floats x) { return inverse(1 + two_to(x * -LOG2_E)); }

INLINE floats hyperbolic_tangent(floats x) {
    return multiply_add(inverse(1 + two_to(x * (-2 * LOG2_E))), all(2), all(-1));
}

/* Within 1e-4 of x times the normal distribution, besides the error of `inverse`. */
INLINE floats gelu(floats x) {
    floats square = smaller(x * x, all(50));
    floats slope = multiply_add(square, all(0.0007030f * LOG2_E), all(-0.0740113f * LOG2_E));
    return x * inverse(1 + two_to(x * multiply_add(square, slope, all(-1.5950158f * LOG2_E))));
}

static void relu(float *values, int64_t count) {
    for (int64_t i = 0; i < count; i += LANES) AT(values + i) = larger(AT(values + i), all(0));
}

/* In place, over rows of `width` values. Those that only pad a row must be hugely negative. */
static void log_softmax(float *row, int64_t rows, int64_t width) {
    for (; rows--; row += width) {
        floats top = AT(row), total = all(0);
        for (int64_t i = LANES; i < width; i += LANES) top = larger(top, AT(row + i));
        float shift = largest_of(top);
        for (int64_t i = 0; i < width; i += LANES)
            total += two_to_negative((AT(row + i) - shift) * LOG2_E);
        shift += __builtin_logf(sum_of(total));
        for (int64_t i = 0; i < width; i += LANES) AT(row + i) -= shift;
    }
}
