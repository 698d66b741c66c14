"""Random policies of the shipped rules and profiles."""

import re

from . import objects
from .program import ROOT
from .random_cluster import Dice

# The one for KubeVirt proposes nothing without Prometheus.
# The audit cannot read profiles that lift guards, so those have specs of their own.
PROFILES = sorted(
    path.stem for path in ROOT.glob("config/*.yaml") if not re.search(r"(?m)^ *disable:", path.read_text())
)

# Each rule with the parameters to choose from.
RULES = {
    "pod-lifetime": [{"max_age": "1m"}, {"max_age": "1h"}, {"max_age": "24h"}],
    "failed-pods": [{}, {"min_age": "1m"}],
    "too-many-restarts": [{"threshold": 5}, {"threshold": 100}],
    "node-taints": [{}],
    "drain": [{}, {"finished": False}],
    "even-spread": [{}, {"topology_key": objects.ZONE}, {"apart": "shard"}],
    "unblock-pending": [{}, {"max_moves": 5}],
    "topology-spread": [{}, {"soft": True}],
    "duplicates": [{}, {"count_guarded": False}],
    "node-affinity": [{}, {"preferred": True}],
    "pod-anti-affinity": [{}],
    "pod-affinity": [{}],
    "low-node-utilization": [{"thresholds": {"cpu": 25}, "target_thresholds": {"cpu": 45}}],
    "high-node-utilization": [{"thresholds": {"cpu": 15}}, {"thresholds": {"cpu": 40}}],
}
ADDED_GUARDS = {
    "priority-threshold": [{"value": 10}, {"class_name": "high"}],
    "volume-claims": [{}],
    "resource-claims": [{}],
    "no-budget": [{}],
    "min-replicas": [{"replicas": 2}, {"replicas": 4}],
    "min-age": [{"age": "1h"}, {"age": "24h"}],
    "opt-in": [{"selector": "tier=front"}],
    "working-nodes": [{}, {"min_nodes": 4}, {"selector": "disk=ssd"}],
    "maintenance-window": [{"from": "09:00", "to": "12:00"}, {"from": "12:00", "to": "03:00"}],
    "rollout-in-progress": [{}],
}
SWITCHED = ["ownerless", "local-storage", "lone-replica", "unready", "daemon-sets", "opt-out", "terminating"]


def is_balancing(rule):
    return (ROOT / f"rules/balance/{rule}.lua").exists()


def random_limits(dice, scale):
    most = {"total": 10, "per_node": 3, "per_namespace": 6}
    return dice.maybe(0.2, **{scope: dice.randint(0, count * scale) for scope, count in most.items()})


def random_match(dice):
    return dice.maybe(
        0.06,
        namespaces=[dice.choice(["shop", "*s*"])],
        exclude_namespaces=["bank"],
        selector="tier=front",
        node_selector="disk=ssd",
    )


def random_pacing(dice):
    settings = dice.maybe(
        0.4,
        max_unavailable=dice.choice([1, 2, 3, "25%", "50%"]),
        group_by=dice.choice(["shard", "shard", "role"]),
        last="role=leader",
    )
    return not dice.chance(0.15) and settings


def random_entry(dice, rule):
    if is_balancing(rule):
        ways = [{}] * 5 + [{"predict": False}, {"predict": False, "fit": "none"}]
    else:
        ways = [{}] * 3 + [{"fit": "none"}, {"fit": "other"}]
    return {
        "name": f"my-{rule}",
        "use": rule,
        "with": dice.choice(RULES[rule]),
        "match": random_match(dice),
        **dice.choice(ways),
        "limits": random_limits(dice, 1),
        **dice.maybe(0.3, disable=dice.some(SWITCHED)),
        **dice.maybe(0.1, mode="observe"),
    }


def random_guard(dice, guard, entries):
    whose = dice.maybe(
        0.15, rules=[dice.choice(entries)["name"]], rule_kind=dice.choice(["evict", "balance"])
    )
    return {
        "name": f"my-{guard}",
        "use": guard,
        "with": dice.choice(ADDED_GUARDS[guard]),
        "match": {**random_match(dice), **whose},
        **dice.maybe(0.2, waivable=True),
    }


def random_rules(dice):
    """pod-lifetime tries every bound, but leaves little for other rules."""
    others = [rule for rule in RULES if rule != "pod-lifetime"]
    return [*dice.some(others, 0, 3), "pod-lifetime"] if dice.chance(0.5) else dice.some(others, 4, 9)


def random_policy(seed):
    dice = Dice(f"policy {seed}")
    entries = [random_entry(dice, rule) for rule in random_rules(dice)]
    guards = [
        random_guard(dice, guard, entries) for guard in dice.some(ADDED_GUARDS, 0, 2)[: dice.choice([1, 2])]
    ]
    profiles = sorted({dice.choice(PROFILES), *["affinity-and-taints"] * dice.chance(0.3)})
    strict = {dice.choice(["ownerless", "local-storage"]): {"waivable": False}}
    return objects.policy(
        *entries,
        *guards,
        limits=random_limits(dice, 3),
        pacing=random_pacing(dice),
        steer=dice.chance(0.8),
        **dice.maybe(0.25, profiles=profiles, disable=dice.some(SWITCHED)),
        **dice.maybe(0.15, override=strict, scheduler={"scoring": "MostAllocated"}),
    )
