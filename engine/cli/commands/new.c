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

/* All or none. */
static bool create_all(const struct value *files, struct error *error) {
    size_t created = 0;
    while (created < value_count(files) && create(value_at(files, created), error))
        created++;
    if (created == value_count(files))
        return true;
    while (created > 0)
        remove(value_get_text(value_at(files, --created), "path"));
    return false;
}

static bool start_rule(struct session *session, struct error *error) {
    const struct arguments *arguments = session->arguments;
    bool guard = arguments_have(arguments, FLAG_GUARD), balance = arguments_have(arguments, FLAG_BALANCE),
         spec = arguments_have(arguments, FLAG_SPEC);
    if (guard + balance + spec > 1)
        return error_set(error, ERROR_INPUT, "--guard, --balance and --spec exclude each other; give one");
    const struct value *request = json_build(session->pool, "{'name':%s,'guard':%b,'balance':%b,'spec':%b}",
                                             arguments->operands.items[0], guard, balance, spec);
    const struct value *files = policy_call_library(session->pool, "scaffold", "files", request, error);
    if (!files || !create_all(files, error))
        return false;
    const struct value *second = value_at(files, 1);
    printer_line(session->printer, STYLE_PLAIN, "Wrote %s%s%s. Edit %s, and run \"ebbtide test\".",
                 value_get_text(value_at(files, 0), "path"), second ? " and " : "",
                 value_get_text(second, "path"), second ? "them" : "it");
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
                "ebbtide new keep-databases --guard\n"
                "ebbtide new even-zones --balance\n"
                "ebbtide new mine --spec",
    .flags = TAKES(GUARD) | TAKES(BALANCE) | TAKES(SPEC),
    .run = start_rule,
};
