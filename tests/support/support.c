#include "tests/support/support.h"

#include <dirent.h>
#include <errno.h>
#include <ftw.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void fail_test_at(const char *file, int line, const char *format, ...) {
    va_list args;
    va_start(args, format);
    (void)fprintf(stderr, "%s:%d: ", file, line);
    (void)vfprintf(stderr, format, args);
    (void)fputc('\n', stderr);
    va_end(args);
    _fail(file, line);
    abort();
}

void skip_because(const char *format, ...) {
    va_list args;
    va_start(args, format);
    print_message("skipped: ");
    vprint_message(format, args);
    print_message("\n");
    va_end(args);
    skip();
    abort();
}

void check_contains(const char *text, const char *part, const char *file, int line) {
    if (!text || !strstr(text, part))
        fail_test_at(file, line, "expected \"%s\" in: %s", part, text ? text : "(null)");
}

typedef struct kept_text {
    struct kept_text *next;
    char *text;
} kept_text;

const char *text_of(const char *format, ...) {
    static kept_text *all; /* keeps them reachable for the leak checker */
    kept_text *kept = calloc(1, sizeof *kept);
    require(kept);
    va_list args;
    va_start(args, format);
    const int length = vasprintf(&kept->text, format, args);
    va_end(args);
    require(length >= 0);
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    kept->next = all;
    all = kept;
    pthread_mutex_unlock(&lock);
    return kept->text;
}

const char *build_path(const char *relative) {
    char path[PATH_MAX] = "";
    require(readlink("/proc/self/exe", path, sizeof path - 1) > 0);
    for (int level = 0; level < 2; level++) {
        char *slash = strrchr(path, '/');
        require(slash);
        *slash = 0;
    }
    return text_of("%s/%s", path, relative);
}

const char *source_path(const char *relative) {
    return text_of("%s/%s", SOURCE_DIR, relative);
}

static const char *scratch_root;
static pid_t scratch_owner;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    (void)remove(path);
    return 0;
}

static void remove_scratch(void) {
    if (getpid() == scratch_owner)
        (void)nftw(scratch_root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

static const char *make_folder(const char *parent) {
    char path[PATH_MAX];
    (void)snprintf(path, sizeof path, "%s/polyfat-test-XXXXXX", parent);
    require(mkdtemp(path));
    return text_of("%s", path);
}

const char *scratch_dir(void) {
    if (!scratch_root) {
        const char *temporary = getenv("TMPDIR");
        scratch_root = make_folder(temporary ? temporary : "/tmp");
        scratch_owner = getpid();
        require(atexit(remove_scratch) == 0);
    }
    return make_folder(scratch_root);
}

pfat_bytes read_file(const char *path) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        fail_test("cannot open %s: %s", path, strerror(errno));
    require(fseek(file, 0, SEEK_END) == 0);
    const long size = ftell(file);
    require(size >= 0 && fseek(file, 0, SEEK_SET) == 0);
    const pfat_bytes bytes = {calloc((size_t)size + 1, 1), (size_t)size};
    require(bytes.data && fread(bytes.data, 1, bytes.size, file) == bytes.size);
    (void)fclose(file);
    return bytes;
}

void write_file(const char *path, const void *bytes, size_t size) {
    FILE *file = fopen(path, "wbe");
    if (!file)
        fail_test("cannot create %s: %s", path, strerror(errno));
    const size_t written = fwrite(bytes, 1, size, file);
    require(fclose(file) == 0 && written == size);
}

uint64_t next_random(uint64_t *state) {
    uint64_t value = *state += 0x9E3779B97F4A7C15U;
    value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9U;
    value = (value ^ (value >> 27)) * 0x94D049BB133111EBU;
    return value ^ (value >> 31);
}

pid_t start_child(void (*body)(void *context), void *context) {
    (void)fflush(NULL);
    const pid_t child = fork();
    require(child >= 0);
    if (child == 0) {
        /* Without this, a failed assertion would jump back into the child's copy of the test runner. */
        setenv("CMOCKA_TEST_ABORT", "1", 1);
        body(context);
        _exit(0);
    }
    return child;
}

int wait_for_child(pid_t child) {
    int status = 0;
    require(waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

typedef struct worker {
    pthread_t thread;
    const char *(*body)(void *context, int index);
    void *context;
    int index;
    const char *problem;
} worker;

static void *work(void *argument) {
    worker *self = argument;
    const char *problem = self->body(self->context, self->index);
    self->problem = problem ? text_of("%s", problem) : NULL;
    return NULL;
}

void run_threads(int count, const char *(*body)(void *context, int index), void *context) {
    enum {
        MOST = 64
    };
    worker workers[MOST];
    require(count <= MOST);
    for (int i = 0; i < count; i++) {
        workers[i] = (worker){.body = body, .context = context, .index = i};
        require(pthread_create(&workers[i].thread, NULL, work, &workers[i]) == 0);
    }
    for (int i = 0; i < count; i++)
        require(pthread_join(workers[i].thread, NULL) == 0);
    for (int i = 0; i < count; i++)
        if (workers[i].problem)
            fail_test("thread %d: %s", i, workers[i].problem);
}

int open_descriptor_count(void) {
    DIR *folder = opendir("/proc/self/fd");
    require(folder);
    int count = 0;
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}
