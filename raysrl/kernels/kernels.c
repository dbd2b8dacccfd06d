/* `joint` for x86-64 CPUs, built once for each instruction set that builds.py lists.
   Each stage is one call, so that a thread takes Python's lock back only when it ends.
   structures.py mirrors the structs, and kernel_engine.py checks every index first. */

// clang-format off: each of these needs those before it.
#include "vectors.h"
#include "products.h"
#include "words.h"
#include "roles.h"
// clang-format on

EXPORTED __attribute__((target("arch=x86-64"))) int suits_this_cpu(void) {
    __builtin_cpu_init();
    int has_avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (LANES == 8) return has_avx2;
    return __builtin_cpu_supports("avx512vnni") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
}
