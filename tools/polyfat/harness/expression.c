#include "tools/polyfat/harness/expression.h"

#include "common/prefix.h"
#include "common/util.h"
#include "tools/polyfat/values.h"

#include <polyfat.h>

#include <ctype.h>
#include <string.h>

enum {
    DEEPEST = 100
};

typedef struct parser {
    const char *at;
    const pf_words *names;
    int depth;
    bool unused; /* within the side of && or || that does not count, where nothing can overflow */
} parser;

typedef enum operation {
    OR,
    AND,
    EQUAL,
    UNEQUAL,
    AT_MOST,
    AT_LEAST,
    LESS,
    GREATER,
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    REMAINDER,
    MIN,
    MAX,
    DIVIDE_UP
} operation;

#define FIRST_FUNCTION MIN

static const struct {
    const char *spelling;
    int precedence;
} operations[] = {
    [OR] = {"||", 1},       [AND] = {"&&", 2},      [EQUAL] = {"==", 3},   [UNEQUAL] = {"!=", 3},
    [AT_MOST] = {"<=", 4},  [AT_LEAST] = {">=", 4}, [LESS] = {"<", 4},     [GREATER] = {">", 4},
    [ADD] = {"+", 5},       [SUBTRACT] = {"-", 5},  [MULTIPLY] = {"*", 6}, [DIVIDE] = {"/", 6},
    [REMAINDER] = {"%", 6}, [MIN] = {"min(", 0},    [MAX] = {"max(", 0},   [DIVIDE_UP] = {"cdiv(", 0},
};

static bool take(parser *self, const char *word) {
    self->at += strspn(self->at, " \t");
    return pf_skip_prefix(&self->at, word);
}

static pfat_status unexpected(const parser *self) {
    return *self->at ? pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "did not expect '%s'", self->at)
                     : pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "it ends too soon");
}

static pfat_status expect(parser *self, const char *word) {
    return take(self, word) ? PFAT_OK : unexpected(self);
}

/* False if the result does not fit, or there is none. */
static bool compute(operation which, int64_t a, int64_t b, int64_t *out) {
    if (which == ADD || which == SUBTRACT)
        return which == ADD ? !__builtin_add_overflow(a, b, out) : !__builtin_sub_overflow(a, b, out);
    if (which == MULTIPLY)
        return !__builtin_mul_overflow(a, b, out);
    const bool divisible = b != 0 && (a != INT64_MIN || b != -1);
    const int64_t quotient = divisible ? a / b : 0;
    const int64_t remainder = divisible ? a % b : 0;
    const int64_t results[] = {[OR] = a || b,
                               [AND] = a && b,
                               [EQUAL] = a == b,
                               [UNEQUAL] = a != b,
                               [AT_MOST] = a <= b,
                               [AT_LEAST] = a >= b,
                               [LESS] = (a < b),
                               [GREATER] = (a > b),
                               [DIVIDE] = quotient,
                               [REMAINDER] = remainder,
                               [MIN] = a < b ? a : b,
                               [MAX] = a > b ? a : b,
                               [DIVIDE_UP] = quotient + (remainder != 0 && (a < 0) == (b < 0))};
    *out = results[which];
    return divisible || (which != DIVIDE && which != REMAINDER && which != DIVIDE_UP);
}

static pfat_status apply(const parser *self, operation which, int64_t a, int64_t b, int64_t *out) {
    if (compute(which, a, b, out) || self->unused)
        return PFAT_OK;
    return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "%s", b ? "it overflows 64 bits" : "it divides by zero");
}

static size_t name_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_' || text[length] == '.')
        length++;
    return length;
}

/* The longest name that is known counts, so that TILExTILE is two. */
static pfat_status take_name(parser *self, int64_t *out) {
    const size_t whole = name_length(self->at);
    const char *found = NULL;
    size_t longest = 0;
    for (const char *const *entry = pf_words_list(self->names); *entry; entry++) {
        const size_t length = strcspn(*entry, "=");
        if (length >= longest && strncmp(*entry, self->at, length) == 0 &&
            (length == whole || self->at[length] == 'x')) {
            found = *entry;
            longest = length;
        }
    }
    if (!found)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "%.*s is no macro that was given a value", (int)whole,
                       self->at);
    self->at += longest;
    const char *name = strndupa(found, longest);
    return pfat_tuning_value(&(pfat_tuning){.struct_size = sizeof(pfat_tuning), .defines = found}, name, out);
}

static pfat_status take_expression(parser *self, int precedence, int64_t *out);

static pfat_status take_operand(parser *self, int64_t *out) {
    enum {
        UNARY = 7
    };
    int64_t second = 0;
    for (operation which = FIRST_FUNCTION; which < PF_COUNT(operations); which++) {
        if (!take(self, operations[which].spelling))
            continue;
        PF_TRY(take_expression(self, 0, out));
        PF_TRY(expect(self, ","));
        PF_TRY(take_expression(self, 0, &second));
        PF_TRY(expect(self, ")"));
        return apply(self, which, *out, second, out);
    }
    if (take(self, "(")) {
        PF_TRY(take_expression(self, 0, out));
        return expect(self, ")");
    }
    const bool negated = take(self, "-");
    if (negated || take(self, "!")) {
        PF_TRY(take_expression(self, UNARY, &second));
        return apply(self, negated ? SUBTRACT : EQUAL, 0, second, out);
    }
    if (!isdigit((unsigned char)*self->at))
        return name_length(self->at) ? take_name(self, out) : unexpected(self);
    uint64_t number = 0;
    if (!take_size(&self->at, &number) || number > INT64_MAX)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "a number overflows 64 bits");
    *out = (int64_t)number;
    return PFAT_OK;
}

/* Takes the operators that bind more tightly than `precedence`. */
static pfat_status take_expression(parser *self, int precedence, int64_t *out) {
    if (++self->depth > DEEPEST)
        return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "it nests more than %d deep", DEEPEST);
    PF_TRY(take_operand(self, out));
    for (operation which = OR; which < FIRST_FUNCTION;) {
        if (operations[which].precedence <= precedence || !take(self, operations[which].spelling)) {
            which++;
            continue;
        }
        const bool was_unused = self->unused;
        int64_t right = 0;
        self->unused |= (which == OR && *out) || (which == AND && !*out);
        PF_TRY(take_expression(self, operations[which].precedence, &right));
        self->unused = was_unused;
        PF_TRY(apply(self, which, *out, right, out));
        which = OR;
    }
    self->depth--;
    return PFAT_OK;
}

pfat_status evaluate(const char *text, const pf_words *names, int64_t *out_value) {
    parser self = {.at = text, .names = names};
    PF_TRY(take_expression(&self, 0, out_value));
    return *self.at ? unexpected(&self) : PFAT_OK;
}

static pfat_status take_dimensions(parser *self, int64_t values[3], size_t *count) {
    do {
        PF_TRY(take_expression(self, 0, &values[*count]));
        if (values[*count] < 1)
            return pf_fail(PFAT_ERROR_INVALID_ARGUMENT, "one is %lld", (long long)values[*count]);
    } while (++*count < 3 && (take(self, "x") || take(self, "X") || take(self, ",")));
    return *self->at ? unexpected(self) : PFAT_OK;
}

size_t evaluate_dimensions(const char *text, const pf_words *names, int64_t out_values[3]) {
    size_t count = 0;
    out_values[1] = out_values[2] = 1;
    return take_dimensions(&(parser){.at = text, .names = names}, out_values, &count) == PFAT_OK ? count : 0;
}
