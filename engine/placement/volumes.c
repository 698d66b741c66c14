/* Where a pod's claims let it run. */
#include "base/text.h"
#include "base/units.h"
#include "cluster/selector.h"
#include "placement/model.h"

#include <string.h>

static const char claim_kind[] = "v1/PersistentVolumeClaim", volume_kind[] = "v1/PersistentVolume",
                  class_kind[] = "storage.k8s.io/v1/StorageClass";

static const struct {
    const char *key, *successor;
} zone_labels[] = {
    {"topology.kubernetes.io/zone", NULL},
    {"topology.kubernetes.io/region", NULL},
    {"failure-domain.beta.kubernetes.io/zone", "topology.kubernetes.io/zone"},
    {"failure-domain.beta.kubernetes.io/region", "topology.kubernetes.io/region"},
};

static const struct value *annotation(const struct value *object, const char *key) {
    return VALUE_PATH(object, "metadata", "annotations", key);
}

static const struct value *class_of(struct placement *model, const struct value *claim, bool is_template) {
    const char *name = VALUE_TEXT(claim, "spec", "storageClassName");
    if (name || !is_template)
        return snapshot_get(model->cluster->snapshot, class_kind, NULL, name);
    const struct value_list *classes = cluster_list(model->cluster, class_kind, NULL);
    for (size_t i = 0; i < classes->count; i++)
        if (value_is_text(annotation(classes->items[i], "storageclass.kubernetes.io/is-default-class"),
                          "true"))
            return classes->items[i];
    return NULL;
}

struct claim volumes_claim(struct placement *model, const struct pod *pod, const struct value *volume) {
    const struct snapshot *snapshot = model->cluster->snapshot;
    const struct value *template = VALUE_PATH(volume, "ephemeral", "volumeClaimTemplate");
    struct claim claim = {.name = VALUE_TEXT(volume, "persistentVolumeClaim", "claimName")};
    if (template)
        claim.name = model_text(model, "%s-%s", pod->name, value_get_text(volume, "name"));
    if (!claim.name)
        return claim;
    claim.object = snapshot_get(snapshot, claim_kind, pod->namespace->name, claim.name);
    /* A replacement gets a new claim. */
    if (template && (pod->node || !claim.object))
        claim.object = template;
    claim.volume = snapshot_get(snapshot, volume_kind, NULL, VALUE_TEXT(claim.object, "spec", "volumeName"));
    claim.class = claim.volume ? NULL : class_of(model, claim.object, claim.object == template);
    return claim;
}

static void set_unknown(struct placement *model, struct candidate *candidate, const struct claim *claim,
                        const char *what) {
    if (!candidate->unknown && !candidate->lenient)
        candidate->unknown =
            model_text(model, "nothing is known of %s, which its claim %s needs", what, claim->name);
}

/* What makes a claim unusable on every node, or NULL. A kind that was not read makes it unknown. */
static const char *flaw_of(struct placement *model, struct candidate *candidate, const struct claim *claim) {
    const struct snapshot *snapshot = model->cluster->snapshot;
    const char *phase = VALUE_TEXT(claim->object, "status", "phase");
    bool named = *value_text_or(VALUE_PATH(claim->object, "spec", "volumeName"), "");
    if (!claim->object && snapshot_has(snapshot, claim_kind))
        return "cannot find the persistentvolumeclaim";
    if (VALUE_PATH(claim->object, "metadata", "deletionTimestamp") || text_equal(phase, "Lost"))
        return "cannot use the lost or deleted persistentvolumeclaim";
    if (!claim->object)
        set_unknown(model, candidate, claim, "PersistentVolumeClaims");
    else if (named ? !snapshot_has(snapshot, volume_kind) : text_equal(phase, "Bound"))
        set_unknown(model, candidate, claim, "the PersistentVolume");
    else if (named && !claim->volume)
        return "cannot find the volume of the claim";
    else if (named)
        return annotation(claim->object, "pv.kubernetes.io/bind-completed") || !snapshot->live
                   ? NULL
                   : "has to wait for the unbound immediate claim";
    else if (!snapshot_has(snapshot, class_kind))
        set_unknown(model, candidate, claim, "StorageClasses");
    else if (!value_is_text(value_get(claim->class, "volumeBindingMode"), "WaitForFirstConsumer"))
        return "has to wait for the unbound immediate claim";
    return NULL;
}

