#include "compilers/ptx/graph.h"

#include "fatbin/images/ptx_lexer.h"

#include <stdlib.h>
#include <string.h>

enum {
    INDIRECT = 0
};

/* What the tokens of one statement say, up to its body or its end. */
typedef struct declaration {
    pf_slice space; /* ".entry", ".func", ".global" and so on */
    pf_slice name;
    bool linked; /* visible to other modules, or defined in one */
    bool external;
    bool initialised;
    bool several; /* it declares more than one name */
} declaration;

static bool is_character(pf_slice token, char character) {
    return token.size == 1 && token.data[0] == (uint8_t)character;
}

static bool is_name(pf_slice token) {
    return token.size && pf_ptx_is_word(token.data[0]) && !pf_ptx_is_digit(token.data[0]);
}

static bool is_code(const declaration *read) {
    return pf_slice_is(read->space, ".entry") || pf_slice_is(read->space, ".func");
}

static void read_outer_token(pf_ptx_lexer *lex, declaration *read) {
    const pf_slice token = lex->token;
    if (pf_slice_is(token, ".visible") || pf_slice_is(token, ".weak") || pf_slice_is(token, ".common") ||
        pf_slice_is(token, ".extern")) {
        read->linked = true;
        read->external |= pf_slice_is(token, ".extern");
    } else if (!read->space.size) {
        read->space = token;
    } else if (!read->name.size && (is_name(token) || pf_slice_is(read->space, ".section"))) {
        read->name = token;
    } else if (pf_slice_is(token, ".pragma")) {
        /* It stands between a kernel's parameters and its body, and has a ";" of its own. */
        while (lex->token.size && !is_character(lex->token, ';'))
            pf_ptx_advance(lex);
    }
    read->initialised |= is_character(token, '=');
    read->several |= !is_code(read) && (is_character(token, ',') || is_character(token, '<'));
}

/* Stops at the ";" of the end, or at the "{" of a body. */
static declaration read_declaration(pf_ptx_lexer *lex) {
    declaration read = {0};
    for (size_t depth = 0; lex->token.size; pf_ptx_advance(lex)) {
        const bool brace = is_character(lex->token, '{');
        if (!depth && (is_character(lex->token, ';') || (brace && !read.initialised)))
            break;
        if (brace || is_character(lex->token, '('))
            depth++;
        else if (depth)
            depth -= is_character(lex->token, '}') || is_character(lex->token, ')');
        else
            read_outer_token(lex, &read);
    }
    return read;
}

/* Whether its name starts as those that compilers make do. A prefix without a leading "_" could start a
 * user's name too, so it must be the whole name or come before a "$". */
static bool is_generated(const declaration *read, const char *const *prefixes) {
    for (; *prefixes && read->initialised && !read->linked; prefixes++) {
        const size_t length = strlen(*prefixes);
        if (pf_slice_starts_with(read->name, *prefixes) &&
            (read->name.size == length || (*prefixes)[0] == '_' || read->name.data[length] == '$'))
            return true;
    }
    return false;
}

/* Nothing writes literals, or the tables of math functions and of arrays' first values. */
static pf_ptx_kind kind_of_data(const declaration *read) {
    static const char *const literals[] = {"$str", "_$_str", "__unnamed_", "__PRETTY_FUNCTION__", NULL};
    static const char *const tables[] = {"__cudart_", "__const_$_", NULL};
    if (is_generated(read, literals))
        return PF_PTX_MESSAGE;
    return is_generated(read, tables) ? PF_PTX_STATELESS : PF_PTX_VARIABLE;
}

/* False for a statement that declares no symbol, or one that this code does not know. */
static bool classify(const declaration *read, pf_ptx_kind *out_kind) {
    if (is_code(read))
        *out_kind = pf_slice_is(read->space, ".entry") ? PF_PTX_KERNEL : PF_PTX_FUNCTION;
    else if (pf_slice_is(read->space, ".global") || pf_slice_is(read->space, ".const"))
        *out_kind = kind_of_data(read);
    else if (pf_slice_is(read->space, ".shared") && !read->external)
        *out_kind = PF_PTX_STATELESS;
    else
        return false;
    return read->name.size && !read->several;
}

