/* Bounds what one pod may cost the model. The API server takes thousands of terms, and each is held against
 * every pod or node, so one tenant could otherwise use up the time and memory of everyone's plan. */
#include "placement/model.h"

enum {
    MOST_TERMS = 100,
    MOST_VALUES = 5000,
    MOST_HOST_PORTS = 1000,
};

/* Stops once `left` is spent. */
static void spend_on(const struct value *value, long *left) {
    *left -= (long)value_count(value);
    for (size_t i = 0; *left >= 0 && i < value_count(value); i++)
        spend_on(value_at(value, i), left);
}

const char *intricacy_of_spec(const struct value *spec) {
    static const char *const fields[] = {"affinity", "nodeSelector", "tolerations",
                                         "topologySpreadConstraints"};
    const struct value *affinity = value_get(spec, "affinity");
    size_t terms = value_count(value_get(spec, "topologySpreadConstraints"));
    VALUE_EACH (list, value_get(affinity, "podAffinity"))
        terms += value_count(list);
    VALUE_EACH (list, value_get(affinity, "podAntiAffinity"))
        terms += value_count(list);
    if (terms > MOST_TERMS)
        return "100 terms of pod affinity and topology spread";
    long left = MOST_VALUES;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        spend_on(value_get(spec, fields[i]), &left);
    return left < 0 ? "5,000 values in its rules of placement" : NULL;
}

struct placement_refusal intricacy_refusal(const struct candidate *candidate, const struct value *spec) {
    const char *limit = intricacy_of_spec(candidate->pod->spec);
    limit = limit ? limit : intricacy_of_spec(spec);
    if (!limit && candidate->footprint->ports.count > MOST_HOST_PORTS)
        limit = "1,000 host ports";
    if (!limit)
        return (struct placement_refusal){0};
    return (struct placement_refusal){"Limits", "is not tried for a pod with over", limit, .lasting = true};
}
