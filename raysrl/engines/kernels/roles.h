/* The role stage: a two-way LSTM over each predicate's words, and their tags' scores. */

/* `input` has both biases. A cell's outputs lie within 1, so their scale is fixed. */
typedef struct {
    Linear input, recurrent;
} Cell;

/* `of_sense` and `of_roles` give rows of `vectors`, where 0 means none; `learned_row` one of
   `learned`. Rows have `width` values. */
typedef struct {
    int64_t width, role_count;
    const int8_t *vectors;
    const int32_t *of_sense, *of_roles, *learned_row;
    const float *learned;
    float step, learned_gain;
} Definitions;

/* `cells` has each layer's rightward cell and then its leftward one. `summary` and `key_hidden`
   read a role's vector, and then its presence. A word has `outputs` scores, the last as a head.
   Their layer is in floats: in int8 it errs alike on each word of a long span, which adds up. */
typedef struct {
    int64_t layer_count, tag_count, width, outputs;
    const float *positions, *numbered_tags, *score_weights, *score_biases;
    const Cell *cells;
    Definitions definitions;
    Linear summary, key_hidden, key_output, from_vector, from_sense, from_roles, from_inputs,
        from_cells;
} RoleStage;

/* `order` lists the queries from the longest down. `rows` and `positions` are [count][longest];
   `predicates` and `rows` are rows of `vectors` and `features`. */
typedef struct {
    int64_t count, longest;
    const float *vectors, *features;
    const int64_t *order, *lengths, *predicates, *senses, *rows, *positions;
} Queries;

enum { BLOCK_QUERIES = 24 };

/* Queries that step through their words together. `inputs` and each of `hidden` are quantised
   rows, laid out as [word][BLOCK_QUERIES]. Those still running at a word come first. */
typedef struct {
    int64_t count, lengths[BLOCK_QUERIES];
    const int64_t *members;
    uint8_t *inputs, *hidden[2], *role_bytes, *bytes;
    float *context, *keys, *gates, *memory, *rows, *more_rows;
} QueryBlock;

static void add_context(const Linear *layer, QueryBlock *b) {
    apply(layer, b->rows, b->count, b->bytes, b->more_rows);
    for (int64_t i = 0; i < b->count * layer->outputs; i += LANES)
        AT(b->context + i) += AT(b->more_rows + i);
}

/* From each query's predicate and sense: its shift and gate, and a key for each numbered role. */
static void read_predicates(const RoleStage *stage, const Queries *queries, QueryBlock *b) {
    const Definitions *table = &stage->definitions;
    const int64_t size = table->width, roles = b->count * table->role_count;
    const int64_t stride = row_bytes(stage->summary.inputs), width = stage->from_vector.inputs;
    memset(b->role_bytes, SIGNED_ZERO, roles * stride);
    memset(b->rows, 0, 4 * b->count * stage->from_sense.inputs);
    memset(b->context, 0, 4 * b->count * stage->from_vector.outputs);
    for (int64_t q = 0; q < b->count; q++) {
        const int64_t sense = queries->senses[b->members[q]];
        const int8_t *fixed = table->vectors + table->of_sense[sense] * size;
        const float *learned = table->learned + table->learned_row[sense] * size;
        float *restrict vector = b->rows + q * stage->from_sense.inputs;
        for (int64_t i = 0; i < size; i++)
            vector[i] = fixed[i] * table->step + table->learned_gain * learned[i];
        for (int64_t r = 0; r < table->role_count; r++) {
            const int64_t row = table->of_roles[sense * table->role_count + r];
            uint8_t *restrict bytes = b->role_bytes + (q * table->role_count + r) * stride;
            for (int64_t i = 0; i < size; i++) bytes[i] += table->vectors[row * size + i];
            bytes[size] += row ? SIGNED_STEPS : 0;
        }
    }
    add_context(&stage->from_sense, b);

    multiply(whole(&stage->summary, b->role_bytes, stride, roles, b->rows), STORED);
    relu(b->rows, roles * stage->summary.outputs);
    add_context(&stage->from_roles, b);

    for (int64_t q = 0; q < b->count; q++)
        memcpy(b->rows + q * width, queries->vectors + queries->predicates[b->members[q]] * width,
               4 * width);
    add_context(&stage->from_vector, b);

    multiply(whole(&stage->key_hidden, b->role_bytes, stride, roles, b->rows), STORED);
    relu(b->rows, roles * stage->key_hidden.outputs);
    apply(&stage->key_output, b->rows, roles, b->bytes, b->keys);
}

