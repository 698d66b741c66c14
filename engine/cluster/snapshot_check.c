/* Checks objects that no API server has vouched for. */
#include "cluster/snapshot.h"

#include "base/text.h"
#include "base/units.h"
#include "cluster/samples.h"
#include "cluster/selector.h"

#include <math.h>
#include <string.h>

enum shape {
    SHAPE_TEXT,
    SHAPE_INTEGER,
    SHAPE_NUMBER,
    SHAPE_BOOLEAN,
    SHAPE_KIND,
    SHAPE_NAMESPACE,
    SHAPE_PHASE,
    SHAPE_TIME,
    SHAPE_QUANTITY,
    SHAPE_SELECTOR,
    SHAPE_MAPPING,
    SHAPE_LIST,
};

static const struct {
    enum value_type type;
    const char *name;
} shapes[] = {
    [SHAPE_TEXT] = {VALUE_STRING, "text"},
    [SHAPE_INTEGER] = {VALUE_NUMBER, "a whole number"},
    [SHAPE_NUMBER] = {VALUE_NUMBER, "a number"},
    [SHAPE_BOOLEAN] = {VALUE_BOOLEAN, "true or false"},
    [SHAPE_KIND] = {VALUE_STRING, "a kind such as Pod"},
    [SHAPE_NAMESPACE] = {VALUE_STRING, "a name of small letters, digits and -"},
    [SHAPE_PHASE] = {VALUE_STRING, "Pending, Running, Succeeded, Failed or Unknown"},
    [SHAPE_TIME] = {VALUE_STRING, "a time such as 2026-01-15T12:00:00Z"},
    [SHAPE_QUANTITY] = {VALUE_STRING, "a quantity such as 500m or 128Mi"},
    [SHAPE_SELECTOR] = {VALUE_OBJECT, "a mapping with matchLabels or matchExpressions"},
    [SHAPE_MAPPING] = {VALUE_OBJECT, "a mapping"},
    [SHAPE_LIST] = {VALUE_ARRAY, "a list"},
};

/* A table of fields ends with a NULL key. The key "*" stands for every member or item. */
struct field {
    const char *key;
    enum shape shape;
    const struct field *inside;
};

