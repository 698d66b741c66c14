#include "base/text.h"
#include "cli/session.h"
#include "policy/load.h"

static bool definitions(struct session *session, struct error *error) {
    const char *subject = session->arguments->operands.items[0];
    bool of_lua = text_equal(subject, "lua");
    if (!of_lua && !text_equal(subject, "policy"))
        return error_set(error, ERROR_INPUT, "definitions takes lua or policy, not \"%s\"", subject);
    const struct value *written =
        policy_call_library(session->pool, of_lua ? "editor.luacats" : "editor.json_schema", "write",
                            value_new_null(session->pool), error);
    if (!written)
        return false;
    if (of_lua)
        fprintf(session->printer->out, "%s\n", value_text_or(written, ""));
    else
        session_print_json(session, written);
    return true;
}

const struct command command_definitions = {
    .name = "definitions",
    .operands = "lua|policy",
    .fewest_operands = 1,
    .most_operands = 1,
    .summary = "Print what an editor needs to complete and check rules or policies",
    .description = "lua gives LuaCATS definitions for rules and specs, and policy a JSON Schema.",
    .examples = "ebbtide definitions lua > ebbtide.d.lua\n"
                "ebbtide definitions policy > policy.schema.json",
    .run = definitions,
};
