#include "compilers/ptx/split.h"

#include "compilers/ptx/graph.h"

#include <stdlib.h>
#include <string.h>

/* A root is a symbol that must exist once. Those that must stay together form a set, in a union-find forest.
 */
typedef struct root {
    size_t parent;
    size_t next_in_set; /* a ring */
    size_t size;        /* of the set's text; this and the next hold for the set's own root */
    bool has_kernel;
} root;

typedef struct part {
    size_t set;
    size_t size;
} part;

typedef struct split {
    pf_slice ptx;
    pf_ptx_graph graph;
    root *roots; /* one for each symbol */
    part *parts;
    size_t part_count;
} split;

/* The state of walks over the graph. Each symbol is pushed at most once for each mark. */
typedef struct walk {
    size_t *marks;
    size_t *stack;
    size_t depth;
    size_t steps;
} walk;

/* Each root walks all that it reaches, which can take the square of the text's size. Past this the text stays
 * whole. */
enum {
    MOST_STEPS = 1 << 26
};

static bool is_root(const split *self, size_t symbol) {
    const pf_ptx_kind kind = pf_ptx_symbol_at(&self->graph, symbol)->kind;
    return kind == PF_PTX_KERNEL || kind == PF_PTX_VARIABLE || kind == PF_PTX_INDIRECT;
}

static size_t set_of(root *roots, size_t symbol) {
    while (roots[symbol].parent != symbol)
        symbol = roots[symbol].parent = roots[roots[symbol].parent].parent;
    return symbol;
}

static void join(root *roots, size_t one, size_t other) {
    root *kept = &roots[set_of(roots, one)];
    root *merged = &roots[set_of(roots, other)];
    if (kept == merged)
        return;
    const size_t next = kept->next_in_set;
    *kept = (root){kept->parent, merged->next_in_set, kept->size + merged->size,
                   kept->has_kernel || merged->has_kernel};
    merged->parent = kept->parent;
    merged->next_in_set = next;
}

static pfat_status start_walks(const split *self, walk *state) {
    const size_t count = pf_ptx_symbol_count(&self->graph);
    *state = (walk){.marks = calloc(2 * count, sizeof(size_t))};
    state->stack = state->marks ? state->marks + count : NULL;
    return state->marks ? PFAT_OK : pf_out_of_memory();
}

static void push(walk *state, size_t symbol, size_t mark) {
    state->steps++;
    if (state->marks[symbol] != mark)
        state->stack[state->depth++] = symbol;
    state->marks[symbol] = mark;
}

static void push_references(const split *self, walk *state, size_t symbol, size_t mark) {
    const pf_ptx_edge *edges = (const pf_ptx_edge *)self->graph.edges.data;
    for (size_t edge = pf_ptx_symbol_at(&self->graph, symbol)->first_edge; edge != PF_PTX_NONE;
         edge = edges[edge].next)
        push(state, edges[edge].to, mark);
}

/* Another root ends the walk, since it has a walk of its own. */
static void join_what_it_reaches(split *self, walk *state, size_t start) {
    for (push(state, start, start + 1); state->depth;) {
        const size_t symbol = state->stack[--state->depth];
        if (symbol != start && is_root(self, symbol)) {
            join(self->roots, start, symbol);
            continue;
        }
        self->roots[set_of(self->roots, start)].size += pf_ptx_symbol_at(&self->graph, symbol)->size;
        push_references(self, state, symbol, start + 1);
    }
}

static int largest_first(const void *left, const void *right) {
    const part *a = left;
    const part *b = right;
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    return (a->set > b->set) - (a->set < b->set);
}

static void gather_parts(split *self) {
    const size_t count = pf_ptx_symbol_count(&self->graph);
    size_t unreached = PF_PTX_NONE;
    for (size_t symbol = 0; symbol < count; symbol++) {
        if (!is_root(self, symbol) || self->roots[set_of(self->roots, symbol)].has_kernel)
            continue;
        unreached = unreached == PF_PTX_NONE ? symbol : unreached;
        join(self->roots, unreached, symbol);
    }
    size_t with_kernels = 0;
    for (size_t symbol = 0; symbol < count; symbol++) {
        const root *set = &self->roots[symbol];
        if (set->parent == symbol && set->size)
            self->parts[self->part_count++] = (part){symbol, set->size};
        with_kernels += set->parent == symbol && set->has_kernel;
    }
    qsort(self->parts, self->part_count, sizeof(part), largest_first);
    if (with_kernels < 2)
        self->part_count = 0;
}