static bool uses(const struct pod *pod, const struct claim *claim) {
    VALUE_EACH (volume, value_get(pod->spec, "volumes"))
        if (text_equal(VALUE_TEXT(volume, "persistentVolumeClaim", "claimName"), claim->name))
            return true;
    return false;
}

static void add_exclusive_users(struct candidate *candidate, const struct claim *claim) {
    const struct pod_list *neighbours = &candidate->pod->namespace->pods;
    for (size_t i = 0; i < neighbours->count; i++)
        if (uses(neighbours->items[i], claim))
            LIST_PUSH(&candidate->exclusive_users, neighbours->items[i]);
    candidate->exclusive_claim = claim->name;
}

/* The controller that attaches volumes goes by the volume's modes, and not by the claim's. */
static bool attaches_to_one_node(struct placement *model, const struct claim *claim) {
    static const char *const unattached[] = {"nfs", "cephfs", "glusterfs", "azureFile", "hostPath"};
    const struct value *spec = value_get(claim->volume, "spec"), *modes = value_get(spec, "accessModes");
    modes = modes ? modes : VALUE_PATH(claim->object, "spec", "accessModes");
    if (!value_contains_text(modes, "ReadWriteOnce") || value_contains_text(modes, "ReadWriteMany") ||
        value_contains_text(modes, "ReadOnlyMany"))
        return false;
    for (size_t i = 0; i < COUNT_OF(unattached); i++)
        if (value_get(spec, unattached[i]))
            return false;
    const struct value *driver = snapshot_get(model->cluster->snapshot, "storage.k8s.io/v1/CSIDriver", NULL,
                                              VALUE_TEXT(spec, "csi", "driver"));
    const struct value *required = VALUE_PATH(driver, "spec", "attachRequired");
    return !required || value_is_true(required);
}

static void add_holders(struct candidate *candidate, const struct claim *claim) {
    const struct pod *pod = candidate->pod;
    for (size_t i = 0; i < pod->node->pods.count; i++) {
        const struct pod *other = pod->node->pods.items[i];
        if (other != pod && other->namespace == pod->namespace && !other->terminating && uses(other, claim))
            LIST_PUSH(&candidate->holders, (struct holder){other, claim->name});
    }
}

const char *candidate_held_claim(const struct placement *model, const struct candidate *candidate,
                                 const struct node *node) {
    for (size_t i = 0; i < candidate->holders.count && node != candidate->pod->node; i++) {
        struct placement_spot spot = placement_spot(model, candidate->holders.items[i].pod);
        if (spot.node == candidate->pod->node || spot.ghost == candidate->pod->node)
            return candidate->holders.items[i].claim;
    }
    return NULL;
}

static int64_t bytes_wanted(const struct claim *claim) {
    return quantity_of(VALUE_PATH(claim->object, "spec", "resources", "requests", "storage")).units;
}

/* The scheduler serves the smallest claim first. */
static void add_claim(struct candidate *candidate, struct claim claim) {
    LIST_PUSH(&candidate->claims, claim);
    struct claim *place = &candidate->claims.items[candidate->claims.count - 1];
    for (; place > candidate->claims.items && bytes_wanted(place - 1) > bytes_wanted(&claim); place--)
        *place = place[-1];
    *place = claim;
}

void volumes_prepare(struct placement *model, struct candidate *candidate) {
    VALUE_EACH (volume, value_get(candidate->pod->spec, "volumes")) {
        struct claim claim = volumes_claim(model, candidate->pod, volume);
        if (!claim.name)
            continue;
        bool is_template = !VALUE_PATH(claim.object, "metadata", "name") && value_get(volume, "ephemeral");
        /* A new claim whose class binds at once gets its volume wherever the provisioner likes. */
        if (is_template && claim.class &&
            !value_is_text(value_get(claim.class, "volumeBindingMode"), "WaitForFirstConsumer")) {
            set_unknown(model, candidate, &claim, "the new volume");
            continue;
        }
        const char *flaw = flaw_of(model, candidate, &claim);
        if (flaw && !candidate->lenient)
            candidate->everywhere =
                (struct placement_refusal){"VolumeBinding", flaw, claim.name, .lasting = true};
        if (claim.volume)
            claim.description =
                model_text(model, "%s (claim %s)", VALUE_TEXT(claim.volume, "metadata", "name"), claim.name);
        if (!flaw && (claim.volume || (claim.class && !candidate->unknown && !candidate->lenient)))
            add_claim(candidate, claim);
        if (value_contains_text(VALUE_PATH(claim.object, "spec", "accessModes"), "ReadWriteOncePod"))
            add_exclusive_users(candidate, &claim);
        if (candidate->pod->node && attaches_to_one_node(model, &claim))
            add_holders(candidate, &claim);
    }
}