/* Every part gets these. Dynamic shared memory is among them, because its arrays all start at one address,
 * which suits the strictest of their alignments. Line information needs only the section of strings. */
static bool suits_every_part(const declaration *read, bool has_contents) {
    if (pf_slice_is(read->space, ".section"))
        return !has_contents || pf_slice_is(read->name, ".debug_str");
    return pf_slice_is(read->space, ".pragma") || (pf_slice_is(read->space, ".shared") && read->external);
}

static pfat_status add_symbol(pf_ptx_graph *graph, pf_slice name, pf_ptx_kind kind, size_t *out_number) {
    *out_number = pf_map_get(&graph->numbers, pf_hash(name));
    if (*out_number != SIZE_MAX) {
        const pf_ptx_symbol *earlier = pf_ptx_symbol_at(graph, *out_number);
        graph->in_doubt |= earlier->kind != kind || !pf_slice_equal(earlier->name, name);
        return PFAT_OK;
    }
    *out_number = pf_ptx_symbol_count(graph);
    pf_buffer_append(&graph->symbols, &(pf_ptx_symbol){name, kind, 0, PF_PTX_NONE}, sizeof(pf_ptx_symbol));
    PF_TRY(pf_buffer_status(&graph->symbols));
    return pf_map_put(&graph->numbers, pf_hash(name), *out_number);
}

/* A statement runs up to the next one, so that the text is covered with no gaps. */
static pfat_status read_statement(pf_ptx_lexer *lex, pf_ptx_graph *graph) {
    pf_ptx_statement statement = {.text.data = lex->token.data, .symbol = PF_PTX_NONE};
    graph->in_doubt |= is_character(lex->token, '@');
    if (pf_ptx_accept(lex, ".version")) {
        pf_ptx_advance(lex);
        pf_ptx_advance(lex);
    } else if (!pf_ptx_skip_line_directive(lex)) {
        const declaration read = read_declaration(lex);
        pf_ptx_lexer ahead = *lex;
        const bool has_body = pf_ptx_accept(&ahead, "{");
        if (has_body)
            graph->in_doubt |= pf_ptx_skip_body(lex) != PFAT_OK;
        else
            graph->in_doubt |= !pf_ptx_accept(lex, ";");
        pf_ptx_kind kind;
        if (classify(&read, &kind))
            PF_TRY(add_symbol(graph, read.name, kind, &statement.symbol));
        else
            graph->in_doubt |= !suits_every_part(&read, has_body && !is_character(ahead.token, '}'));
    }
    statement.text.size = (size_t)(lex->token.data - statement.text.data);
    pf_buffer_append(&graph->statements, &statement, sizeof statement);
    return pf_buffer_status(&graph->statements);
}

typedef struct reference_reader {
    pf_ptx_graph *graph;
    bool starts_name[256]; /* spares most registers and instructions a lookup */
    size_t *latest_from;   /* for each symbol: the last one that was given an edge to it, plus one */
} reference_reader;

static void add_edge(reference_reader *reader, size_t from, size_t to) {
    if (reader->latest_from[to] == from + 1)
        return;
    reader->latest_from[to] = from + 1;
    pf_ptx_symbol *symbol = pf_ptx_symbol_at(reader->graph, from);
    pf_buffer *edges = &reader->graph->edges;
    const pf_ptx_edge edge = {to, symbol->first_edge};
    symbol->first_edge = edges->size / sizeof edge;
    pf_buffer_append(edges, &edge, sizeof edge);
}

/* In a function's body these declare state of its own, unless they end an instruction's name. */
static bool declares_variable(pf_slice token) {
    return (pf_slice_is(token, ".global") || pf_slice_is(token, ".const")) && !pf_ptx_is_word(token.data[-1]);
}

/* Any word that equals a symbol's name counts as a reference, which at worst keeps too much together. In
 * "call (results), callee, (arguments)", the callee is the first name outside parentheses. */
