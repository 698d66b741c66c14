"""What each built-in guard keeps, after docs/built-in-rules.md."""

from .audit import has_labels, is_among, is_ready
from .random_cluster import ALPHA, PRIORITIES
from .random_policy import is_balancing

WAIVABLE = ("ownerless", "local-storage", "run-once")
ASKS_TO_STAY_UNLESS = {
    f"{ALPHA}prefer-no-eviction": None,
    "karpenter.sh/do-not-disrupt": "false",
    "karpenter.sh/do-not-evict": "false",
    "cluster-autoscaler.kubernetes.io/safe-to-evict": "true",
}


def opts_out(pod, _):
    return pod.annotations.get(f"{ALPHA}evict") == "false" or any(
        pod.annotations.get(key, value) != value for key, value in ASKS_TO_STAY_UNLESS.items()
    )


def has_local_data(pod, _):
    is_safe = pod.annotations.get("cluster-autoscaler.kubernetes.io/safe-to-evict") == "true"
    return pod.mounts("emptyDir", "hostPath") and not pod.finished and not is_safe


def is_running_job(pod, _):
    has_started = pod.item["status"]["phase"] == "Running"
    return has_started and pod.owner and pod.owner[0] == "Job"


def is_control_plane(pod, _):
    name = "hypershift-control-plane"
    is_high = pod.namespace.startswith("clusters-") and pod.priority >= PRIORITIES[name]
    return is_high or pod.spec.get("priorityClassName") == name


def is_in_unhealthy_cluster(pod, _):
    nodes = pod.cluster.of_kind["Node"]
    return not pod.finished and sum(not is_ready(node) for node in nodes) > len(nodes) / 2


def is_lone_replica(pod, _):
    mates = [other for other in pod.cluster.pods if other.workload == pod.workload and other.available]
    return pod.workload and mates == [pod]


def reaches_priority(pod, params):
    return pod.priority >= params.get("value", PRIORITIES.get(params.get("class_name")))


def is_off_working_nodes(pod, params):
    nodes = pod.cluster.of_kind["Node"]
    working = [each for each in nodes if is_ready(each) and has_labels(each, params.get("selector"))]
    return (
        len(working) < params.get("min_nodes", 2)
        or pod.cluster.objects["Node", None, pod.node] not in working
    )


def is_outside_window(_, params):
    opens, closes = params["from"], params["to"]
    return not opens <= "12:00" < closes if opens < closes else closes <= "12:00" < opens


def is_rolling_out(pod, _):
    owner = pod.cluster.objects.get(pod.workload)
    return (
        owner
        and owner["kind"] in ("Deployment", "StatefulSet")
        and owner["metadata"]["generation"] > owner.get("status", {}).get("observedGeneration", 0)
    )


def has_few_replicas(pod, params, earlier):
    mates = [other for other in pod.cluster.pods if other.owner == pod.owner]
    left = mates if pod.finished else [other for other in mates if other.live and other not in earlier]
    return pod.owner and len(left) < params["replicas"]


KEEPS = {
    "system-namespaces": lambda pod, _: is_among(pod.namespace, ["kube-system", "openshift-*"]),
    "hypershift-namespaces": lambda pod, _: pod.namespace in ("hypershift", "guest"),
    "cluster-priority": is_control_plane,
    "system-critical": lambda pod, _: pod.priority >= 2 * 10**9,
    "static-pods": lambda pod, _: "kubernetes.io/config.mirror" in pod.annotations,
    "terminating": lambda pod, _: pod.terminating,
    "daemon-sets": lambda pod, _: pod.owner and pod.owner[0] == "DaemonSet",
    "ownerless": lambda pod, _: not pod.owner,
    "local-storage": has_local_data,
    "run-once": is_running_job,
    "opt-out": opts_out,
    "unhealthy-cluster": is_in_unhealthy_cluster,
    "lone-replica": is_lone_replica,
    "unready": lambda pod, _: not pod.ready and not pod.finished,
    "priority-threshold": reaches_priority,
    "volume-claims": lambda pod, _: pod.mounts("persistentVolumeClaim"),
    "resource-claims": lambda pod, _: "resourceClaims" in pod.spec,
    "no-budget": lambda pod, _: not pod.budgets(),
    "min-age": lambda pod, params: pod.running_for() < 3600 * int(params["age"].removesuffix("h")),
    "opt-in": lambda pod, params: not has_labels(pod.item, params["selector"]),
    "working-nodes": is_off_working_nodes,
    "maintenance-window": is_outside_window,
    "rollout-in-progress": is_rolling_out,
    "min-replicas": lambda pod, params: has_few_replicas(pod, params, []),
}


def judges(guard, eviction):
    pod, entry, match = eviction.pod, eviction.entry, guard["match"]
    kind = "balance" if is_balancing(entry["use"]) else "evict"
    asks_to_go = pod.annotations.get(f"{ALPHA}evict", "false") != "false"
    return (
        guard["name"] not in entry.get("disable", [])
        and entry["name"] in match.get("rules", [entry["name"]])
        and match.get("rule_kind", kind) == kind
        and pod.matches(match)
        and not (asks_to_go and guard.get("waivable", guard["use"] in WAIVABLE))
    )


def drained_owners(guard, evictions):
    """The last pod that min-replicas let go of an owner found all the others that it let go gone."""
    judged = [each.pod for each in evictions if each.pod.live and judges(guard, each)]
    return {
        pod.owner
        for pod in judged
        if has_few_replicas(pod, guard["with"], [other for other in judged if other is not pod])
    }


def objections(policy, evictions):
    """A sentence for each eviction that should not have been planned."""
    pods = [each.pod for each in evictions]
    for each in evictions:
        if each.pod.leaving or pods.count(each.pod) > 1:
            yield f"{each}: it goes already"
        if each.entry.get("mode") == "observe" or not each.pod.matches(each.entry["match"]):
            yield f"{each}: the entry only observes, or does not match it"
    for name, guard in policy.entries.items():
        keeps = KEEPS.get(guard["use"])
        for each in evictions if keeps else []:
            if judges(guard, each) and keeps(each.pod, guard.get("with")):
                yield f"{each}: {name} keeps it"
        if guard["use"] == "min-replicas":
            yield from (f"{name} keeps more of {owner}" for owner in drained_owners(guard, evictions))
