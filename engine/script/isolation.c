#include "script/isolation.h"
#include "script/rule.h"

#include "base/json.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/lsan_interface.h>
#endif

static bool receive_all(struct value_pool *pool, struct isolation_job *job, FILE *in, struct error *error) {
    char *line = NULL;
    size_t capacity = 0;
    bool sound = true;
    for (ssize_t length = 0; (length = getline(&line, &capacity, in)) > 0;) {
        const struct value *record = sound ? json_parse(pool, line, (size_t)length, error) : NULL;
        if (record)
            job->receive(job->context, record);
        sound = record != NULL;
    }
    free(line);
    if (!memory_check_errno(feof(in) ? in : NULL))
        return error_set(error, ERROR_FAILED, "cannot read the planner's answer: %s", strerror(errno));
    return sound || error_set(error, ERROR_FAILED, "the planner's answer is broken: %s", error->message);
}

/* The sanitizer looks for leaks in exit(), which a child must not call. */
static bool has_leaked(void) {
#ifdef __SANITIZE_ADDRESS__
    return __lsan_do_recoverable_leak_check() != 0;
#else
    return false;
#endif
}

static _Noreturn void be_child(struct isolation_job *job, pid_t parent, int out_descriptor,
                               struct watchdog_note *note) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(1);
    struct watchdog watchdog;
    struct error error = {0};
    if (!watchdog_start(&watchdog, note, &error)) {
        fprintf(stderr, "ebbtide: %s\n", error.message);
        _exit(1);
    }
    FILE *out = memory_check(fdopen(out_descriptor, "w"));
    job->work(job->context, &watchdog, out);
    _exit(ferror(out) || fclose(out) != 0 || has_leaked());
}

static bool is_crash(int signal) {
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGABRT || signal == SIGILL || signal == SIGFPE;
}

static bool await_child(struct isolation_job *job, pid_t child, const struct watchdog_note *note,
                        struct error *error) {
    int status = 0;
    while (waitpid(child, &status, 0) < 0)
        if (errno != EINTR)
            return error_set(error, ERROR_FAILED, "lost the planner's process: %s", strerror(errno));
    if (WIFEXITED(status) && WEXITSTATUS(status) == 0)
        return true;
    job->hung = WIFEXITED(status) && WEXITSTATUS(status) == WATCHDOG_EXIT_STATUS;
    if (job->hung || (WIFSIGNALED(status) && is_crash(WTERMSIG(status))))
        job->culprit = note->owner;
    if (job->hung)
        return error_set(error, ERROR_FAILED, "%s: " SCRIPT_HUNG "; look for a slow pattern or a huge count",
                         note->place);
    if (WIFSIGNALED(status))
        return error_set(error, ERROR_FAILED, "the planner's process ended: %s", strsignal(WTERMSIG(status)));
    return error_set(error, ERROR_FAILED, "the planner's process failed");
}

struct answer {
    struct pulse *pulse;
    pid_t child;
    int descriptor;
};

static ssize_t read_answer(void *context, char *buffer, size_t size) {
    const struct answer *answer = context;
    if (pulse_wait(answer->pulse, answer->descriptor, INFINITY))
        return read(answer->descriptor, buffer, size);
    kill(answer->child, SIGKILL);
    return 0;
}

static bool supervise(struct value_pool *pool, struct isolation_job *job, struct watchdog_note *note,
                      struct error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return error_set(error, ERROR_FAILED, "cannot start the planner: %s", strerror(errno));
    fflush(NULL);
    pid_t parent = getpid(), child = fork();
    if (child == 0) {
        close(ends[0]);
        be_child(job, parent, ends[1], note);
    }
    bool started =
        child > 0 || error_set(error, ERROR_FAILED, "cannot start the planner: %s", strerror(errno));
    close(ends[1]);
    struct answer answer = {job->pulse, child, ends[0]};
    FILE *in = memory_check(fopencookie(&answer, "r", (cookie_io_functions_t){.read = read_answer}));
    bool received = started && receive_all(pool, job, in, error);
    fclose(in);
    close(ends[0]);
    return started && await_child(job, child, note, error) && received;
}

bool isolation_run(struct value_pool *pool, struct isolation_job *job, struct error *error) {
    job->culprit = WATCHDOG_NOBODY;
    struct watchdog_note *note =
        mmap(NULL, sizeof *note, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    memory_check(note == MAP_FAILED ? NULL : note);
    note->owner = WATCHDOG_NOBODY;
    bool done = supervise(pool, job, note, error);
    munmap(note, sizeof *note);
    return done;
}

bool isolation_run_here(struct value_pool *pool, struct isolation_job *job, struct watchdog *watchdog,
                        struct error *error) {
    job->culprit = WATCHDOG_NOBODY;
    struct text_writer writer;
    FILE *out = text_writer_open(&writer);
    job->work(job->context, watchdog, out);
    char *text = text_writer_close(&writer);
    FILE *in = memory_check(fmemopen(text, writer.length, "r"));
    bool received = receive_all(pool, job, in, error);
    fclose(in);
    free(text);
    return received;
}
