/* What pods hold on a node beside resources: host ports, inline disks and attached volumes. */
#include "base/text.h"
#include "placement/model.h"

#include <string.h>

/* An inline disk is shared with a namesake only if `shareable` and both are read-only. */
static const struct {
    const char *source, *name;
    bool shareable;
} disks[] = {{"awsElasticBlockStore", "volumeID", false},
             {"gcePersistentDisk", "pdName", true},
             {"iscsi", "iqn", true},
             {"rbd", "image", true}};

/* The in-tree plugins whose volumes the scheduler counts against a CSI driver's limit. */
static const struct {
    const char *source, *name, *provisioner, *driver;
} migrated[] = {
    {"awsElasticBlockStore", "volumeID", "kubernetes.io/aws-ebs", "ebs.csi.aws.com"},
    {"gcePersistentDisk", "pdName", "kubernetes.io/gce-pd", "pd.csi.storage.gke.io"},
    {"azureDisk", "diskURI", "kubernetes.io/azure-disk", "disk.csi.azure.com"},
    {"cinder", "volumeID", "kubernetes.io/cinder", "cinder.csi.openstack.org"},
    {"portworxVolume", "volumeID", "kubernetes.io/portworx-volume", "pxd.portworx.com"},
};

static const struct footprint nothing;

/* On the host's network the API server makes each port a host port, so only a hand-written pod lacks it. */
static int64_t host_port(const struct pod *pod, const struct value *port) {
    bool on_host = value_is_true(value_get(pod->spec, "hostNetwork"));
    return value_integer(value_get(port, "hostPort"),
                         on_host ? value_integer(value_get(port, "containerPort"), 0) : 0);
}

static void add_ports(struct footprint *footprint, const struct pod *pod, const struct value *container) {
    VALUE_EACH (port, value_get(container, "ports"))
        if (host_port(pod, port) > 0)
            LIST_PUSH(&footprint->ports, port);
}

static struct attachment attachment_of_volume(const struct value *volume) {
    return (struct attachment){VALUE_TEXT(volume, "spec", "csi", "driver"),
                               VALUE_TEXT(volume, "spec", "csi", "volumeHandle")};
}

/* Of a pod's volume or a PersistentVolume's spec. An EBS volume may be written aws://ZONE/ID. */
static struct attachment attachment_in_tree(const struct value *sources) {
    for (size_t i = 0; i < COUNT_OF(migrated); i++) {
        const char *handle = VALUE_TEXT(sources, migrated[i].source, migrated[i].name);
        if (handle)
            return (struct attachment){
                migrated[i].driver, text_starts_with(handle, "aws://") ? strrchr(handle, '/') + 1 : handle};
    }
    return (struct attachment){0};
}

static const char *driver_of(const char *provisioner) {
    for (size_t i = 0; i < COUNT_OF(migrated); i++)
        if (text_equal(provisioner, migrated[i].provisioner))
            return migrated[i].driver;
    return provisioner;
}

static void add_volume(struct placement *model, struct footprint *footprint, const struct pod *pod,
                       const struct value *volume) {
    for (size_t i = 0; i < COUNT_OF(disks); i++)
        if (value_get(volume, disks[i].source))
            LIST_PUSH(&footprint->disks, volume);
    struct claim claim = volumes_claim(model, pod, volume);
    struct attachment attachment = attachment_of_volume(claim.volume);
    if (!attachment.driver)
        attachment = attachment_in_tree(claim.volume ? value_get(claim.volume, "spec") : volume);
    if (!claim.volume && claim.class)
        attachment = (struct attachment){driver_of(VALUE_TEXT(claim.class, "provisioner")),
                                         model_text(model, "%s/%s", pod->namespace->name, claim.name)};
    if (attachment.driver && attachment.handle)
        LIST_PUSH(&footprint->attachments, attachment);
}

const struct footprint *footprint_of(struct placement *model, const struct pod *pod) {
    struct pod_state *state = &model->pods[pod->index];
    if (state->footprint)
        return state->footprint;
    struct footprint found = {0};
    VALUE_EACH (container, value_get(pod->spec, "initContainers"))
        if (value_is_text(value_get(container, "restartPolicy"), "Always"))
            add_ports(&found, pod, container);
    VALUE_EACH (container, value_get(pod->spec, "containers"))
        add_ports(&found, pod, container);
    VALUE_EACH (volume, value_get(pod->spec, "volumes"))
        add_volume(model, &found, pod, volume);
    if (found.ports.count + found.disks.count + found.attachments.count == 0)
        return state->footprint = (struct footprint *)&nothing;
    state->footprint = memory_zeroed(1, sizeof found);
    *state->footprint = found;
    return state->footprint;
}

static const char *text_or(const struct value *object, const char *key, const char *otherwise) {
    const char *text = value_get_text(object, key);
    return *text ? text : otherwise;
}

static bool ports_overlap(const struct value *ours, const struct value *theirs) {
    static const char everywhere[] = "0.0.0.0";
    const char *our_address = text_or(ours, "hostIP", everywhere),
               *their_address = text_or(theirs, "hostIP", everywhere);
    return text_equal(text_or(ours, "protocol", "TCP"), text_or(theirs, "protocol", "TCP")) &&
           (text_equal(our_address, their_address) || text_equal(our_address, everywhere) ||
            text_equal(their_address, everywhere));
}

