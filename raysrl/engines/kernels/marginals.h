/* The likely spans of BIO tags, by forward-backward. models/decoding/marginals.py defines them. */

/* `scores` is [rows][words][1 + 2 * roles], and `closed` [rows][words]. `floors` has the lowest
   probability to list in each row. Up to `room` spans go into `places`, each as its row, role,
   start and end, and into `chances`. `count` gets how many there are, even if that is more. */
typedef struct {
    int64_t rows, words, roles, room, count;
    const float *scores;
    const uint8_t *closed;
    const double *floors;
    int64_t *places;
    double *chances;
    float lowest_score;
} SpanSearch;

/* One row's weights. `begins`, `insides` and `begin_chances` have `stride` values for each word. */
typedef struct {
    int64_t words, stride;
    float *outside, *begins, *insides, *after_ending, *begin_chances, *by_role, *tags;
} Lattice;

/* Within a relative 1e-5, which `two_to` is not. */
INLINE floats exponential(floats x) {
    const floats power = x * LOG2_E, y = (above_floor(power) - 0.5f) * 0.69314718f;
    floats series = all(1);
    UNROLLED for (int term = 6; term > 0; term--)
        series = multiply_add(series, y * (1.0f / term), all(1));
    return times_two_to_floor(series * 1.41421356f, power);
}

static void read_weights(const SpanSearch *search, int64_t row, Lattice *l) {
    const int64_t count = 1 + 2 * search->roles;
    const uint8_t *closed = search->closed + row * search->words;
    for (l->words = search->words; l->words && closed[l->words - 1];) l->words--;
    for (int64_t word = 0; word < l->words; word++) {
        const float *scores = search->scores + (row * search->words + word) * count;
        float *restrict begins = l->begins + word * l->stride;
        float *restrict insides = l->insides + word * l->stride, *restrict tags = l->tags;
        for (int64_t i = 0; i < 2 * l->stride; i += LANES) AT(tags + i) = all(0);
        l->outside[word] = 1;
        if (!closed[word]) {
            for (int64_t i = 0; i < count; i += LANES) {
                /* The last vector overlaps the one before, so as to end with the tags. */
                const int64_t at = MAX(0, MIN(i, count - LANES));
                floats some = all(0);
                if (count >= LANES) some = AT(scores + at);
                else memcpy(&some, scores, 4 * count);
                AT(tags + at - 1) = exponential(larger(some, all(search->lowest_score)));
            }
            if (count < LANES) memset(tags + count - 1, 0, 4 * (LANES - count));
            l->outside[word] = tags[-1];
        }
        for (int64_t i = 0; i < l->stride; i++)
            begins[i] = tags[2 * i], insides[i] = tags[2 * i + 1];
    }
}

/* Scales each word's weights, so that the paths that reach it weigh 1 in all. */
static void normalise_forward(Lattice *l) {
    float *within = memset(l->by_role, 0, 4 * l->stride);
    for (int64_t word = 0; word < l->words; word++) {
        float *begins = l->begins + word * l->stride, *insides = l->insides + word * l->stride;
        floats sum = all(0);
        for (int64_t i = 0; i < l->stride; i += LANES)
            sum += AT(within + i) = multiply_add(AT(within + i), AT(insides + i), AT(begins + i));
        const float scale = 1 / (sum_of(sum) + l->outside[word]);
        l->outside[word] *= scale;
        for (int64_t i = 0; i < l->stride; i += LANES)
            AT(within + i) *= scale, AT(begins + i) *= scale, AT(insides + i) *= scale;
    }
}

static void run_backward(Lattice *l) {
    float *after_role = l->by_role, after_ending = 1;
    for (int64_t i = 0; i < l->stride; i += LANES) AT(after_role + i) = all(1);
    for (int64_t word = l->words - 1; word >= 0; word--) {
        const int64_t at = word * l->stride;
        floats sum = all(0);
        for (int64_t i = 0; i < l->stride; i += LANES)
            sum += AT(l->begin_chances + at + i) = AT(l->begins + at + i) * AT(after_role + i);
        l->after_ending[word] = after_ending;
        after_ending = l->outside[word] * after_ending + sum_of(sum);
        for (int64_t i = 0; i < l->stride; i += LANES)
            AT(after_role + i) =
                multiply_add(AT(after_role + i), AT(l->insides + at + i), all(after_ending));
    }
}

/* Follows a beginning from word to word, while enough of its chance is left for a span. */
static void list_ends(SpanSearch *search, const Lattice *l, int64_t row, int64_t role,
                      int64_t start) {
    const double least = search->floors[row], rounding = 1e-3;
    double running = l->begins[start * l->stride + role];
    double left = l->begin_chances[start * l->stride + role];
    for (int64_t last = start; last < l->words && left + rounding >= least; last++) {
        if (last > start) running *= l->insides[last * l->stride + role];
        const double chance = running * l->after_ending[last];
        left -= chance;
        if (chance >= least && search->count++ < search->room) {
            const int64_t place[] = {row, role, start, last + 1};
            memcpy(search->places + 4 * (search->count - 1), place, sizeof place);
            search->chances[search->count - 1] = chance;
        }
    }
}

EXPORTED int find_spans(SpanSearch *search) {
    Scratch scratch = {0};
    Lattice l = {.stride = (search->roles + LANES) / LANES * LANES};
    const int64_t bytes = 4 * search->words;
    l.outside = allocate(&scratch, bytes), l.after_ending = allocate(&scratch, bytes);
    l.begins = allocate(&scratch, bytes * l.stride);
    l.insides = allocate(&scratch, bytes * l.stride);
    l.begin_chances = allocate(&scratch, bytes * l.stride);
    l.by_role = allocate(&scratch, 4 * l.stride);
    /* The weight of O comes just before the others. */
    l.tags = (float *)allocate(&scratch, 4 * (LANES + 2 * l.stride)) + LANES;
    search->count = 0;
    for (int64_t row = 0; row < search->rows && !scratch.failed; row++) {
        read_weights(search, row, &l);
        normalise_forward(&l);
        run_backward(&l);
        for (int64_t start = 0; start < l.words; start++) {
            const float *chances = l.begin_chances + start * l.stride;
            floats best = all(0);
            for (int64_t i = 0; i < l.stride; i += LANES) best = larger(best, AT(chances + i));
            if (largest_of(best) < search->floors[row]) continue;
            for (int64_t role = 0; role < search->roles; role++)
                if (chances[role] >= search->floors[row]) list_ends(search, &l, row, role, start);
        }
    }
    return free_all(&scratch);
}