/* Values are joined with "__". */
static bool lists(const char *values, const char *wanted) {
    for (const char *at = values; wanted && at; at = strstr(at, "__") ? strstr(at, "__") + 2 : NULL)
        if (text_starts_with(at, wanted) &&
            (!at[strlen(wanted)] || text_starts_with(at + strlen(wanted), "__")))
            return true;
    return false;
}

static bool is_in_zone(const struct value *volume, const struct node *node) {
    bool labelled = false, inside = true;
    for (size_t i = 0; i < COUNT_OF(zone_labels); i++) {
        const char *wanted = VALUE_TEXT(volume, "metadata", "labels", zone_labels[i].key);
        const char *own = value_text(value_get(node->labels, zone_labels[i].key));
        labelled = labelled || own;
        own = own ? own : value_text(value_get(node->labels, zone_labels[i].successor));
        inside = inside && (!wanted || lists(wanted, own));
    }
    return inside || !labelled;
}

static bool reaches(const struct value *volume, const struct node *node) {
    return nodes_match_any_term(VALUE_PATH(volume, "spec", "nodeAffinity", "required"), node);
}

static int64_t bytes_offered(const struct value *volume) {
    return quantity_of(VALUE_PATH(volume, "spec", "capacity", "storage")).units;
}

/* What even a volume that is reserved for the claim must meet. */
static bool could_hold(const struct value *volume, const struct claim *claim) {
    const struct value *spec = value_get(volume, "spec"), *wanted = value_get(claim->object, "spec");
    return text_equal(VALUE_TEXT(spec, "storageClassName"), VALUE_TEXT(claim->class, "metadata", "name")) &&
           text_equal(value_text_or(value_get(spec, "volumeMode"), "Filesystem"),
                      value_text_or(value_get(wanted, "volumeMode"), "Filesystem")) &&
           text_equal(value_get_text(spec, "volumeAttributesClassName"),
                      value_get_text(wanted, "volumeAttributesClassName")) &&
           !VALUE_PATH(volume, "metadata", "deletionTimestamp") &&
           bytes_offered(volume) >= bytes_wanted(claim);
}

static bool is_reserved_for(const struct value *volume, const struct claim *claim) {
    const struct value *holder = VALUE_PATH(volume, "spec", "claimRef");
    const struct value *metadata = value_get(claim->object, "metadata");
    const char *uid = value_get_text(holder, "uid");
    return holder && text_equal(VALUE_TEXT(holder, "name"), VALUE_TEXT(metadata, "name")) &&
           text_equal(VALUE_TEXT(holder, "namespace"), VALUE_TEXT(metadata, "namespace")) &&
           (!*uid || text_equal(uid, VALUE_TEXT(metadata, "uid")));
}

static bool is_free_for(const struct value *volume, const struct claim *claim) {
    const struct value *selector = VALUE_PATH(claim->object, "spec", "selector");
    VALUE_EACH (mode, VALUE_PATH(claim->object, "spec", "accessModes"))
        if (!value_contains_text(VALUE_PATH(volume, "spec", "accessModes"), value_text(mode)))
            return false;
    return !VALUE_PATH(volume, "spec", "claimRef") &&
           value_is_text(VALUE_PATH(volume, "status", "phase"), "Available") &&
           (!selector || selector_matches(selector, VALUE_PATH(volume, "metadata", "labels")));
}

