/* Working memory for one call, freed all at once. */

typedef struct {
    void *blocks[24];
    int count, failed;
} Scratch;

/* Each block is an allocation of its own, so that AddressSanitizer sees where it ends. */
static void *allocate(Scratch *scratch, int64_t bytes) {
    void *block = 0;
    scratch->failed |= posix_memalign(&block, 64, MAX(bytes, 1));
    return scratch->blocks[scratch->count++] = block;
}

static int free_all(Scratch *scratch) {
    while (scratch->count) free(scratch->blocks[--scratch->count]);
    return scratch->failed;
}
