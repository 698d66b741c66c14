/* The indexes over a snapshot: which pod stands on which node, and belongs to whom.
 *
 * A cluster borrows from its snapshot without writing to it, and must be freed before the snapshot
 * changes. Every list is sorted by namespace and name. */
#ifndef EBBTIDE_CLUSTER_CLUSTER_H
#define EBBTIDE_CLUSTER_CLUSTER_H

#include "base/map.h"
#include "cluster/amounts.h"
#include "cluster/budget_shelf.h"
#include "cluster/snapshot.h"

/* Of the taints that steer a replacement. A node's `object` and `taints` never show one. */
#define CLUSTER_STEERING_KEY "ebbtide/steering"

struct pod_list {
    LIST_OF(struct pod *);
};

struct node_list {
    LIST_OF(struct node *);
};

/* One that has pods. */
struct namespace {
    const char *name;
    const struct value *object, *labels; /* `object` is NULL if the snapshot lacks it */
    struct pod_list pods;
    struct budget_shelf *budgets; /* made on first use */
};

struct node {
    const char *name;
    const struct value *object, *labels; /* `object` is NULL if a pod names a node that the snapshot lacks */
    const struct value *taints;
    size_t index;            /* unique, and the position in `nodes` if it has an object */
    const char *cordoned_by; /* the entry, if the cordon is ours */
    const char *taken;       /* who is removing or servicing it, as a sentence; or NULL */
    bool ready, cordoned;
    bool closed; /* cordoned, once the plan's cordons and uncordons are done */
    bool alive;  /* Ready, or with no such condition. The scheduler ignores this, but pods start nowhere else.
                  */
    struct amounts allocatable, requested; /* `requested` leaves out finished pods */
    struct pod_list pods;
};

/* What controls pods, directly or through others. */
struct controller {
    const char *kind, *name, *namespace, *uid;
    const struct value *object; /* NULL if only a reference to it is known */
    size_t index;
    int64_t replicas; /* -1 if unknown */
    size_t available; /* of its pods */
    struct controller *top;
    struct controller *scaler; /* whose `replicas` counts the pods that it owns directly, or NULL */
    struct controller *parent;
    struct pod_list pods;
};

struct pod {
    const char *name, *uid;
    const struct value *object, *labels, *annotations, *spec;
    const struct value *owner; /* the reference to its controller */
    struct namespace *namespace;
    struct node *node;
    struct controller *controller;
    struct amounts requests;
    int64_t created_at; /* INT64_MAX if it does not say */
    uint32_t index;
    int32_t priority;
    bool ready, pending, finished, terminating;
    bool held;    /* the planner has marked it as terminating, but it runs until its replacement does */
    bool slimmed; /* see cluster/slim.h */
};

struct cluster {
    const struct snapshot *snapshot;
    int64_t now;
    struct pod_list pods;
    struct node_list nodes;
    /* `node_map` also has the nodes without an object. Each map owns what it leads to. */
    struct map node_map, namespace_map, controller_map, list_map;
    size_t closings;         /* how often a node's `closed` has changed */
    struct pod *pod_storage; /* of the first `stored_pods` */
    size_t stored_pods;
    struct value_pool *pool; /* for the nodes that had a steering taint, or NULL */
};

struct cluster *cluster_new(const struct snapshot *snapshot, int64_t now);
void cluster_free(struct cluster *cluster);
/* Adds a pod that the snapshot lacks, and borrows its object. It goes last in every list, so cluster_pod() is
 * of no use afterwards. NULL if it names a node that the cluster has not heard of. */
struct pod *cluster_add_pod(struct cluster *cluster, const struct value *object);

/* For a loop that hands the pods to rules, and is at this one. Most of a rule's time is spent waiting for
 * memory, so this has the processor fetch what rules read of the next few. */
void pod_list_prefetch(const struct pod_list *pods, size_t index);

struct pod *cluster_pod(const struct cluster *cluster, const char *namespace, const char *name);
/* The same by "NAMESPACE/POD", which may be NULL. */
struct pod *cluster_pod_at(const struct cluster *cluster, const char *path);

/* The objects of a kind, in one namespace or with NULL in all. The cluster keeps the list. */
const struct value_list *cluster_list(struct cluster *cluster, const char *kind, const char *namespace);

/* The disruption budgets that select a pod. */
struct budget_selection cluster_budgets(struct cluster *cluster, const struct pod *pod);

/* Only the plan and the scheduler's model see it. */
void cluster_close_node(struct cluster *cluster, struct node *node, bool closed);

/* "" if it has none. */
const char *object_namespace(const struct value *object);
/* Seconds since 1970, or 0 if it does not say. */
int64_t object_created_at(const struct value *object);
/* Of a pod's or a node's object: its Ready condition or NULL, and whether that is True. */
const struct value *object_ready_condition(const struct value *object);
bool object_is_ready(const struct value *object);
/* Ready, and not on its way out. */
bool pod_is_available(const struct pod *pod);
/* Of a pod's object: from when it counts as available, if it must have been Ready for so long. INFINITY
 * unless it is Ready and staying. */
double pod_available_at(const struct value *object, double min_ready);
/* The minReadySeconds of its controller. */
double pod_min_ready(const struct pod *pod);
/* Of a pod's object: whether it has Succeeded or Failed. */
bool pod_has_finished(const struct value *object);
/* Whether it must go for its node to be empty: it has not finished, and `nodes.is_tenant` in Lua says so. */
bool pod_is_tenant(const struct value *object);
const char *pod_phase(const struct pod *pod);
/* "" for a pod without a node. */
const char *pod_node_name(const struct pod *pod);
/* {cpu, memory, pods, cordoned}, by the requests of the pods that stay. */
const struct value *node_load(struct value_pool *pool, const struct node *node, bool cordoned);
/* What its owner says that its loss costs, against its siblings'. */
int32_t pod_deletion_cost(const struct pod *pod);
/* For how many seconds a pod that is not Ready has been so. */
int64_t pod_unready_for(const struct cluster *cluster, const struct pod *pod);
bool pod_is_crash_looping(const struct pod *pod);
const char *pod_quality_of_service(const struct pod *pod);
/* The controller at the top, such as the Deployment, or NULL. */
struct controller *pod_workload(const struct pod *pod);
/* For a pod that is known to be on its way out, whatever the snapshot says. */
void pod_mark_terminating(struct pod *pod);
/* For a pod without a node that is known to be on its way to this one. */
void pod_assume_node(struct pod *pod, struct node *node);

/* Seconds since an object was created; 0 if that is unknown or still to come. */
int64_t cluster_age(const struct cluster *cluster, const struct value *object);
int64_t pod_age(const struct cluster *cluster, const struct pod *pod);

#endif
