#include "base/version.h"
#include "cli/session.h"

static bool version(struct session *session, struct error *error) {
    (void)error;
    printer_line(session->printer, STYLE_PLAIN, "ebbtide %s", EBBTIDE_VERSION);
    return true;
}

const struct command command_version = {
    .name = "version",
    .summary = "Print the version",
    .description = "It is the same as --version.",
    .examples = "ebbtide version",
    .run = version,
};
