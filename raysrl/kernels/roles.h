/* The role stage: a two-way LSTM over each predicate's words, and their tags' scores. */

enum { NUMBERED_ROLES = 7 };

typedef struct {
    Linear input, recurrent;
} Cell;

/* `cells` has each layer's rightward cell and then its leftward one. `tags` has one output more
   than there are tags, for the head score. */
typedef struct {
    int64_t layer_count, tag_count;
    const float *positions, *numbered_tags;
    const Cell *cells;
    Linear from_vector, from_sense, from_inputs, from_cells, tags;
} RoleStage;

/* Per query: its predicate's vector, its sense's share of the context, its roles' keys, and its
   length. `rows` and `positions` are [queries][longest]. */
typedef struct {
    int64_t count, longest;
    const float *features, *vectors, *lexical, *keys;
    const int64_t *lengths, *rows, *positions;
} Queries;

typedef struct {
    float *gates, *memory;
    uint8_t *recent;
} CellState;

/* All queries step together. Sorted by length, those that have a word at a step come last. */
static void run_cell(const Cell *cell, int leftward, const Queries *queries, const uint8_t *in,
                     CellState state, float *out) {
    const int64_t size = cell->recurrent.inputs, count = queries->count, longest = queries->longest;
    const int64_t in_row = row_bytes(cell->input.inputs), recent_row = row_bytes(size);
    memset(state.memory, 0, 4 * count * size);
    quantise(&cell->recurrent, state.memory, size, count, state.recent);
    for (int64_t step = 0; step < longest; step++) {
        int64_t word = leftward ? longest - 1 - step : step, first = 0;
        while (first < count && queries->lengths[first] <= word) first++;
        multiply(&cell->input, in + (first * longest + word) * in_row, longest * in_row,
                 count - first, (Target){STORED, state.gates, 4 * size, 0});
        multiply(&cell->recurrent, state.recent + first * recent_row, recent_row, count - first,
                 (Target){ADDED, state.gates, 4 * size, 0});
        for (int64_t q = first; q < count; q++) {
            if (queries->lengths[q] <= word) continue;
            const float *gates = state.gates + (q - first) * 4 * size;
            float *memory = state.memory + q * size;
            float *shown = out + (2 * (q * longest + word) + leftward) * size;
            for (int64_t i = 0; i < size; i += LANES) {
                floats added =
                    sigmoid(AT(gates + i)) * hyperbolic_tangent(AT(gates + 2 * size + i));
                floats kept = AT(memory + i) =
                    sigmoid(AT(gates + size + i)) * AT(memory + i) + added;
                AT(shown + i) = sigmoid(AT(gates + 3 * size + i)) * hyperbolic_tangent(kept);
            }
        }
        for (int64_t q = first; q < count; q++)
            if (queries->lengths[q] > word)
                quantise(&cell->recurrent, out + (2 * (q * longest + word) + leftward) * size, size,
                         1, state.recent + q * recent_row);
    }
}

static void shift_and_gate(const RoleStage *stage, const Queries *queries, const float *context,
                           float *out) {
    const int64_t width = stage->from_inputs.inputs;
    for (int64_t at = 0; at < queries->count * queries->longest; at++) {
        const float *word = queries->features + queries->rows[at] * width;
        const float *position = stage->positions + queries->positions[at] * width;
        const float *shift = context + at / queries->longest * 2 * width, *gate = shift + width;
        for (int64_t i = 0; i < width; i += LANES)
            AT(out + at * width + i) =
                AT(word + i) * (1 + AT(gate + i)) + AT(shift + i) + AT(position + i);
    }
}

static void add_definition_scores(const RoleStage *stage, const float *state, const float *keys,
                                  float *scores) {
    const int64_t width = stage->tags.inputs, outputs = stage->tags.outputs;
    floats products[NUMBERED_ROLES] = {0};
    for (int64_t i = 0; i < width; i += LANES) UNROLLED
        for (int r = 0; r < NUMBERED_ROLES; r++)
            products[r] += AT(state + i) * AT(keys + r * width + i);
    UNROLLED for (int r = 0; r < NUMBERED_ROLES; r++)
        products[r] = all(sum_of(products[r]));
    for (int64_t i = 0; i < outputs; i += LANES) {
        floats total = AT(scores + i);
        UNROLLED for (int r = 0; r < NUMBERED_ROLES; r++)
            total += products[r] * AT(stage->numbered_tags + r * outputs + i);
        AT(scores + i) = total;
    }
}

EXPORTED int run_roles(const RoleStage *stage, const Queries *queries, float *tags, float *heads,
                       float *states) {
    const int64_t count = queries->count, longest = queries->longest, rows = count * longest;
    const int64_t width = stage->from_inputs.inputs, size = stage->cells->recurrent.inputs;
    const int64_t outputs = stage->tags.outputs;
    const int64_t context_width = stage->from_vector.inputs + stage->from_sense.inputs;
    Scratch scratch = {0};
    uint8_t *bytes =
        borrow(&scratch, rows * row_bytes(width + 2 * size) + count * row_bytes(context_width));
    float *context = borrow(&scratch, 4 * count * 2 * width);
    float *hidden = borrow(&scratch, 4 * rows * 2 * size);
    float *scores = borrow(&scratch, 4 * longest * outputs);
    CellState state;
    state.gates = borrow(&scratch, 4 * count * 4 * size);
    state.memory = borrow(&scratch, 4 * count * size);
    state.recent = borrow(&scratch, count * row_bytes(size));
    if (scratch.failed) return give_back(&scratch);

    apply(&stage->from_vector, queries->vectors, count, bytes, STORED, context);
    apply(&stage->from_sense, queries->lexical, count, bytes, ADDED, context);
    shift_and_gate(stage, queries, context, states);
    apply(&stage->from_inputs, states, rows, bytes, STORED, states);
    memset(hidden, 0, 4 * rows * 2 * size);
    for (int64_t layer = 0; layer < stage->layer_count; layer++) {
        /* `bytes` holds what this layer reads, so its outputs can overwrite the last one's. */
        run_cell(stage->cells + 2 * layer, 0, queries, bytes, state, hidden);
        run_cell(stage->cells + 2 * layer + 1, 1, queries, bytes, state, hidden);
        quantise(&stage->from_cells, hidden, 2 * size, rows, bytes);
    }
    multiply(&stage->from_cells, bytes, row_bytes(2 * size), rows,
             (Target){ADDED_THEN_RELU, states, width, 0});

    for (int64_t q = 0; q < count; q++) {
        apply(&stage->tags, states + q * longest * width, longest, bytes, STORED, scores);
        for (int64_t at = q * longest; at < (q + 1) * longest; at++) {
            float *own = scores + (at - q * longest) * outputs;
            heads[at] = own[stage->tag_count];
            add_definition_scores(stage, states + at * width,
                                  queries->keys + q * NUMBERED_ROLES * width, own);
            log_softmax(own, stage->tag_count, outputs);
            memcpy(tags + at * stage->tag_count, own, 4 * stage->tag_count);
        }
    }
    return give_back(&scratch);
}
