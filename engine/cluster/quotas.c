#include "cluster/quotas.h"

#include "base/text.h"
#include "base/units.h"

#include <math.h>
#include <string.h>

static bool crosses_namespaces(const struct value *terms) {
    VALUE_EACH (item, terms) {
        const struct value *weighted = value_get(item, "podAffinityTerm"), *term = weighted ? weighted : item;
        if (value_get(term, "namespaceSelector") || value_count(value_get(term, "namespaces")) > 0)
            return true;
    }
    return false;
}

static bool has_foreign_affinity(const struct pod *pod) {
    static const char *const sides[] = {"podAffinity", "podAntiAffinity"};
    for (size_t i = 0; i < COUNT_OF(sides); i++) {
        const struct value *side = VALUE_PATH(pod->spec, "affinity", sides[i]);
        if (crosses_namespaces(value_get(side, "requiredDuringSchedulingIgnoredDuringExecution")) ||
            crosses_namespaces(value_get(side, "preferredDuringSchedulingIgnoredDuringExecution")))
            return true;
    }
    return false;
}

static bool is_in_scope(const struct pod *pod, const char *scope, const struct value *expression) {
    if (text_equal(scope, "Terminating") || text_equal(scope, "NotTerminating"))
        return (value_get(pod->spec, "activeDeadlineSeconds") != NULL) == text_equal(scope, "Terminating");
    if (text_equal(scope, "BestEffort") || text_equal(scope, "NotBestEffort"))
        return text_equal(pod_quality_of_service(pod), "BestEffort") == text_equal(scope, "BestEffort");
    if (!text_equal(scope, "PriorityClass"))
        return text_equal(scope, "CrossNamespacePodAffinity") && has_foreign_affinity(pod);
    const char *class = value_get_text(pod->spec, "priorityClassName");
    const char *test = value_text_or(value_get(expression, "operator"), "Exists");
    if (text_equal(test, "In") || text_equal(test, "NotIn"))
        return value_contains_text(value_get(expression, "values"), class) == text_equal(test, "In");
    return (*class != '\0') == text_equal(test, "Exists");
}

static bool covers(const struct value *quota, const struct pod *pod) {
    VALUE_EACH (scope, VALUE_PATH(quota, "spec", "scopes"))
        if (!is_in_scope(pod, value_text(scope), NULL))
            return false;
    VALUE_EACH (expression, VALUE_PATH(quota, "spec", "scopeSelector", "matchExpressions"))
        if (!is_in_scope(pod, VALUE_TEXT(expression, "scopeName"), expression))
            return false;
    return true;
}

/* Amounts are in thousandths, so that their sums are exact. */
static double amount_of(const struct value *quantity) {
    return (double)quantity_of(quantity).millis;
}

static double stated(const struct value *holder, const char *side, const char *resource) {
    const struct value *given = VALUE_PATH(holder, "resources", side, resource);
    return amount_of(given ? given : VALUE_PATH(holder, "resources", "limits", resource));
}

/* Init containers run one by one, each beside the sidecars before it. */
static double peak_of(const struct value *spec, const char *side, const char *resource) {
    double running = 0, peak = 0, whole = stated(spec, side, resource);
    VALUE_EACH (container, value_get(spec, "initContainers")) {
        double with_sidecars = running + stated(container, side, resource);
        peak = fmax(peak, with_sidecars);
        running = value_is_text(value_get(container, "restartPolicy"), "Always") ? with_sidecars : running;
    }
    VALUE_EACH (container, value_get(spec, "containers"))
        running += stated(container, side, resource);
    double amount = whole > 0 ? whole : fmax(running, peak);
    bool has_overhead = amount > 0 || text_equal(side, "requests");
    return amount + (has_overhead ? amount_of(VALUE_PATH(spec, "overhead", resource)) : 0);
}

/* Each pod gets claims of its own for its ephemeral volumes. */
static double charge_for_claims(const struct value *spec, bool by_size) {
    double sum = 0;
    VALUE_EACH (volume, value_get(spec, "volumes")) {
        const struct value *claim = VALUE_PATH(volume, "ephemeral", "volumeClaimTemplate", "spec");
        if (claim)
            sum += by_size ? stated(claim, "requests", "storage") : 1000;
    }
    return sum;
}

static double charge(const char *key, const struct value *spec) {
    if (text_equal(key, "pods") || text_equal(key, "count/pods"))
        return 1000;
    if (text_equal(key, "persistentvolumeclaims") || text_equal(key, "count/persistentvolumeclaims"))
        return charge_for_claims(spec, false);
    if (text_equal(key, "requests.storage"))
        return charge_for_claims(spec, true);
    if (text_starts_with(key, "limits."))
        return strchr(key, '/') ? 0 : peak_of(spec, "limits", key + strlen("limits."));
    if (text_starts_with(key, "requests."))
        return peak_of(spec, "requests", key + strlen("requests."));
    return strchr(key, '/') ? 0 : peak_of(spec, "requests", key);
}

static void narrow(struct quota_room *room, const struct value *quota, const struct pod *pod) {
    const struct value *hard = VALUE_PATH(quota, "status", "hard");
    hard = hard ? hard : VALUE_PATH(quota, "spec", "hard");
    for (size_t i = 0; value_key_at(hard, i); i++) {
        const char *key = value_key_at(hard, i);
        double each = charge(key, pod->spec);
        double left = amount_of(value_at(hard, i)) - amount_of(VALUE_PATH(quota, "status", "used", key));
        int64_t pods = each > 0 ? (int64_t)fmin(fmax(left, 0) / each, INT32_MAX) : INT64_MAX;
        if (pods < room->pods)
            *room = (struct quota_room){pods, VALUE_TEXT(quota, "metadata", "name"), key};
    }
}

struct quota_room quotas_room_for(struct cluster *cluster, const struct pod *pod) {
    struct quota_room room = {.pods = INT64_MAX};
    LIST_EACH (quota, cluster_list(cluster, "v1/ResourceQuota", pod->namespace->name))
        if (covers(*quota, pod))
            narrow(&room, *quota, pod);
    return room;
}

const char *quotas_exceeded_by(const struct value *quota, const struct value *pod) {
    struct pod read = {.object = pod, .spec = value_get(pod, "spec")};
    struct quota_room room = {.pods = 1};
    if (covers(quota, &read))
        narrow(&room, quota, &read);
    return room.key;
}

const struct value *quotas_used_with(struct value_pool *pool, const struct value *quota,
                                     const struct value *pod, int sign) {
    struct pod read = {.object = pod, .spec = value_get(pod, "spec")};
    const struct value *before = VALUE_PATH(quota, "status", "used"), *used = value_retain(before);
    for (size_t i = 0; value_key_at(before, i) && covers(quota, &read); i++) {
        double each = charge(value_key_at(before, i), read.spec);
        if (each <= 0)
            continue;
        double millis = fmax(amount_of(value_at(before, i)) + sign * each, 0);
        char *text =
            fmod(millis, 1000) > 0 ? text_format("%.0fm", millis) : text_format("%.0f", millis / 1000);
        used = value_amend(pool, used, value_key_at(before, i), value_new_string(pool, text));
        free(text);
    }
    return used;
}
