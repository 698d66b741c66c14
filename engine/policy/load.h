/* Turns what the user asked for into a compiled policy: one value that holds every entry with its
 * parameters and the text of its rule, so that planning reads no file. lua/meta/compiled.lua gives the
 * shape.
 *
 * Rule files run while they load, so these functions work in a child process. A broken policy or rule
 * is ERROR_INPUT. */
#ifndef EBBTIDE_POLICY_LOAD_H
#define EBBTIDE_POLICY_LOAD_H

#include "base/error.h"
#include "base/log.h"
#include "base/pulse.h"
#include "script/library.h"

/* `request` is {"file": PATH or null, "profiles": [NAME...], "disable": [NAME...]}. With neither a file
 * nor a profile it is the default profile. `pulse` may be NULL. */
const struct value *policy_load(struct value_pool *pool, const struct value *request, struct pulse *pulse,
                                struct error *error);

/* Calls a function of the Lua library, such as ("catalog", "rules"), with one argument, and returns its
 * result. */
const struct value *policy_call_library(struct value_pool *pool, const char *module, const char *function,
                                        const struct value *argument, struct error *error);
const struct value *policy_call(struct value_pool *pool, struct script_library_call call, struct pulse *pulse,
                                struct error *error);

/* Logs the `warnings` of what the library returned. */
void policy_log_warnings(const struct value *result, struct log *log);

/* Two lists of needs as one; the second may be NULL. A kind that both name is optional only if both say so.
 */
const struct value *policy_join_needs(struct value_pool *pool, const struct value *first,
                                      const struct value *second, struct error *error);

#endif