static bool disks_clash(const struct value *our_volume, const struct value *their_volume) {
    for (size_t i = 0; i < COUNT_OF(disks); i++) {
        const struct value *ours = value_get(our_volume, disks[i].source);
        const struct value *theirs = value_get(their_volume, disks[i].source);
        if (ours && theirs &&
            text_equal(VALUE_TEXT(ours, disks[i].name), VALUE_TEXT(theirs, disks[i].name)) &&
            text_equal(text_or(ours, "pool", "rbd"), text_or(theirs, "pool", "rbd")))
            return !(disks[i].shareable && value_is_true(value_get(ours, "readOnly")) &&
                     value_is_true(value_get(theirs, "readOnly")));
    }
    return false;
}

static struct placement_refusal clash_with(struct placement *model, const struct candidate *candidate,
                                           const struct pod *other) {
    const struct footprint *ours = candidate->footprint, *theirs = footprint_of(model, other);
    for (size_t i = 0; theirs->ports.count > 0 && i < ours->ports.count; i++) {
        int64_t number = host_port(candidate->pod, ours->ports.items[i]);
        for (size_t at = 0; at < theirs->ports.count; at++)
            if (number == host_port(other, theirs->ports.items[at]) &&
                ports_overlap(ours->ports.items[i], theirs->ports.items[at]))
                return (struct placement_refusal){"NodePorts", "has no free host port",
                                                  .subject = model_text(model, "%lld", (long long)number)};
    }
    for (size_t i = 0; i < ours->disks.count; i++)
        for (size_t at = 0; at < theirs->disks.count; at++)
            if (disks_clash(ours->disks.items[i], theirs->disks.items[at]))
                return (struct placement_refusal){"VolumeRestrictions",
                                                  "has another pod on the disk of the volume",
                                                  .subject = VALUE_TEXT(ours->disks.items[i], "name")};
    return (struct placement_refusal){0};
}

struct placement_refusal footprint_filter_clashes(struct placement *model, const struct candidate *candidate,
                                                  const struct node *node) {
    const struct node_state *state = &model->nodes[node->index];
    struct placement_refusal refusal = {0};
    for (size_t i = 0; i < state->residents.count && !refusal.plugin; i++)
        refusal = clash_with(model, candidate, state->residents.items[i].pod);
    return refusal;
}

static void index_attachment(struct placement *model, const struct value *spec) {
    const char *node = VALUE_TEXT(spec, "nodeName");
    struct attachment attachment =
        attachment_of_volume(snapshot_get(model->cluster->snapshot, "v1/PersistentVolume", NULL,
                                          VALUE_TEXT(spec, "source", "persistentVolumeName")));
    if (!node || !attachment.driver || !attachment.handle)
        return;
    void **place = map_place(&model->attachments, node);
    struct footprint *attached = *place = *place ? *place : memory_zeroed(1, sizeof *attached);
    LIST_PUSH(&attached->attachments, attachment);
}

static const struct footprint *attached_to(struct placement *model, const struct node *node) {
    if (!model->attachments_indexed) {
        const struct value_list *all =
            cluster_list(model->cluster, "storage.k8s.io/v1/VolumeAttachment", NULL);
        for (size_t i = 0; i < all->count; i++)
            index_attachment(model, value_get(all->items[i], "spec"));
        model->attachments_indexed = true;
    }
    const struct footprint *attached = map_get(&model->attachments, node->name);
    return attached ? attached : &nothing;
}

static void add_handles(struct map *handles, const struct footprint *footprint, const char *driver) {
    for (size_t i = 0; i < footprint->attachments.count; i++)
        if (text_equal(footprint->attachments.items[i].driver, driver))
            map_place(handles, footprint->attachments.items[i].handle);
}

static bool exceeds(struct placement *model, const struct candidate *candidate, const struct node *node,
                    const char *driver, int64_t limit) {
    const struct node_state *state = &model->nodes[node->index];
    size_t at_most = candidate->footprint->attachments.count + attached_to(model, node)->attachments.count;
    for (size_t i = 0; i < state->residents.count; i++)
        at_most += footprint_of(model, state->residents.items[i].pod)->attachments.count;
    if ((int64_t)at_most <= limit)
        return false;
    struct map handles = {0};
    add_handles(&handles, attached_to(model, node), driver);
    for (size_t i = 0; i < state->residents.count; i++)
        add_handles(&handles, footprint_of(model, state->residents.items[i].pod), driver);
    size_t present = handles.count;
    add_handles(&handles, candidate->footprint, driver);
    bool over = handles.count > present && (int64_t)handles.count > limit;
    map_clear(&handles, NULL);
    return over;
}

struct placement_refusal footprint_filter_limits(struct placement *model, const struct candidate *candidate,
                                                 const struct node *node) {
    for (size_t i = 0; i < candidate->footprint->attachments.count; i++) {
        const char *driver = candidate->footprint->attachments.items[i].driver;
        const struct value *limits =
            snapshot_get(model->cluster->snapshot, "storage.k8s.io/v1/CSINode", NULL, node->name);
        const struct value *limit = VALUE_PATH(
            value_find(VALUE_PATH(limits, "spec", "drivers"), "name", driver), "allocatable", "count");
        if (limit && exceeds(model, candidate, node, driver, value_integer(limit, 0)))
            return (struct placement_refusal){"NodeVolumeLimits", "exceeds the max volume count of",
                                              .subject = driver};
    }
    return (struct placement_refusal){0};
}

static void free_footprint(void *data) {
    struct footprint *footprint = data;
    if (!footprint || footprint == &nothing)
        return;
    free(footprint->ports.items);
    free(footprint->disks.items);
    free(footprint->attachments.items);
    free(footprint);
}

void footprint_close(struct placement *model) {
    for (size_t i = 0; i < model->cluster->pods.count; i++)
        free_footprint(model->pods[i].footprint);
    map_clear(&model->attachments, free_footprint);
}