#define FIELDS(...) ((const struct field[]){__VA_ARGS__, {0}})
#define FIELD(key, shape)                                                                                    \
    { key, SHAPE_##shape, NULL }
#define MAPPING(key, ...)                                                                                    \
    { key, SHAPE_MAPPING, FIELDS(__VA_ARGS__) }
#define MAPPING_OF(key, shape) MAPPING(key, FIELD("*", shape))
#define MAPPINGS(key, ...)                                                                                   \
    { key, SHAPE_LIST, FIELDS(MAPPING("*", __VA_ARGS__)) }
#define RESOURCES MAPPING("resources", MAPPING_OF("requests", QUANTITY), MAPPING_OF("limits", QUANTITY))
#define CONDITIONS                                                                                           \
    MAPPINGS("conditions", FIELD("type", TEXT), FIELD("status", TEXT), FIELD("lastTransitionTime", TIME))
#define PORTS MAPPINGS("ports", FIELD("hostPort", INTEGER))
#define STATUSES(key) MAPPINGS(key, FIELD("restartCount", INTEGER))

static const struct field common_fields[] = {
    FIELD("apiVersion", TEXT),
    FIELD("kind", KIND),
    MAPPING("metadata", FIELD("name", TEXT), FIELD("namespace", NAMESPACE), FIELD("uid", TEXT),
            MAPPING_OF("labels", TEXT), MAPPING_OF("annotations", TEXT), FIELD("creationTimestamp", TIME),
            FIELD("deletionTimestamp", TIME),
            MAPPINGS("ownerReferences", FIELD("apiVersion", TEXT), FIELD("kind", TEXT), FIELD("name", TEXT),
                     FIELD("uid", TEXT), FIELD("controller", BOOLEAN))),
    {0},
};

static const struct field texts[] = {FIELD("*", TEXT), {0}};
static const struct field requirement_fields[] = {
    FIELD("key", TEXT), FIELD("operator", TEXT), {"values", SHAPE_LIST, texts}, {0}};
static const struct field requirements[] = {{"*", SHAPE_MAPPING, requirement_fields}, {0}};
static const struct field node_term_fields[] = {
    {"matchExpressions", SHAPE_LIST, requirements}, {"matchFields", SHAPE_LIST, requirements}, {0}};
static const struct field node_terms[] = {{"*", SHAPE_MAPPING, node_term_fields}, {0}};
static const struct field node_selector_fields[] = {{"nodeSelectorTerms", SHAPE_LIST, node_terms}, {0}};
static const struct field pod_term_fields[] = {FIELD("topologyKey", TEXT),
                                               FIELD("labelSelector", SELECTOR),
                                               FIELD("namespaceSelector", SELECTOR),
                                               {"namespaces", SHAPE_LIST, texts},
                                               {0}};
static const struct field pod_terms[] = {{"*", SHAPE_MAPPING, pod_term_fields}, {0}};

static const struct field node_affinity_fields[] = {
    {"requiredDuringSchedulingIgnoredDuringExecution", SHAPE_MAPPING, node_selector_fields},
    MAPPINGS("preferredDuringSchedulingIgnoredDuringExecution", FIELD("weight", INTEGER),
             {"preference", SHAPE_MAPPING, node_term_fields}),
    {0},
};

static const struct field pod_affinity_fields[] = {
    {"requiredDuringSchedulingIgnoredDuringExecution", SHAPE_LIST, pod_terms},
    MAPPINGS("preferredDuringSchedulingIgnoredDuringExecution", FIELD("weight", INTEGER),
             {"podAffinityTerm", SHAPE_MAPPING, pod_term_fields}),
    {0},
};

static const struct field pod_spec_fields[] = {
    FIELD("nodeName", TEXT),
    FIELD("priority", INTEGER),
    FIELD("priorityClassName", TEXT),
    MAPPING_OF("nodeSelector", TEXT),
    MAPPING_OF("overhead", QUANTITY),
    RESOURCES,
    MAPPINGS("containers", RESOURCES, PORTS),
    MAPPINGS("initContainers", RESOURCES, PORTS),
    MAPPING("affinity", {"nodeAffinity", SHAPE_MAPPING, node_affinity_fields},
            {"podAffinity", SHAPE_MAPPING, pod_affinity_fields},
            {"podAntiAffinity", SHAPE_MAPPING, pod_affinity_fields}),
    MAPPINGS("topologySpreadConstraints", FIELD("maxSkew", INTEGER), FIELD("minDomains", INTEGER),
             FIELD("topologyKey", TEXT), FIELD("whenUnsatisfiable", TEXT), FIELD("labelSelector", SELECTOR)),
    MAPPINGS("volumes", FIELD("name", TEXT)),
    MAPPINGS("tolerations", FIELD("key", TEXT), FIELD("value", TEXT)),
    {0},
};

static const struct field pod_fields[] = {
    {"spec", SHAPE_MAPPING, pod_spec_fields},
    MAPPING("status", FIELD("phase", PHASE), FIELD("startTime", TIME), CONDITIONS,
            STATUSES("containerStatuses"), STATUSES("initContainerStatuses")),
    {0},
};

static const struct field node_fields[] = {
    MAPPING("spec", FIELD("unschedulable", BOOLEAN),
            MAPPINGS("taints", FIELD("key", TEXT), FIELD("value", TEXT), FIELD("effect", TEXT))),
    MAPPING("status", MAPPING_OF("allocatable", QUANTITY), MAPPING_OF("capacity", QUANTITY), CONDITIONS),
    {0},
};

static const struct field budget_fields[] = {
    MAPPING("spec", FIELD("selector", SELECTOR), FIELD("unhealthyPodEvictionPolicy", TEXT)),
    MAPPING("status", FIELD("disruptionsAllowed", INTEGER), FIELD("currentHealthy", INTEGER),
            FIELD("desiredHealthy", INTEGER), FIELD("expectedPods", INTEGER)),
    {0},
};

static const struct field volume_fields[] = {
    MAPPING("spec", MAPPING("nodeAffinity", {"required", SHAPE_MAPPING, node_selector_fields})), {0}};
static const struct field csi_node_fields[] = {
    MAPPING("spec",
            MAPPINGS("drivers", FIELD("name", TEXT), MAPPING("allocatable", FIELD("count", INTEGER)))),
    {0}};
static const struct field service_fields[] = {MAPPING("spec", MAPPING_OF("selector", TEXT)), {0}};
static const struct field back_off_fields[] = {MAPPING("workload", FIELD("kind", TEXT), FIELD("name", TEXT)),
                                               FIELD("node", TEXT),
                                               FIELD("misses", INTEGER),
                                               FIELD("until", TIME),
                                               {0}};
static const struct field samples_fields[] = {
    MAPPINGS("samples", MAPPING_OF("labels", TEXT), FIELD("value", NUMBER)), FIELD("error", TEXT), {0}};
static const struct field node_metrics_fields[] = {MAPPING_OF("usage", QUANTITY), {0}};
static const struct field pod_metrics_fields[] = {MAPPINGS("containers", MAPPING_OF("usage", QUANTITY)), {0}};
static const struct field template_fields[] = {
    MAPPING("metadata", MAPPING_OF("labels", TEXT)), {"spec", SHAPE_MAPPING, pod_spec_fields}, {0}};
static const struct field workload_fields[] = {MAPPING("spec", FIELD("replicas", INTEGER),
                                                       FIELD("selector", SELECTOR),
                                                       {"template", SHAPE_MAPPING, template_fields}),
                                               {0}};
static const struct field replication_fields[] = {MAPPING("spec", FIELD("replicas", INTEGER),
                                                          MAPPING_OF("selector", TEXT),
                                                          {"template", SHAPE_MAPPING, template_fields}),
                                                  {0}};
static const struct field claim_fields[] = {MAPPING("spec", FIELD("selector", SELECTOR)), {0}};
static const struct field class_fields[] = {
    MAPPINGS("allowedTopologies", {"matchLabelExpressions", SHAPE_LIST, requirements}), {0}};
static const struct field capacity_fields[] = {FIELD("nodeTopology", SELECTOR), {0}};
static const struct field priority_fields[] = {FIELD("value", INTEGER), FIELD("globalDefault", BOOLEAN), {0}};

static const struct known_kind {
    const char *name;
    bool namespaced;
    const struct field *fields;
} known_kinds[] = {
    {"v1/Pod", true, pod_fields},
    {"v1/Node", false, node_fields},
    {"v1/Namespace", false, NULL},
    {"v1/PersistentVolume", false, volume_fields},
    {"v1/PersistentVolumeClaim", true, claim_fields},
    {"v1/ReplicationController", true, replication_fields},
    {"v1/Service", true, service_fields},
    {"apps/v1/DaemonSet", true, workload_fields},
    {"apps/v1/Deployment", true, workload_fields},
    {"apps/v1/ReplicaSet", true, workload_fields},
    {"apps/v1/StatefulSet", true, workload_fields},
    {"batch/v1/CronJob", true, NULL},
    {"batch/v1/Job", true, workload_fields},
    {SNAPSHOT_BACK_OFF_KIND, true, back_off_fields},
    {SAMPLES_KIND, false, samples_fields},
    {"metrics.k8s.io/v1beta1/NodeMetrics", false, node_metrics_fields},
    {"metrics.k8s.io/v1beta1/PodMetrics", true, pod_metrics_fields},
    {"policy/v1/PodDisruptionBudget", true, budget_fields},
    {"resource.k8s.io/v1/ResourceClaim", true, NULL},
    {"scheduling.k8s.io/v1/PriorityClass", false, priority_fields},
    {"storage.k8s.io/v1/CSINode", false, csi_node_fields},
    {"storage.k8s.io/v1/CSIStorageCapacity", true, capacity_fields},
    {"storage.k8s.io/v1/StorageClass", false, class_fields},
};

/* The messages below start where the field's path ends, and each caller puts its own step in front. */
static bool refuse_type(enum shape shape, const struct value *value, struct error *error) {
    static const char *const found[] = {"empty", "true or false", "a number", "text", "a list", "a mapping"};
    enum value_type type = value_type(value);
    bool is_text = shape == SHAPE_TEXT || shape == SHAPE_NAMESPACE;
    if (is_text && type == VALUE_NUMBER)
        return error_set(
            error, ERROR_INPUT,
            " must be text, but is the number %.15g; quote it, since YAML reads 1.10 as 1.1 and 010 as 8",
            value_number(value, 0));
    if (is_text && type == VALUE_BOOLEAN)
        return error_set(error, ERROR_INPUT,
                         " must be text, but is the boolean %s; quote it, since YAML reads yes, no, on, off, "
                         "y, n, True and False as booleans",
                         value_is_true(value) ? "true" : "false");
    bool quoted =
        type == VALUE_STRING && (shape == SHAPE_INTEGER || shape == SHAPE_NUMBER || shape == SHAPE_BOOLEAN);
    const char *mend = quoted                                      ? "; write it without quotes"
                       : shape == SHAPE_TEXT && type == VALUE_NULL ? "; write \"\" for no text"
                                                                   : "";
    return error_set(error, ERROR_INPUT, " must be %s, but is %s%s", shapes[shape].name, found[type], mend);
}

static bool is_phase(const char *text) {
    static const char *const phases[] = {"Running", "Pending", "Succeeded", "Failed", "Unknown", ""};
    for (size_t i = 0; i < COUNT_OF(phases); i++)
        if (text_equal(text, phases[i]))
            return true;
    return false;
}

static bool check_word(enum shape shape, const char *text, struct error *error) {
    bool fine = shape == SHAPE_PHASE
                    ? is_phase(text)
                    : !text_glob(shape == SHAPE_KIND ? "*[!A-Za-z0-9-]*" : "*[!a-z0-9-]*", text);
    return fine || error_set(error, ERROR_INPUT, "\"%.60s\" is not %s", text, shapes[shape].name);
}

static bool check_spelling(enum shape shape, const struct value *value, struct error *error) {
    struct quantity quantity;
    int64_t seconds = 0;
    double number = value_number(value, 0);
    switch (shape) {
    case SHAPE_INTEGER:
        return (number == floor(number) && number >= INT32_MIN && number <= INT32_MAX) ||
               error_set(error, ERROR_INPUT, "%.15g is not a whole number of 32 bits", number);
    case SHAPE_KIND:
    case SHAPE_NAMESPACE:
    case SHAPE_PHASE:
        return check_word(shape, value_text(value), error);
    case SHAPE_TIME:
        return timestamp_parse(value_text(value), &seconds, error);
    case SHAPE_QUANTITY:
        return (!value_text(value) || quantity_parse(value_text(value), &quantity, error)) &&
               ((number >= 0 && !text_starts_with(value_text(value), "-")) ||
                error_set(error, ERROR_INPUT, "an amount cannot be negative"));
    case SHAPE_SELECTOR:
        return selector_check(value, error);
    default:
        return true;
    }
}

static bool check_fields(const struct field *fields, const struct value *container, struct error *error);

static bool check_field(const struct field *field, const struct value *value, struct error *error) {
    bool bare_amount = field->shape == SHAPE_QUANTITY && value_type(value) == VALUE_NUMBER;
    if (value_type(value) != shapes[field->shape].type && !bare_amount)
        return refuse_type(field->shape, value, error);
    if (!check_spelling(field->shape, value, error))
        return error_prefix(error, ": ");
    return check_fields(field->inside, value, error);
}

static bool check_each(const struct field *field, const struct value *container, struct error *error) {
    for (size_t i = 0; i < value_count(container); i++) {
        if (check_field(field, value_at(container, i), error))
            continue;
        const char *key = value_key_at(container, i);
        return key ? error_prefix(error, ".%.100s", key) : error_prefix(error, "[%zu]", i);
    }
    return true;
}

static bool check_fields(const struct field *fields, const struct value *container, struct error *error) {
    for (const struct field *field = fields; field && field->key; field++) {
        if (*field->key == '*')
            return check_each(field, container, error);
        const struct value *member = value_get(container, field->key);
        if (member && !check_field(field, member, error))
            return error_prefix(error, ".%s", field->key);
    }
    return true;
}

static bool check_object(const struct field *fields, const struct value *object, struct error *error) {
    if (check_fields(fields, object, error))
        return true;
    const char *namespace = value_text_or(VALUE_PATH(object, "metadata", "namespace"), "");
    return error_set(error, ERROR_INPUT, "%.63s %.63s%s%.253s: %s",
                     value_text_or(value_get(object, "kind"), "object"), namespace, *namespace ? "/" : "",
                     value_text_or(VALUE_PATH(object, "metadata", "name"), "without a name"),
                     error->message + strlen("."));
}

/* As `kubectl apply` would store it. */
static const struct value *with_scope(struct value_pool *pool, const struct known_kind *known,
                                      const struct value *object) {
    const struct value *metadata = value_get(object, "metadata");
    bool has_namespace = *value_get_text(metadata, "namespace");
    if (!known || known->namespaced == has_namespace)
        return value_retain(object);
    const struct value *namespace = known->namespaced ? value_new_string(pool, "default") : NULL;
    return value_with(pool, object, "metadata", value_with(pool, metadata, "namespace", namespace));
}

/* The API server leaves some fields unchecked, and one tenant's pod must not shut a whole cluster's file. */
static bool excuse(const struct value *object, struct log *log, const struct error *error) {
    if (!log || !*value_text_or(VALUE_PATH(object, "metadata", "resourceVersion"), ""))
        return false;
    log_warning(log, "%s; it is from a cluster, so it is read as it would be there", error->message);
    return true;
}

static bool add_as(struct snapshot *snapshot, const char *kind, const struct value *object, struct log *log,
                   struct error *error) {
    const struct known_kind *known = NULL;
    for (size_t i = 0; !known && i < COUNT_OF(known_kinds); i++)
        if (snapshot_same_kind(kind, known_kinds[i].name))
            known = &known_kinds[i];
    struct error flaw;
    if (known && !check_object(known->fields, object, &flaw) && !excuse(object, log, &flaw))
        return error_set(error, flaw.kind, "%s", flaw.message);
    const struct value *scoped = with_scope(snapshot->pool, known, object);
    bool added = snapshot_put(snapshot, snapshot_declare(snapshot, kind), scoped, error);
    value_release(snapshot->pool, scoped);
    return added;
}

/* A budget under "v1", or a "pod", would otherwise be filed where nothing looks. */
static bool check_type(const char *version, const char *bare, const char *kind, struct error *error) {
    for (size_t i = 0; !strchr(version, '.') && i < COUNT_OF(known_kinds); i++) {
        const char *name = known_kinds[i].name, *slash = strrchr(name, '/');
        if (strcasecmp(bare, slash + 1) == 0 && !snapshot_same_kind(kind, name))
            return error_set(error, ERROR_INPUT,
                             "Kubernetes has no %.200s; write apiVersion: %.*s and kind: %s", kind,
                             (int)(slash - name), name, slash + 1);
    }
    return true;
}

bool snapshot_add_checked(struct snapshot *snapshot, const struct value *object, struct log *log,
                          struct error *error) {
    const char *version = VALUE_TEXT(object, "apiVersion"), *bare = VALUE_TEXT(object, "kind");
    if (!check_object(common_fields, object, error))
        return false;
    if (!version || !*version || !bare || !*bare)
        return error_set(error, ERROR_INPUT,
                         "this is not a Kubernetes object, since it has no %s; give what `kubectl get -o "
                         "json` or `-o yaml` prints",
                         bare && *bare ? "apiVersion" : "kind");
    char *kind = text_format("%s/%s", version, bare);
    bool added = check_type(version, bare, kind, error) && add_as(snapshot, kind, object, log, error);
    free(kind);
    return added;
}