static void shift_and_gate(const RoleStage *stage, const Queries *queries, QueryBlock *b) {
    const int64_t width = stage->from_inputs.inputs, stride = row_bytes(width);
    for (int64_t q = 0; q < b->count; q++) {
        const float *shift = b->context + q * 2 * width, *gate = shift + width;
        float *out = b->rows;
        for (int64_t word = 0; word < b->lengths[q]; word++, out += width) {
            const int64_t at = b->members[q] * queries->longest + word;
            const float *features = queries->features + queries->rows[at] * width;
            const float *position = stage->positions + queries->positions[at] * width;
            for (int64_t i = 0; i < width; i += LANES)
                AT(out + i) = multiply_add(AT(features + i), 1 + AT(gate + i),
                                           AT(shift + i) + AT(position + i));
        }
        quantise_dynamically(b->rows, b->lengths[q], width, b->inputs + q * stride,
                             BLOCK_QUERIES * stride);
    }
}

/* Two passes, since each is a long chain of steps and the CPU overlaps only short ones. */
static void step_cells(float *gates, float *memory, int64_t rows, int64_t size, uint8_t *out) {
    for (int64_t q = 0; q < rows; q++)
        for (int64_t i = 0; i < size; i += LANES) {
            const float *gate = gates + q * 4 * size + i;
            floats added = sigmoid(AT(gate)) * hyperbolic_tangent(AT(gate + 2 * size));
            AT(memory + q * size + i) =
                multiply_add(sigmoid(AT(gate + size)), AT(memory + q * size + i), added);
        }
    for (int64_t q = 0; q < rows; q++)
        for (int64_t i = 0; i < size; i += LANES) {
            floats shown = sigmoid(AT(gates + (q * 4 + 3) * size + i)) *
                           hyperbolic_tangent(AT(memory + q * size + i));
            store_bytes(out + q * row_bytes(2 * size) + i,
                        multiply_add(shown, all(SIGNED_STEPS), all(SIGNED_ZERO)));
        }
}

static void run_cell(const RoleStage *stage, int64_t layer, int leftward, QueryBlock *b) {
    const Cell *cell = stage->cells + 2 * layer + leftward;
    const int64_t size = cell->recurrent.inputs, longest = b->lengths[0];
    const int64_t in_stride = row_bytes(cell->input.inputs), out_stride = row_bytes(2 * size);
    const uint8_t *in = layer ? b->hidden[(layer - 1) % 2] : b->inputs, *previous = 0;
    memset(b->memory, 0, 4 * b->count * size);
    for (int64_t step = 0, begun = 0; step < longest; step++) {
        int64_t word = leftward ? longest - 1 - step : step, running = b->count;
        while (b->lengths[running - 1] <= word) running--;
        multiply(whole(&cell->input, in + word * BLOCK_QUERIES * in_stride, in_stride, running,
                       b->gates),
                 layer ? STORED : RESCALED);
        multiply(whole(&cell->recurrent, previous, out_stride, MIN(begun, running), b->gates),
                 ADDED);
        uint8_t *out = b->hidden[layer % 2] + word * BLOCK_QUERIES * out_stride + leftward * size;
        step_cells(b->gates, b->memory, running, size, out);
        previous = out, begun = running;
    }
}

enum { WORDS_AT_ONCE = 4 };

/* Each numbered role's tags gain the product of the word's state with that role's key. */
static void add_definition_scores(const RoleStage *stage, const float *states, int64_t words,
                                  const float *keys, float *scores) {
    const int64_t width = stage->width, outputs = stage->outputs;
    for (int64_t first = 0; first < words; first += WORDS_AT_ONCE)
        for (int64_t role = 0; role < stage->definitions.role_count; role++) {
            floats products[WORDS_AT_ONCE] = {0};
            for (int64_t i = 0; i < width; i += LANES) UNROLLED
                for (int w = 0; w < WORDS_AT_ONCE; w++)
                    products[w] = multiply_add(AT(states + MIN(first + w, words - 1) * width + i),
                                               AT(keys + role * width + i), products[w]);
            UNROLLED for (int w = 0; w < WORDS_AT_ONCE; w++)
                products[w] = all(sum_of(products[w]));
            const float *tags = stage->numbered_tags + role * outputs;
            for (int64_t i = 0; i < outputs; i += LANES) UNROLLED
                for (int w = 0; w < WORDS_AT_ONCE; w++) {
                    float *own = scores + (first + w) * outputs + i;
                    if (first + w < words)
                        AT(own) = multiply_add(products[w], AT(tags + i), AT(own));
                }
        }
}

