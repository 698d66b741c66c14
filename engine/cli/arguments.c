#include "cli/arguments.h"

#include "base/text.h"

#include <string.h>

const char *arguments_truth(const char *text) {
    static const char *const spellings[][2] = {
        {"1", "0"}, {"t", "f"}, {"T", "F"}, {"True", "False"}, {"TRUE", "FALSE"}};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (text_equal(text, spellings[i][0]) || text_equal(text, spellings[i][1]))
            return text_equal(text, spellings[i][0]) ? "true" : "false";
    return text;
}

void arguments_clear(struct arguments *arguments) {
    free(arguments->operands.items);
    for (size_t i = 0; i < arguments->notices.count; i++)
        free(arguments->notices.items[i]);
    free(arguments->notices.items);
    for (size_t id = 0; id < FLAG_COUNT; id++)
        free(arguments->values[id].items);
    *arguments = (struct arguments){0};
}

const char *arguments_text(const struct arguments *arguments, enum flag_id id) {
    return arguments->values[id].count > 0 ? arguments->values[id].items[0]
                                           : flag_default(&flags[id], arguments->command);
}

bool arguments_have(const struct arguments *arguments, enum flag_id id) {
    return arguments->values[id].count > 0 &&
           (flags[id].argument || text_equal(arguments_text(arguments, id), "true"));
}

bool arguments_check_name(const struct arguments *arguments, enum flag_id id, bool dotted,
                          struct error *error) {
    const char *name = arguments_text(arguments, id), *letters = ".-abcdefghijklmnopqrstuvwxyz0123456789";
    size_t length = name ? strspn(name, letters + !dotted) : 0;
    if (!name || (length > 0 && length <= (dotted ? 253 : 63) && !name[length] && !strchr(".-", name[0]) &&
                  !strchr(".-", name[length - 1])))
        return true;
    return error_set(error, ERROR_INPUT, "--%s takes %s name, such as ebbtide, not \"%s\"", flags[id].name,
                     dotted ? "an object's" : "a namespace's", name);
}
