#include "cluster/dump_logs.h"

#include <stdio.h>
#include <string.h>

/* Neither JSON nor kubectl's YAML has a line of its own that starts so. */
static const char opening[] = "\n==== START logs for ";

static const char byte_order_mark[] = "\uFEFF";

/* A mark may start before `stop`, and reach up to `end`. */
struct pass {
    const char *at, *stop, *end;
    char *out;
};

static const char *find_mark(const struct pass *pass, const char *mark) {
    const char *found = memmem(pass->at, (size_t)(pass->end - pass->at), mark, strlen(mark));
    return found && found < pass->stop ? found : pass->stop;
}

/* Where files were joined, a byte order mark starts a line, or stands between two objects. Elsewhere it is
 * text. */
static void copy_byte_order_mark(struct dump_logs *logs, struct pass *pass) {
    const char *after = pass->at + strlen(byte_order_mark);
    if (logs->last && logs->last != '\n' && (logs->last != '}' || *after != '{'))
        pass->out = mempcpy(pass->out, byte_order_mark, strlen(byte_order_mark));
    pass->at = after;
}

static void copy_objects(struct dump_logs *logs, struct pass *pass) {
    const char *joint = find_mark(pass, byte_order_mark);
    const char *mark = find_mark(
        &(struct pass){.at = pass->at, .stop = joint, .end = joint < pass->stop ? joint : pass->end},
        opening);
    pass->out = mempcpy(pass->out, pass->at, (size_t)(mark - pass->at));
    if (mark > pass->at)
        logs->last = mark[-1];
    pass->at = mark;
    if (mark == pass->stop)
        return;
    if (mark == joint) {
        copy_byte_order_mark(logs, pass);
        return;
    }
    const char *container = mark + strlen(opening);
    snprintf(logs->closing, sizeof logs->closing, "==== END logs for %.*s", (int)strcspn(container, "\r\n"),
             container);
}

/* The closing mark need not start a line, since a log need not end one. */
static void skip_log(struct dump_logs *logs, struct pass *pass) {
    const char *mark = find_mark(pass, logs->closing);
    for (; pass->at < mark; pass->at++)
        if (*pass->at == '\n')
            *pass->out++ = '\n';
    if (mark == pass->stop)
        return;
    pass->at += strlen(logs->closing);
    *logs->closing = '\0';
}

size_t dump_logs_read(struct dump_logs *logs, char *out) {
    struct pass pass = {.out = out};
    do {
        size_t length = logs->unread_length;
        length += input_read(logs->input, logs->unread + length, DUMP_LOGS_CHUNK_SIZE - length);
        logs->unread[length] = '\0';
        pass.at = logs->unread;
        pass.end = pass.at + length;
        pass.stop = pass.end - (length == DUMP_LOGS_CHUNK_SIZE ? DUMP_LOGS_LINE_LIMIT : 0);
        while (pass.at < pass.stop)
            (*logs->closing ? skip_log : copy_objects)(logs, &pass);
        logs->unread_length = (size_t)(pass.end - pass.at);
        memmove(logs->unread, pass.at, logs->unread_length);
    } while (pass.out == out && logs->unread_length > 0);
    return (size_t)(pass.out - out);
}

bool dump_logs_finish(const struct dump_logs *logs, struct error *error) {
    return !*logs->closing ||
           error_set(error, ERROR_INPUT, "%s is cut short before the line \"%s\"; get it again, whole",
                     input_name(logs->input), logs->closing);
}