/* The outputs of the block's query `q`, with zeros where it is padded. */
static void score_words(const RoleStage *stage, QueryBlock *b, int64_t q, int64_t longest,
                        float *tags, float *heads, float *states) {
    const int64_t width = stage->width, outputs = stage->outputs, words = b->lengths[q];
    const int64_t in_stride = row_bytes(width), stride = row_bytes(stage->from_cells.inputs);
    const uint8_t *hidden = b->hidden[(stage->layer_count - 1) % 2] + q * stride;
    float *scores = b->rows;
    multiply(whole(&stage->from_inputs, b->inputs + q * in_stride, BLOCK_QUERIES * in_stride, words,
                   states),
             RESCALED);
    multiply(whole(&stage->from_cells, hidden, BLOCK_QUERIES * stride, words, states), ADDED);
    relu(states, words * width);
    multiply_floats(states, words, width, stage->score_weights, outputs, scores);
    for (float *row = scores; row < scores + words * outputs; row += outputs)
        for (int64_t i = 0; i < outputs; i += LANES) AT(row + i) += AT(stage->score_biases + i);
    for (float *head = heads, *last = scores + outputs - 1; head < heads + words; last += outputs)
        *head++ = *last, *last = -1e30f;
    add_definition_scores(stage, states, words,
                          b->keys + q * stage->definitions.role_count * width, scores);
    log_softmax(scores, words, outputs);
    for (int64_t word = 0; word < words; word++)
        memcpy(tags + word * stage->tag_count, scores + word * outputs, 4 * stage->tag_count);
    memset(tags + words * stage->tag_count, 0, 4 * (longest - words) * stage->tag_count);
    memset(heads + words, 0, 4 * (longest - words));
    memset(states + words * width, 0, 4 * (longest - words) * width);
}

/* No query is empty. */
EXPORTED int run_roles(const RoleStage *stage, const Queries *queries, float *tags, float *heads,
                       float *states) {
    const int64_t longest = queries->longest, cells = BLOCK_QUERIES * longest;
    const int64_t width = stage->width, size = stage->cells->recurrent.inputs;
    const int64_t roles = BLOCK_QUERIES * stage->definitions.role_count;
    /* The most that `rows` holds, and so `bytes`, whichever layer reads it. */
    const int64_t context = MAX(MAX(stage->from_vector.inputs, stage->from_sense.inputs),
                                stage->from_roles.inputs);
    const int64_t most = MAX(MAX(BLOCK_QUERIES * row_bytes(context),
                                 roles * row_bytes(stage->key_hidden.outputs)),
                             longest * row_bytes(MAX(width, stage->outputs)));
    Scratch scratch = {0};
    QueryBlock b;
    b.inputs = allocate(&scratch, cells * row_bytes(width));
    for (int n = 0; n < 2; n++) b.hidden[n] = allocate(&scratch, cells * row_bytes(2 * size));
    b.role_bytes = allocate(&scratch, roles * row_bytes(stage->summary.inputs));
    b.bytes = allocate(&scratch, most);
    b.rows = allocate(&scratch, 4 * most);
    b.more_rows = allocate(&scratch, 4 * BLOCK_QUERIES * 2 * width);
    b.context = allocate(&scratch, 4 * BLOCK_QUERIES * 2 * width);
    b.keys = allocate(&scratch, 4 * roles * width);
    b.gates = allocate(&scratch, 4 * BLOCK_QUERIES * 4 * size);
    b.memory = allocate(&scratch, 4 * BLOCK_QUERIES * size);

    for (int64_t first = 0; first < queries->count && !scratch.failed; first += BLOCK_QUERIES) {
        b.members = queries->order + first, b.count = MIN(BLOCK_QUERIES, queries->count - first);
        for (int64_t q = 0; q < b.count; q++) b.lengths[q] = queries->lengths[b.members[q]];
        read_predicates(stage, queries, &b);
        shift_and_gate(stage, queries, &b);
        for (int64_t layer = 0; layer < stage->layer_count; layer++)
            for (int leftward = 0; leftward < 2; leftward++) run_cell(stage, layer, leftward, &b);
        for (int64_t q = 0; q < b.count; q++) {
            const int64_t at = b.members[q] * longest;
            score_words(stage, &b, q, longest, tags + at * stage->tag_count, heads + at,
                        states + at * width);
        }
    }
    return free_all(&scratch);
}
