#include "base/text.h"
#include "cli/commands.h"
#include "cli/completion.h"
#include "cli/help.h"
#include "cli/man_page.h"
#include "cli/parser.h"
#include "cli/session.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static void do_nothing(int signal_number) {
    (void)signal_number;
}

/* A reader that leaves must not end a run between two evictions. Unlike SIG_IGN, a handler is not
 * passed on to a credential plugin. */
static void survive_broken_pipes(void) {
    sigaction(SIGPIPE, &(struct sigaction){.sa_handler = do_nothing, .sa_flags = SA_RESTART}, NULL);
}

/* Otherwise a connection could take a closed stream's number, and be sent what is printed. */
static void occupy_closed_streams(void) {
    int descriptor = 0;
    do
        descriptor = open("/dev/null", O_RDONLY);
    while (descriptor >= 0 && descriptor <= STDERR_FILENO);
    if (descriptor >= 0)
        close(descriptor);
}

static bool refuse_no_command(struct error *error) {
    struct printer printer = printer_open(stderr);
    help_print(&printer, commands, NULL);
    printer_section(&printer);
    printer_close(&printer);
    return error_set(error, ERROR_INPUT, "name a command");
}

static bool dispatch(struct session *session, struct error *error) {
    const struct arguments *arguments = session->arguments;
    if (arguments_have(arguments, FLAG_HELP)) {
        help_print(session->printer, commands, arguments->command);
        return true;
    }
    for (size_t i = 0; i < arguments->notices.count; i++)
        log_warning(session->log, "%s", arguments->notices.items[i]);
    const struct command *command =
        arguments_have(arguments, FLAG_VERSION) ? &command_version : arguments->command;
    return command ? command->run(session, error) : refuse_no_command(error);
}

/* The words that begin with two underscores serve the installed files, and are no commands. */
static bool obey(struct session *session, struct arguments *arguments, char *const *words,
                 struct error *error) {
    if (text_equal(program_invocation_short_name, "kubectl_complete-ebbtide"))
        return completion_print(session, words, error);
    if (text_equal(words[0], "__complete"))
        return completion_print(session, words + 1, error);
    if (text_equal(words[0], "__man")) {
        man_page_print(session->printer->out);
        return true;
    }
    bool parsed = parser_read(arguments, words, error);
    session->log->json = text_equal(arguments_text(arguments, FLAG_LOG_FORMAT), "json");
    return parsed && dispatch(session, error);
}

/* A reader that has seen enough, such as `head`, is not worth a message. */
static bool finish_output(struct log *log) {
    if (fflush(stdout) == 0 && !ferror(stdout))
        return true;
    if (errno != EPIPE)
        log_error(log, "cannot write to standard output: %s", strerror(errno));
    return false;
}

int main(int argc, char **argv) {
    /* Left to itself, malloc raises these, and then keeps each large table that was outgrown. Any lower, and
     * each forecast over 5,000 nodes would ask the kernel for its memory anew. */
    mallopt(M_MMAP_THRESHOLD, 256 << 10);
    mallopt(M_TRIM_THRESHOLD, 1 << 20);
    /* Each forecast would have malloc merge the small blocks that Lua has freed since the last. */
    mallopt(M_MXFAST, 0);
    occupy_closed_streams();
    survive_broken_pipes();
    /* If whoever started us ignores it, no child's exit status could be read. */
    signal(SIGCHLD, SIG_DFL);
    /* One write for each line, so that no other writer lands inside it. */
    setvbuf(stderr, NULL, _IOLBF, 0);
    struct log log = log_open(stderr);
    struct printer printer = printer_open(stdout);
    struct arguments arguments = {0};
    struct session session = session_open(&arguments, &printer, &log);
    struct error error = {.kind = ERROR_FAILED};

    bool done = obey(&session, &arguments, argv + (argc > 0), &error);
    bool written = finish_output(&log);
    if (!done && *error.message)
        log_error(&log, "%s", error.message);

    session_close(&session);
    arguments_clear(&arguments);
    printer_close(&printer);
    if (done && written)
        return EXIT_SUCCESS;
    return !done && error.kind == ERROR_INPUT ? ERROR_INPUT : ERROR_FAILED;
}
