/* Leaves out the containers' logs that `kubectl cluster-info dump` prints between its lists. Their line ends
 * stay, so that a fault's line is still the file's. It also drops the byte order mark of each file
 * that was joined. Any other text passes unchanged. */
#ifndef EBBTIDE_CLUSTER_DUMP_LOGS_H
#define EBBTIDE_CLUSTER_DUMP_LOGS_H

#include "base/input.h"

enum {
    DUMP_LOGS_CHUNK_SIZE = 64 << 10,
    DUMP_LOGS_LINE_LIMIT = 512, /* above the longest line that opens or closes a log */
};

/* Set `input`, and leave the rest zero. */
struct dump_logs {
    struct input *input;
    char closing[DUMP_LOGS_LINE_LIMIT]; /* what ends the log that is going by, or "" */
    char unread[DUMP_LOGS_CHUNK_SIZE + 1];
    size_t unread_length;
    char last; /* of the objects' text so far, or NUL */
};

/* Fills at most DUMP_LOGS_CHUNK_SIZE bytes of `out`, and returns how many, or 0 at the end. */
size_t dump_logs_read(struct dump_logs *logs, char *out);

/* Fails with ERROR_INPUT if the text ended inside a log. */
bool dump_logs_finish(const struct dump_logs *logs, struct error *error);

#endif
