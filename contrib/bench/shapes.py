"""Generated clusters of awkward shapes, as snapshot files."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from support import objects
from support.cluster import HOST, ZONE, Cluster, write_list
from support.production import Production

Objects = Iterator[dict[str, Any]]
Shape = Callable[[int], Objects]

PODS_ON_A_NODE = 30


def usual(pods: int) -> Objects:
    yield from Cluster(pods // PODS_ON_A_NODE, pods).objects()


def with_replica_sets(pods: int) -> Objects:
    """The scheduler then spreads each pod by default, and that score is relative to the feasible nodes."""
    owners: dict[str, dict[str, Any]] = {}
    for item in usual(pods):
        meta = item["metadata"]
        for owner in meta.get("ownerReferences", ()):
            if owner["kind"] != "ReplicaSet":
                continue
            name = {"name": owner["name"], "namespace": meta["namespace"], "uid": owner["uid"]}
            spec = {"replicas": 0, "selector": {"matchLabels": meta["labels"]}}
            made = {"apiVersion": "apps/v1", "kind": "ReplicaSet", "metadata": name, "spec": spec}
            owners.setdefault(owner["uid"], made)["spec"]["replicas"] += 1
        yield item
    yield from owners.values()


def half_empty(pods: int) -> Objects:
    """One ReplicaSet whose pods prefer to be apart, on half of the nodes."""
    names = [f"n{index}" for index in range(pods // 10)]
    term = {"labelSelector": {"matchLabels": {"app": "web"}}, "topologyKey": HOST}
    wishes = {"preferredDuringSchedulingIgnoredDuringExecution": [{"weight": 100, "podAffinityTerm": term}]}
    yield from map(objects.node, names)
    owner = objects.replica_set("web", replicas=pods, affinity={"podAntiAffinity": wishes})
    yield from objects.with_pods(owner, names[::2])


def one_namespace(pods: int) -> Objects:
    for item in usual(pods):
        if "namespace" in item["metadata"]:
            item["metadata"]["namespace"] = "team-0"
        yield item


def one_workload(pods: int) -> Objects:
    """One ReplicaSet that asks to be spread, on nodes that have nothing else."""
    cluster = Cluster(pods // PODS_ON_A_NODE, 0)
    yield from (item for item in cluster.objects() if item["kind"] != "Pod")
    selector = {"matchLabels": {"app": "web"}}
    for item in cluster.workload("team-0", "web", "ReplicaSet", pods):
        if item["kind"] == "Pod":
            item["metadata"]["annotations"] = {}
            item["spec"]["affinity"] = {}
            item["spec"]["volumes"] = [v for v in item["spec"]["volumes"] if "emptyDir" not in v]
            item["spec"]["topologySpreadConstraints"] = [
                {"maxSkew": skew, "topologyKey": key, "labelSelector": selector, "whenUnsatisfiable": when}
                for key, skew, when in ((ZONE, 5, "DoNotSchedule"), (HOST, 1, "ScheduleAnyway"))
            ]
            for container in item["spec"]["containers"]:
                container["resources"] = {"requests": {"cpu": "250m", "memory": "256Mi"}}
            item["status"]["conditions"] = [{"type": "Ready", "status": "True"}]
            yield item


def tiled(pods: int) -> Objects:
    """ByteDance's cluster side by side with itself at 70% of its load. DaemonSets make up the number."""
    cluster = Production(70, nodes=pods // PODS_ON_A_NODE)
    yield from cluster.objects()
    nodes = list(cluster.nodes)
    missing = pods - sum(len(service.homes) for service in cluster.services)
    for first in range(0, missing, len(nodes)):
        agent = objects.workload(
            "DaemonSet", f"agent-{first}", replicas=min(len(nodes), missing - first), cpu="10m", memory="16Mi"
        )
        yield from objects.with_pods(agent, nodes)


def yaml_lines(value: object, indent: str) -> Iterator[str]:
    members = (
        value.items() if isinstance(value, dict) else enumerate(value if isinstance(value, list) else ())
    )
    for key, member in members:
        lead = f"{indent}-" if isinstance(key, int) else f"{indent}{json.dumps(key)}:"
        nested = bool(member) and isinstance(member, dict | list)
        yield f"{lead}\n" if nested else f"{lead} {json.dumps(member)}\n"
        yield from yaml_lines(member, indent + "  ")


def write(path: Path, shape: Shape, pods: int) -> None:
    with path.open("w", encoding="utf-8") as out:
        if path.suffix == ".json":
            write_list(shape(pods), out)
            return
        out.write("apiVersion: v1\nkind: List\nitems:\n")
        for item in shape(pods):
            out.writelines(yaml_lines([item], ""))
