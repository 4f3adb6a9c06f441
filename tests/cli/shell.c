#include "tests/cli/shell.h"

#include <cjson/cJSON.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *capture_folder;

void prepare_shell(void) {
    setenv("PATH", text_of("%s:%s", build_path("bin"), getenv("PATH")), 1);
    setenv("POLYFAT_BACKENDS", "cuda", 1);
    setenv("POLYFAT_CUDA_LIBRARY", build_path("lib/fakes/cuda/libcuda.so.1"), 1);
    setenv("POLYFAT_HIP_LIBRARY", build_path("lib/fakes/hip/libamdhip64.so.6"), 1);
    setenv("TERM", "xterm", 1);
    unsetenv("POLYFAT_LOG");
    unsetenv("POLYFAT_CACHE_DISABLE");
}

int enter_test_folder(void **state) {
    (void)state;
    capture_folder = scratch_dir();
    return setenv("POLYFAT_CACHE_DIR", text_of("%s/cache", capture_folder), 1) || chdir(scratch_dir()) ||
           symlink(source_path("tests/fixtures"), "in");
}

static void run_shell(void *script) {
    execl("/bin/sh", "sh", "-c", (const char *)script, (char *)NULL);
    _exit(127);
}

const char *read_text(const char *path) {
    pfat_bytes bytes = read_file(path);
    const char *text = text_of("%s", (const char *)bytes.data);
    pfat_bytes_free(&bytes);
    return text;
}

outcome expect_exit(int status, const char *command) {
    const char *script =
        text_of("exec </dev/null >'%s/out' 2>'%s/err'; %s", capture_folder, capture_folder, command);
    const int got = wait_for_child(start_child(run_shell, (void *)script));
    const outcome result = {read_text(text_of("%s/out", capture_folder)),
                            read_text(text_of("%s/err", capture_folder))};
    /* A sanitizer's report also ends a program with 1. */
    if (got != status || strstr(result.err, "Sanitizer") || strstr(result.err, "runtime error"))
        fail_test("%s\nended with %d, and %d was expected:\n%s%s", command, got, status, result.out,
                  result.err);
    return result;
}

const char *output_of(const char *command) {
    const outcome result = expect_exit(0, command);
    if (*result.err)
        fail_test("%s\nwrote to stderr: %s", command, result.err);
    return result.out;
}

void expect_failure(int status, const char *command, const char *part) {
    const outcome result = expect_exit(status, command);
    if (*result.out || !strstr(result.err, part))
        fail_test("%s\nshould only have complained of \"%s\":\n%s%s", command, part, result.out, result.err);
}

static const char *leaf_text(const cJSON *item) {
    if (cJSON_IsString(item))
        return text_of("%s", item->valuestring);
    char *printed = cJSON_PrintUnformatted(item);
    const char *text = text_of("%s", printed);
    cJSON_free(printed);
    return text;
}

static const char *follow(const cJSON *item, const char *path) {
    if (!item)
        return "(absent)";
    if (!*path)
        return leaf_text(item);
    const size_t length = strcspn(path, ".");
    const char *rest = path + length + (path[length] == '.');
    if (*path == '*') {
        const char *joined = "";
        for (const cJSON *element = item->child; element; element = element->next)
            joined = text_of("%s%s%s", joined, element == item->child ? "" : " ", follow(element, rest));
        return joined;
    }
    if (cJSON_IsArray(item))
        return follow(cJSON_GetArrayItem(item, (int)strtol(path, NULL, 10)), rest);
    return follow(cJSON_GetObjectItemCaseSensitive(item, text_of("%.*s", (int)length, path)), rest);
}

const char *json_at(const char *text, const char *path) {
    cJSON *root = cJSON_ParseWithOpts(text, NULL, true);
    if (!root)
        fail_test("this is not JSON: %s", text);
    const char *value = follow(root, path);
    cJSON_Delete(root);
    return value;
}

const char *targets_in(const char *file) {
    return json_at(output_of(text_of("polyfat list --json %s", file)), "images.*.target");
}

void pack_sample(void) {
    output_of("polyfat pack -o k.pfat in/sm_75.cubin in/sm_90a.cubin in/compute_75.ptx in/gfx942.hsaco "
              "in/gfx11-generic.hsaco");
}

bool has_command(const char *name) {
    return strstr(output_of("polyfat --help"), text_of("\n  %s ", name)) != NULL;
}

void need_command(const char *name) {
    if (!has_command(name))
        skip_because("this build has no `polyfat %s`", name);
}

void need_cpu(void) {
    if (!strstr(output_of("POLYFAT_BACKENDS=cpu polyfat devices --json"), "lower-host"))
        skip_because("SPIR-V reaches the CPU through polyfat-lower, which was not built");
}
