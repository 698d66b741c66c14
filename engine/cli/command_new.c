#include "base/json.h"
#include "cli/session.h"
#include "policy/load.h"

#include <errno.h>
#include <string.h>

static bool create(const struct value *file, struct error *error) {
    const char *path = value_get_text(file, "path");
    FILE *out = fopen(path, "wxe");
    if (!out && errno == EEXIST)
        return error_set(error, ERROR_INPUT, "%s exists already; choose another name, or remove it", path);
    if (!out)
        return error_set(error, ERROR_FAILED, "cannot write %s: %s", path, strerror(errno));
    bool written = fputs(value_get_text(file, "text"), out) >= 0;
    if (fclose(out) == 0 && written)
        return true;
    error_set(error, ERROR_FAILED, "cannot write %s: %s", path, strerror(errno));
    remove(path);
    return false;
}

static bool start_rule(struct session *session, struct error *error) {
    const struct value *request =
        json_build(session->pool, "{'name':%s,'guard':%b}", session->arguments->operands.items[0],
                   arguments_have(session->arguments, FLAG_GUARD));
    const struct value *files = policy_call_library(session->pool, "scaffold", "files", request, error);
    const struct value *rule = value_at(files, 0), *spec = value_at(files, 1);
    if (!files || !create(rule, error))
        return false;
    if (!create(spec, error)) {
        remove(value_get_text(rule, "path"));
        return false;
    }
    printer_line(session->printer, STYLE_PLAIN, "Wrote %s and %s. Edit them, and run \"ebbtide test\".",
                 value_get_text(rule, "path"), value_get_text(spec, "path"));
    return true;
}

const struct command command_new = {
    .name = "new",
    .operands = "NAME",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "Start a rule, with a spec that passes",
    .description = "It writes NAME.lua and NAME_spec.lua in this folder, and never overwrites a file.",
    .examples = "ebbtide new stale-debug\n"
                "ebbtide new keep-databases --guard",
    .run = start_rule,
};
