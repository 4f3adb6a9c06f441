/* The libFuzzer target for the expressions of --where and of a launch's shape. */
#include "tools/polyfat/harness/expression.h"
#include "tests/fuzz/fuzzer.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *text = strndup(size ? (const char *)data : "", size);
    pf_words names = {0};
    pf_words_add_list(&names, "", (const char *const[]){"TILE=32", "T=float", "BARE", "block.x=8", NULL});
    require(text && pf_words_status(&names) == PFAT_OK);
    int64_t value = 0;
    int64_t sides[3] = {0};
    const size_t count = evaluate_dimensions(text, &names, sides);
    if (count)
        require(sides[0] > 0 && sides[1] > 0 && sides[2] > 0);
    const bool is_one_side = evaluate(text, &names, &value) == PFAT_OK && value > 0;
    require(is_one_side == (count == 1) && (!is_one_side || value == sides[0]));
    pf_words_free(&names);
    free(text);
    return 0;
}