static pfat_status find_parts(split *self) {
    const size_t count = pf_ptx_symbol_count(&self->graph);
    self->roots = calloc(count, sizeof *self->roots);
    self->parts = calloc(count, sizeof *self->parts);
    if (!self->roots || !self->parts)
        return pf_out_of_memory();
    walk state;
    PF_TRY(start_walks(self, &state));
    for (size_t symbol = 0; symbol < count; symbol++)
        self->roots[symbol] =
            (root){symbol, symbol, 0, pf_ptx_symbol_at(&self->graph, symbol)->kind == PF_PTX_KERNEL};
    for (size_t symbol = 0; symbol < count && state.steps <= MOST_STEPS; symbol++)
        if (is_root(self, symbol))
            join_what_it_reaches(self, &state, symbol);
    free(state.marks);
    if (state.steps <= MOST_STEPS)
        gather_parts(self);
    return PFAT_OK;
}

static void close_split(void *handle) {
    split *self = handle;
    pf_ptx_graph_free(&self->graph);
    free(self->roots);
    free(self->parts);
    free(self);
}

static pfat_status open_split(const pf_compile_input *source, void **out_split) {
    split *self = calloc(1, sizeof *self);
    if (!self)
        return pf_out_of_memory();
    self->ptx = (pf_slice){source->bytes, source->size};
    pfat_status status = pf_ptx_graph_read(self->ptx, &self->graph);
    if (status == PFAT_OK && !self->graph.in_doubt)
        status = find_parts(self);
    if (status == PFAT_OK)
        *out_split = self;
    else
        close_split(self);
    return status;
}

static void list_parts(const void *handle, pf_buffer *lines) {
    const split *self = handle;
    for (const part *each = self->parts; each && each < self->parts + self->part_count; each++) {
        size_t symbol = each->set;
        do {
            const pf_slice name = pf_ptx_symbol_at(&self->graph, symbol)->name;
            pf_buffer_append(lines, name.data, name.size);
            pf_buffer_append(lines, " ", name.size > 0);
            symbol = self->roots[symbol].next_in_set;
        } while (symbol != each->set);
        pf_buffer_append(lines, "\n", 1);
    }
}

/* What is left out keeps its line ends, so that a compiler's messages give the lines of the whole text. */
static void append_line_ends(pf_buffer *out, const uint8_t *from, const uint8_t *to) {
    size_t count = 0;
    for (; from < to; from++)
        count += *from == '\n';
    void *room = pf_buffer_extend(out, count);
    if (room)
        memset(room, '\n', count);
}

static pfat_status cut_part(const void *handle, size_t number, pf_buffer *image) {
    const split *self = handle;
    if (number >= self->part_count)
        return pf_fail(PFAT_ERROR_COMPILE, "the PTX has no part %zu", number);
    walk state;
    PF_TRY(start_walks(self, &state));
    size_t symbol = self->parts[number].set;
    do
        push(&state, symbol, 1);
    while ((symbol = self->roots[symbol].next_in_set) != self->parts[number].set);
    while (state.depth)
        push_references(self, &state, state.stack[--state.depth], 1);

    const uint8_t *done = self->ptx.data;
    const pf_ptx_statement *statements = (const pf_ptx_statement *)self->graph.statements.data;
    for (size_t i = 0; i < self->graph.statements.size / sizeof *statements; i++) {
        if (statements[i].symbol != PF_PTX_NONE && !state.marks[statements[i].symbol])
            continue;
        append_line_ends(image, done, statements[i].text.data);
        pf_buffer_append(image, statements[i].text.data, statements[i].text.size);
        done = statements[i].text.data + statements[i].text.size;
    }
    free(state.marks);
    return pf_buffer_status(image);
}

const pf_splitter pf_ptx_splitter = {
    .version = "PTX parts 2",
    .open = open_split,
    .close = close_split,
    .list = list_parts,
    .cut = cut_part,
};
