/* From the flags of `run` to the daemon's options. */
#ifndef EBBTIDE_CLI_RUN_OPTIONS_H
#define EBBTIDE_CLI_RUN_OPTIONS_H

#include "cli/session.h"
#include "daemon/daemon.h"

/* Sets all but `report` and its context, from what lasts as long as the session. Fails with ERROR_INPUT. */
bool run_options_read(struct session *session, struct daemon_options *options, struct error *error);
bool run_options_read_rate(const char *text, double *rate, struct error *error);

#endif
