#include "report/report.h"

size_t report_count(const struct value_list *rows, const char *key, const char *text) {
    size_t count = 0;
    for (size_t i = 0; i < rows->count; i++)
        count += value_is_text(value_get(rows->items[i], key), text);
    return count;
}

bool report_check(const struct plan *plan, struct error *error) {
    if (plan->errors.count == 0)
        return true;
    const struct value *first = plan->errors.items[0];
    error_set(error, ERROR_FAILED, "the rule %s failed: %s", value_get_text(first, "rule"),
              value_get_text(first, "message"));
    if (plan->errors.count > 1)
        error_prefix(error, "%zu errors; first, ", plan->errors.count);
    return false;
}

const char *report_fate(const struct fate *fate) {
    if (fate->cordoned || fate->uncordoned)
        return fate->cordoned ? "cordoned" : "uncordoned";
    if (fate->evicted)
        return "evicted";
    if (fate->observed)
        return "observed";
    return fate->by ? "held" : "unproposed";
}