static void read_references(reference_reader *reader, const pf_ptx_statement *statement) {
    const size_t from = statement->symbol;
    bool named = false;
    bool wants_callee = false;
    bool in_parentheses = false;
    const bool is_function = pf_ptx_symbol_at(reader->graph, from)->kind == PF_PTX_FUNCTION;
    for (pf_ptx_lexer lex = pf_ptx_lexer_of(statement->text); lex.token.size; pf_ptx_advance(&lex)) {
        const pf_slice token = lex.token;
        if (!is_name(token)) {
            reader->graph->in_doubt |= is_function && named && !in_parentheses && declares_variable(token);
            in_parentheses = token.data[0] == '(' || (in_parentheses && token.data[0] != ')');
            continue;
        }
        const bool is_callee = wants_callee && !in_parentheses;
        wants_callee =
            (wants_callee && !is_callee) || (token.size == 4 && memcmp(token.data, "call", 4) == 0);
        const size_t to = reader->starts_name[token.data[0]]
                              ? pf_map_get(&reader->graph->numbers, pf_hash(token))
                              : SIZE_MAX;
        if (to == from && !named) {
            named = true;
            continue;
        }
        if (to != SIZE_MAX)
            add_edge(reader, from, to);
        if (is_callee != (to != SIZE_MAX && pf_ptx_symbol_at(reader->graph, to)->kind == PF_PTX_FUNCTION))
            add_edge(reader, from, INDIRECT);
    }
    pf_ptx_symbol_at(reader->graph, from)->size += statement->text.size;
}

/* A literal that is not just printed may have its address kept and compared, so there must be one of it. */
static void find_literals_that_escape(const pf_ptx_graph *graph) {
    const pf_ptx_edge *edges = (const pf_ptx_edge *)graph->edges.data;
    for (size_t from = 0; edges && from < pf_ptx_symbol_count(graph); from++) {
        const size_t first = pf_ptx_symbol_at(graph, from)->first_edge;
        bool prints = false;
        for (size_t edge = first; edge != PF_PTX_NONE; edge = edges[edge].next) {
            const pf_slice name = pf_ptx_symbol_at(graph, edges[edge].to)->name;
            prints |= pf_slice_is(name, "vprintf") || pf_slice_is(name, "__assertfail");
        }
        for (size_t edge = first; edge != PF_PTX_NONE && !prints; edge = edges[edge].next)
            if (pf_ptx_symbol_at(graph, edges[edge].to)->kind == PF_PTX_MESSAGE)
                pf_ptx_symbol_at(graph, edges[edge].to)->kind = PF_PTX_VARIABLE;
    }
}

static pfat_status read_all_references(pf_ptx_graph *graph) {
    reference_reader reader = {.graph = graph,
                               .latest_from = calloc(pf_ptx_symbol_count(graph), sizeof(size_t))};
    if (!reader.latest_from)
        return pf_out_of_memory();
    for (size_t i = INDIRECT + 1; i < pf_ptx_symbol_count(graph); i++)
        reader.starts_name[pf_ptx_symbol_at(graph, i)->name.data[0]] = true;
    const pf_ptx_statement *statements = (const pf_ptx_statement *)graph->statements.data;
    for (size_t i = 0; i < graph->statements.size / sizeof *statements; i++)
        if (statements[i].symbol != PF_PTX_NONE)
            read_references(&reader, &statements[i]);
    free(reader.latest_from);
    PF_TRY(pf_buffer_status(&graph->edges));
    find_literals_that_escape(graph);
    return PFAT_OK;
}

pfat_status pf_ptx_graph_read(pf_slice ptx, pf_ptx_graph *graph) {
    *graph = (pf_ptx_graph){0};
    const pf_ptx_symbol indirect = {pf_slice_of_text(""), PF_PTX_INDIRECT, 0, PF_PTX_NONE};
    pf_buffer_append(&graph->symbols, &indirect, sizeof indirect);
    PF_TRY(pf_buffer_status(&graph->symbols));
    for (pf_ptx_lexer lex = pf_ptx_lexer_of(ptx); lex.token.size && !graph->in_doubt;)
        PF_TRY(read_statement(&lex, graph));
    return graph->in_doubt ? PFAT_OK : read_all_references(graph);
}

void pf_ptx_graph_free(pf_ptx_graph *graph) {
    pf_buffer_free(&graph->statements);
    pf_buffer_free(&graph->symbols);
    pf_buffer_free(&graph->edges);
    pf_map_free(&graph->numbers);
}