/* The volume that is reserved for the claim, or if none is, the smallest free one. It joins `taken`. */
static bool take_volume(struct placement *model, const struct claim *claim, const struct node *node,
                        struct map *taken) {
    const struct value_list *volumes = cluster_list(model->cluster, volume_kind, NULL);
    const struct value *smallest = NULL;
    for (size_t i = 0; i < volumes->count; i++) {
        const struct value *volume = volumes->items[i];
        if (!could_hold(volume, claim) || map_get_address(taken, volume))
            continue;
        if (is_reserved_for(volume, claim))
            return reaches(volume, node);
        if (is_free_for(volume, claim) && reaches(volume, node) &&
            (!smallest || bytes_offered(volume) < bytes_offered(smallest)))
            smallest = volume;
    }
    if (smallest)
        *map_place_address(taken, smallest) = (void *)smallest;
    return smallest != NULL;
}

static bool is_in_topology(const struct value *topology, const struct node *node) {
    VALUE_EACH (wanted, value_get(topology, "matchLabelExpressions"))
        if (!value_contains_text(value_get(wanted, "values"),
                                 value_text(value_get(node->labels, VALUE_TEXT(wanted, "key")))))
            return false;
    return true;
}

static bool has_capacity(struct placement *model, const struct claim *claim, const struct node *node) {
    const struct value *driver = snapshot_get(model->cluster->snapshot, "storage.k8s.io/v1/CSIDriver", NULL,
                                              VALUE_TEXT(claim->class, "provisioner"));
    if (!value_is_true(VALUE_PATH(driver, "spec", "storageCapacity")))
        return true;
    const struct value_list *offers =
        cluster_list(model->cluster, "storage.k8s.io/v1/CSIStorageCapacity", NULL);
    for (size_t i = 0; i < offers->count; i++) {
        const struct value *offer = offers->items[i], *largest = value_get(offer, "maximumVolumeSize");
        if (text_equal(VALUE_TEXT(offer, "storageClassName"), VALUE_TEXT(claim->class, "metadata", "name")) &&
            quantity_of(largest ? largest : value_get(offer, "capacity")).units >= bytes_wanted(claim) &&
            selector_matches(value_get(offer, "nodeTopology"), node->labels))
            return true;
    }
    return false;
}

static bool can_provision(struct placement *model, const struct claim *claim, const struct node *node) {
    const struct value *topologies = value_get(claim->class, "allowedTopologies");
    bool allowed = value_count(topologies) == 0;
    VALUE_EACH (topology, topologies)
        allowed = allowed || is_in_topology(topology, node);
    return allowed &&
           !value_is_text(value_get(claim->class, "provisioner"), "kubernetes.io/no-provisioner") &&
           has_capacity(model, claim, node);
}

static bool can_bind(struct placement *model, const struct claim *claim, const struct node *node,
                     struct map *taken) {
    const char *selected = value_text(annotation(claim->object, "volume.kubernetes.io/selected-node"));
    if (selected)
        return text_equal(selected, node->name) && can_provision(model, claim, node);
    return take_volume(model, claim, node, taken) || can_provision(model, claim, node);
}

static struct placement_refusal filter_claim(struct placement *model, const struct claim *claim,
                                             const struct node *node, struct map *taken) {
    if (!claim->volume && !can_bind(model, claim, node, taken))
        return (struct placement_refusal){"VolumeBinding", "has no volume to bind for the claim", claim->name,
                                          .lasting = true};
    if (claim->volume && !reaches(claim->volume, node))
        return (struct placement_refusal){"VolumeBinding", "doesn't match the node affinity of the volume",
                                          claim->description, .lasting = true};
    if (claim->volume && !is_in_zone(claim->volume, node))
        return (struct placement_refusal){"VolumeZone", "is outside the zone of the volume",
                                          claim->description, .lasting = true};
    return (struct placement_refusal){0};
}

struct placement_refusal volumes_filter(struct placement *model, const struct candidate *candidate,
                                        const struct node *node) {
    struct placement_refusal refusal = candidate->everywhere;
    struct map taken = {0};
    for (size_t i = 0; i < candidate->claims.count && !refusal.plugin; i++)
        refusal = filter_claim(model, &candidate->claims.items[i], node, &taken);
    map_clear(&taken, NULL);
    for (size_t i = 0; i < candidate->exclusive_users.count && !refusal.plugin; i++) {
        struct placement_spot spot = placement_spot(model, candidate->exclusive_users.items[i]);
        if (spot.node || spot.ghost)
            refusal =
                (struct placement_refusal){"VolumeRestrictions", "cannot share the ReadWriteOncePod claim",
                                           .subject = candidate->exclusive_claim};
    }
    return refusal;
}
