#include "daemon/stop.h"

#include "base/memory.h"

#include <errno.h>
#include <string.h>
#include <sys/signalfd.h>
#include <unistd.h>

static const struct {
    const char *name;
    int number;
    bool even_if_ignored;
} endings[] = {
    {"SIGINT", SIGINT, true},    {"SIGTERM", SIGTERM, true},  {"SIGHUP", SIGHUP, false},
    {"SIGQUIT", SIGQUIT, false}, {"SIGUSR1", SIGUSR1, false}, {"SIGUSR2", SIGUSR2, false},
    {"SIGALRM", SIGALRM, false},
};

/* A blocked signal is delivered even if it is ignored, which would defeat nohup. */
static bool is_ignored(int number) {
    struct sigaction action;
    return sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN;
}

static double beat(void *context) {
    struct stop *stop = context;
    double patience = stop->attend(stop->context);
    stop_requested(stop);
    return patience;
}

bool stop_open(struct stop *stop, double (*attend)(void *context), void *context, struct error *error) {
    sigset_t signals;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (endings[i].even_if_ignored || !is_ignored(endings[i].number))
            sigaddset(&signals, endings[i].number);
    int descriptor = signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC);
    if (descriptor < 0)
        return error_set(error, ERROR_FAILED, "cannot watch for signals: %s", strerror(errno));
    *stop = (struct stop){.pulse = {.beat = beat, .context = stop, .descriptors = {descriptor, -1}},
                          .attend = attend,
                          .context = context};
    sigprocmask(SIG_BLOCK, &signals, &stop->earlier_mask);
    return true;
}

void stop_close(struct stop *stop) {
    stop_requested(stop);
    close(stop->pulse.descriptors[0]);
    sigprocmask(SIG_SETMASK, &stop->earlier_mask, NULL);
}

void stop_halt(struct stop *stop, const char *cause) {
    stop->halt = cause && stop->halt ? stop->halt : cause;
    stop_requested(stop);
}

bool stop_requested(struct stop *stop) {
    for (struct signalfd_siginfo taken; read(stop->pulse.descriptors[0], &taken, sizeof taken) > 0;)
        stop->received = stop->received ? stop->received : (int)taken.ssi_signo;
    return stop->pulse.cancelled = stop->received || stop->halt;
}

const char *stop_cause(const struct stop *stop) {
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (endings[i].number == stop->received)
            return endings[i].name;
    return stop->halt;
}

bool stop_sleep_until(struct stop *stop, double moment) {
    return pulse_wait(&stop->pulse, -1, moment);
}
