#include "tools/polyfat/harness/worker.h"

#include "common/file.h"
#include "common/util.h"
#include "tools/polyfat/harness/trace.h"
#include "tools/polyfat/interrupts.h"
#include "tools/polyfat/session.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    POLL_MS = 50
};

/* What precedes each message. The message of a failure is its text. */
typedef struct message_header {
    uint64_t status;
    uint64_t size;
} message_header;

/* When the launch that is awaited began, or zero. It is in a page that the worker shares, so that noting it
 * costs a timed run no system call. */
static _Atomic uint64_t *launch_began_ns;

static volatile pid_t running_child;

void watch_launch(void) {
    if (launch_began_ns)
        *launch_began_ns = pf_now_ns();
}

void end_watch(void) {
    if (launch_began_ns)
        *launch_began_ns = 0;
}

static pfat_status send_with(worker *self, pfat_status status, const void *bytes, size_t size) {
    const message_header head = {status, size};
    (void)fflush(stdout); /* what kernels have printed */
    PF_TRY(pf_write_all(self->channel, &head, sizeof head));
    return pf_write_all(self->channel, bytes, size);
}

pfat_status worker_send(worker *self, const void *bytes, size_t size) {
    return send_with(self, PFAT_OK, bytes, size);
}

pfat_status worker_send_failure(worker *self, pfat_status status) {
    (void)send_with(self, status, pfat_last_error(), strlen(pfat_last_error()));
    return status;
}

static void perform(worker *self, worker_task *task, void *context) {
    pfat_runtime_options options = runtime_options_of(self->call);
    options.trace = has_option(self->call, "trace") ? trace_step : NULL;
    pfat_runtime *runtime = NULL;
    pfat_status status = pfat_runtime_create(&options, &runtime);
    if (status == PFAT_OK)
        status = task(self, runtime, context);
    if (status != PFAT_OK)
        (void)worker_send_failure(self, status);
    pfat_runtime_release(runtime);
}

/* The worker ends by SIGTERM, which lets it first remove the files of a compile. */
static void end_with_worker(int number) {
    const pid_t child = running_child;
    if (child && kill(child, SIGTERM) == 0)
        waitpid(child, NULL, 0);
    (void)signal(number, SIG_DFL);
    (void)raise(number);
}

/* Makes an interrupt end this child too; zero for none. */
static void set_running_child(pid_t child) {
    running_child = child;
    handle_interrupts(child ? end_with_worker : SIG_DFL);
}

static pfat_status start_in_process(worker *self, worker_task *task, void *context) {
    self->channel = memfd_create("polyfat", MFD_CLOEXEC);
    if (self->channel < 0)
        return pf_fail_errno("cannot create a file in memory");
    perform(self, task, context);
    return lseek(self->channel, 0, SEEK_SET) == 0 ? PFAT_OK : pf_fail_errno("cannot rewind a file in memory");
}

pfat_status worker_start(worker *self, worker_task *task, void *context) {
    self->channel = -1;
    if (has_option(self->call, "in-process"))
        return start_in_process(self, task, context);
    int ends[2];
    void *page = launch_began_ns ? (void *)launch_began_ns
                                 : mmap(NULL, sizeof(uint64_t), PROT_READ | PROT_WRITE,
                                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED || pipe2(ends, O_CLOEXEC) != 0)
        return pf_fail_errno("cannot prepare a process for the kernel");
    launch_began_ns = page;
    end_watch();
    (void)fflush(stdout);
    (void)signal(SIGCHLD, SIG_DFL); /* if it were ignored, a crash would leave no status */
    const pid_t command_id = getpid();
    const pid_t child = fork();
    self->channel = ends[child == 0];
    close(ends[child != 0]);
    if (child < 0)
        return pf_fail_errno("cannot start a process for the kernel");
    if (child > 0) {
        self->child = child;
        set_running_child(child);
        return PFAT_OK;
    }
    (void)signal(SIGTERM, SIG_DFL);
    if (has_option(self->call, "json"))
        dup2(STDERR_FILENO, STDOUT_FILENO); /* or a kernel's printf would spoil the JSON */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == command_id)
        perform(self, task, context);
    _exit(EXIT_SUCCESS);
}

/* Gives its status. One that is dying already keeps the signal that it dies of. */
static int reap(worker *self) {
    int status = 0;
    if (!self->child)
        return status;
    kill(self->child, SIGKILL);
    while (waitpid(self->child, &status, 0) < 0 && errno == EINTR)
        continue;
    self->child = 0;
    set_running_child(0);
    return status;
}

void worker_stop(worker *self) {
    reap(self);
    if (self->channel >= 0)
        close(self->channel);
    self->channel = -1;
}

static pfat_status explain_end(worker *self) {
    const int status = reap(self);
    const char *who = launch_began_ns && *launch_began_ns ? "the kernel" : "the kernel's process";
    if (!WIFSIGNALED(status))
        return pf_fail(PFAT_ERROR_DEVICE_LOST, "%s ended early, with exit status %d", who,
                       WEXITSTATUS(status));
    const int number = WTERMSIG(status);
    if (number == SIGINT || number == SIGPIPE)
        (void)raise(number); /* meant for the command as a whole */
    return pf_fail(PFAT_ERROR_DEVICE_LOST, "%s crashed with signal %d (%s)%s", who, number, strsignal(number),
                   number == SIGSEGV || number == SIGBUS
                       ? "; check its indices against the buffers' sizes and the launch's shape"
                       : "");
}

static pfat_status read_fully(worker *self, void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        struct pollfd channel = {.fd = self->channel, .events = POLLIN};
        if (poll(&channel, 1, self->timeout_s > 0 ? POLL_MS : -1) > 0) {
            const ssize_t count = read(self->channel, (uint8_t *)bytes + done, size - done);
            if (count <= 0)
                return explain_end(self);
            done += (size_t)count;
            continue;
        }
        const uint64_t began = *launch_began_ns;
        self->timed_out =
            self->timeout_s > 0 && began && (double)(pf_now_ns() - began) > self->timeout_s * 1e9;
        if (self->timed_out) {
            reap(self);
            return pf_fail(PFAT_ERROR_DEVICE_LOST,
                           "the kernel did not finish in %g s, and was stopped; --timeout sets the limit",
                           self->timeout_s);
        }
    }
    return PFAT_OK;
}

pfat_status worker_receive(worker *self, pf_buffer *out) {
    message_header head = {0};
    self->timed_out = false;
    PF_TRY(read_fully(self, &head, sizeof head));
    pf_buffer_truncate(out, 0);
    void *bytes = pf_buffer_extend(out, head.size);
    PF_TRY(bytes ? read_fully(self, bytes, head.size) : pf_out_of_memory());
    return head.status == PFAT_OK ? PFAT_OK : pf_fail((pfat_status)head.status, "%s", pf_buffer_text(out));
}

pfat_status worker_receive_struct(worker *self, void *out, size_t size) {
    pf_buffer bytes = {0};
    const pfat_status status = worker_receive(self, &bytes);
    if (status == PFAT_OK)
        memcpy(out, bytes.data, pf_min(bytes.size, size));
    pf_buffer_free(&bytes);
    return status;
}
