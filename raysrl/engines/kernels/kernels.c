/* Two stages of `joint` and its decoder, for x86-64 CPUs, built for each instruction set in
   builds.py. Each is one call, so that a thread takes Python's lock back only when it ends.
   structures.py mirrors the structs, and models/joint/kernels.py checks every index first. */

// clang-format off: each of these needs those before it.
#include "vectors.h"
#include "functions.h"
#include "scratch.h"
#include "products.h"
#include "float_products.h"
#include "attention.h"
#include "words.h"
#include "roles.h"
#include "marginals.h"
// clang-format on

EXPORTED const int64_t size_of_Linear = sizeof(Linear), size_of_Norm = sizeof(Norm),
                       size_of_EncoderLayer = sizeof(EncoderLayer),
                       size_of_WordStage = sizeof(WordStage), size_of_Cell = sizeof(Cell),
                       size_of_Definitions = sizeof(Definitions),
                       size_of_RoleStage = sizeof(RoleStage), size_of_Queries = sizeof(Queries),
                       size_of_SpanSearch = sizeof(SpanSearch);

EXPORTED __attribute__((target("arch=x86-64"))) int suits_this_cpu(void) {
    __builtin_cpu_init();
    int has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (LANES == 8) return has_avx2;
    return __builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
}
