#include "compat/nvfatbin_options.h"

#include "common/util.h"

#include <string.h>

/* Of several options for one setting the first counts, except that the last two allow no disagreement. */
typedef enum setting {
    COMPRESS,
    MODE,
    ALL,
    CONCAT,
    DEBUG,
    HOST,
    WIDTH,
    PRODUCER,
    SETTING_COUNT
} setting;

typedef struct known_option {
    const char *word;
    uint64_t flags;
    setting setting;
    pfat_compression compression;
} known_option;

static const known_option known[] = {
    {"-compress=true", 0, COMPRESS, PFAT_COMPRESS_DEFAULT},
    {"-compress=false", 0, COMPRESS, PFAT_COMPRESS_NONE},
    {"-compress-mode=default", 0, MODE, PFAT_COMPRESS_DEFAULT},
    {"-compress-mode=balance", 0, MODE, PFAT_COMPRESS_DEFAULT},
    {"-compress-mode=speed", 0, MODE, PFAT_COMPRESS_FAST},
    {"-compress-mode=size", 0, MODE, PFAT_COMPRESS_BEST},
    {"-compress-mode=none", 0, MODE, PFAT_COMPRESS_NONE},
    {.word = "-compress-all", .setting = ALL},
    {.word = "-c", .setting = ALL},
    {.word = "-concat", .setting = CONCAT},
    {.word = "-g", .setting = DEBUG, .flags = PFAT_WRITE_NVIDIA_DEBUG},
    {.word = "-host=linux", .setting = HOST},
    {.word = "-host=windows", .setting = HOST, .flags = PFAT_WRITE_NVIDIA_WINDOWS},
    {.word = "-host=mac", .setting = HOST, .flags = PFAT_WRITE_NVIDIA_MAC},
    {.word = "-64", .setting = WIDTH},
    {.word = "-32", .setting = WIDTH, .flags = PFAT_WRITE_NVIDIA_32_BIT},
    {.word = "-cuda", .setting = PRODUCER, .flags = PFAT_WRITE_NVIDIA_CUDA},
    {.word = "-opencl", .setting = PRODUCER, .flags = PFAT_WRITE_NVIDIA_OPENCL},
};

static const known_option *find(const char *word) {
    for (size_t i = 0; word && i < PF_COUNT(known); i++)
        if (strcmp(word, known[i].word) == 0)
            return &known[i];
    return NULL;
}

pfat_status pf_nvfatbin_options(const char **words, size_t count, pfat_write_options *out_options) {
    *out_options = (pfat_write_options){.struct_size = sizeof *out_options, .format = PFAT_FORMAT_NVFATBIN};
    const known_option *chosen[SETTING_COUNT] = {0};
    for (size_t i = 0; i < count; i++) {
        const known_option *option = find(words[i]);
        if (!option)
            return pfat_set_error(PFAT_ERROR_INVALID_ARGUMENT,
                                  "there is no option '%s'; nvFatbin.h lists them",
                                  words[i] ? words[i] : "(null)");
        const known_option **slot = &chosen[option->setting];
        if (*slot && *slot != option && option->setting >= WIDTH)
            return pfat_set_error(PFAT_ERROR_INVALID_ARGUMENT, "give %s or %s, not both", (*slot)->word,
                                  option->word);
        *slot = *slot ? *slot : option;
        out_options->flags |= (*slot)->flags;
    }
    if (chosen[MODE])
        out_options->compression = chosen[MODE]->compression;
    if (chosen[COMPRESS] && chosen[COMPRESS]->compression == PFAT_COMPRESS_NONE)
        out_options->compression = PFAT_COMPRESS_NONE;
    if (!chosen[ALL] && !chosen[DEBUG] && out_options->compression != PFAT_COMPRESS_BEST)
        out_options->flags |= PFAT_WRITE_NVIDIA_RAW_CUBINS;
    return PFAT_OK;
}
