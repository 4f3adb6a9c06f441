/* PTX to cubin, by the driver's own compiler.
 *
 * The driver's API hands out a cubin only from its linker, whose relocatable code is up to a third slower
 * than what loading the PTX gives. But its compiler is a library that also exports the documented
 * nvPTXCompiler calls, and those compile a whole program. */
#include "backends/cuda/cuda.h"
#include "common/search.h"

#include "common/library.h"
#include "compilers/ptx/linker.h"
#include "compilers/ptx/log.h"
#include "compilers/ptx/options.h"
#include "compilers/ptx/split.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct ptx_compiler_api {
    int (*version)(unsigned *out_major, unsigned *out_minor);
    int (*create)(void **out_compile, size_t size, const char *ptx);
    int (*destroy)(void **compile);
    int (*run)(void *compile, int count, const char *const *options);
    int (*cubin_size)(void *compile, size_t *out_size);
    int (*cubin)(void *compile, void *out_cubin);
    int (*errors_size)(void *compile, size_t *out_size);
    int (*errors)(void *compile, char *out_text);
    int (*info_size)(void *compile, size_t *out_size);
    int (*info)(void *compile, char *out_text);
} ptx_compiler_api;

#define SYMBOL(slot, name) PF_SYMBOL(ptx_compiler_api, REQUIRED, slot, name)
static const pf_symbol symbols[] = {
    /* clang-format off */
    SYMBOL(version, nvPTXCompilerGetVersion)
    SYMBOL(create, nvPTXCompilerCreate)
    SYMBOL(destroy, nvPTXCompilerDestroy)
    SYMBOL(run, nvPTXCompilerCompile)
    SYMBOL(cubin_size, nvPTXCompilerGetCompiledProgramSize)
    SYMBOL(cubin, nvPTXCompilerGetCompiledProgram)
    SYMBOL(errors_size, nvPTXCompilerGetErrorLogSize)
    SYMBOL(errors, nvPTXCompilerGetErrorLog)
    SYMBOL(info_size, nvPTXCompilerGetInfoLogSize)
    SYMBOL(info, nvPTXCompilerGetInfoLog)
    {0}
    /* clang-format on */
};

typedef struct driver_compiler {
    void *device;
    char path[PATH_MAX];  /* of the library; "" if there is none */
    pthread_mutex_t lock; /* for the rest, which the first compile sets */
    bool tried;
    bool usable;
    ptx_compiler_api api;
} driver_compiler;

/* Opening the library costs more than a whole cache hit, so it waits for a compile. */
static bool load_library(driver_compiler *self) {
    pthread_mutex_lock(&self->lock);
    if (!self->tried && self->path[0]) {
        pf_buffer attempts = {0};
        void *library = pf_library_open(self->path, &attempts);
        pf_buffer_free(&attempts);
        unsigned major = 0;
        unsigned minor = 0;
        self->usable = library && !pf_symbols_bind(library, symbols, &self->api) &&
                       self->api.version(&major, &minor) == 0 &&
                       (int)(1000 * major + 10 * minor) == pf_gpu_driver_of(self->device)->version;
    }
    self->tried = true;
    const bool usable = self->usable;
    pthread_mutex_unlock(&self->lock);
    return usable;
}

static bool compile_whole(const driver_compiler *self, const pf_compile_job *job, pf_buffer *code,
                          pf_buffer *log) {
    const ptx_compiler_api *api = &self->api;
    pf_words options = {0};
    pf_ptxas_add_options(job, (uint32_t)pf_gpu_driver_of(self->device)->version, &options);
    void *compile = NULL;
    size_t size = 0;
    bool done = pf_words_status(&options) == PFAT_OK &&
                api->create(&compile, job->inputs->size, job->inputs->bytes) == 0 &&
                api->run(compile, (int)options.count, pf_words_list(&options)) == 0 &&
                api->cubin_size(compile, &size) == 0;
    void *cubin = done ? pf_buffer_extend(code, size) : NULL;
    done = cubin && api->cubin(compile, cubin) == 0;
    pf_ptx_read_log(compile, api->errors_size, api->errors, log);
    pf_ptx_read_log(compile, api->info_size, api->info, log);
    if (compile)
        (void)api->destroy(&compile);
    pf_words_free(&options);
    return done;
}

/* The linker also gets what the compiler refuses: it passes over unknown options, and explains a refusal. */
static pfat_status compile(void *compiler, const pf_compile_job *job, pf_buffer *code, pf_buffer *log) {
    driver_compiler *self = compiler;
    const size_t log_size = log->size;
    if (pf_is_whole_ptx(job) && load_library(self) && compile_whole(self, job, code, log))
        return PFAT_OK;
    pf_buffer_truncate(code, 0);
    pf_buffer_truncate(log, log_size);
    if (pf_is_whole_ptx(job) && !load_library(self) && self->path[0])
        pf_buffer_printf(log, "%s is not this driver's compiler, so the code is linked, and may be slower\n",
                         self->path);
    return pf_cuda_link(self->device, job, code, log);
}

/* Only the library beside the driver is of the driver's own release, so the driver's build stands for it. */
static pfat_status open_compiler(const pfat_runtime_options *settings, void *device, pf_compiler_facts *facts,
                                 void **out_compiler) {
    (void)settings;
    driver_compiler *self = calloc(1, sizeof *self);
    if (!self)
        return pf_out_of_memory();
    const pf_gpu_driver *driver = pf_gpu_driver_of(device);
    self->device = device;
    pthread_mutex_init(&self->lock, NULL);
    const char *forbidden = getenv("CUDA_DISABLE_PTX_JIT"); /* the linker then refuses, as the user asked */
    if ((forbidden && *forbidden == '1') ||
        !pf_find_beside(pf_library_path(driver->library), "libnvidia-ptxjitcompiler.so.1", self->path))
        self->path[0] = 0;
    char build[PF_BUILD_ID_SIZE];
    pf_library_build(driver->library, build);
    (void)snprintf(facts->identity, sizeof facts->identity, "CUDA driver %d, build %s, %s", driver->version,
                   build, self->path[0] ? "compiler" : "linker");
    facts->version = (uint32_t)driver->version;
    *out_compiler = self;
    return PFAT_OK;
}

static void close_compiler(void *compiler) {
    driver_compiler *self = compiler;
    pthread_mutex_destroy(&self->lock);
    free(self);
}

const pf_compiler pf_cuda_compiler = {
    .splitter = &pf_ptx_splitter,
    .open = open_compiler,
    .close = close_compiler,
    .compile = compile,
};
