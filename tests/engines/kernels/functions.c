/* Exports the kernels' activation functions. */

// clang-format off
#include "vectors.h"
#include "functions.h"
// clang-format on

#define OVER_ARRAY(name)                                                                           \
    EXPORTED void each_##name(float *x, int64_t count) {                                           \
        for (int64_t i = 0; i < count; i += LANES) AT(x + i) = name(AT(x + i));                    \
    }

OVER_ARRAY(two_to)
OVER_ARRAY(sigmoid)
OVER_ARRAY(hyperbolic_tangent)
OVER_ARRAY(gelu)

EXPORTED void each_log_softmax(float *x, int64_t count) { log_softmax(x, count / 32, 32); }
