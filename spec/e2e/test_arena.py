"""Lopsided clusters that `ebbtide run` must put right with the fewest evictions, on the real scheduler."""

import unittest
from collections import Counter

from support import objects
from support.kubelet import is_ready, selects
from support.lab import Lab
from support.objects import HOST, PREFERRED, REQUIRED, ZONE, node_term
from support.program import ProgramTest
from support.twin import Twin

JUDGED = {"set": "judged"}


def node(name, memory="32Gi", **labels):
    return objects.node(name, labels, memory=memory)


def nodes(count, **more):
    return [node(f"n{i}", **more) for i in range(count)]


def zoned_nodes():
    return [node(f"n{i}", **{ZONE: f"z{i}"}) for i in range(3)]


def workload(build, name, places, labels=None, cpu="500m", memory="1Gi", **spec):
    """The owner and a pod on each numbered node. The controller makes those that come after a None."""
    labels = {**JUDGED, **(labels or {})}
    owner = build(name, replicas=len(places), labels=labels, cpu=cpu, memory=memory, **spec)
    made = objects.with_pods(owner, [f"n{i}" for i in places])
    return made[: 1 + sum(place is not None for place in places)]


def ballast(node, cpu, memory):
    """A pod without an owner, which nothing may evict."""
    return objects.pod(f"ballast-{node}", node=node, cpu=cpu, memory=memory)


def spread(*keys):
    rule = {"maxSkew": 1, "whenUnsatisfiable": "DoNotSchedule", "labelSelector": {"matchLabels": JUDGED}}
    return [{**rule, "topologyKey": key} for key in keys]


def even(**params):
    return {"use": "even-spread", "match": {"selector": "set=judged"}, "with": params}


def databases():
    made = zoned_nodes()
    for name in ("orders", "users"):
        made += workload(objects.stateful_set, name, [0, 1], cpu="3", memory="6Gi")
    return made


def shards(*places, **spec):
    made = nodes(6)
    for i, numbers in enumerate(places):
        shard = {"shard": str(i)}
        apart = {
            "podAntiAffinity": {REQUIRED: [{"labelSelector": {"matchLabels": shard}, "topologyKey": HOST}]}
        }
        made += workload(objects.stateful_set, f"shard{i}", numbers, shard, affinity=apart, **spec)
    return made


def is_settled(pod):
    stuck = any(c.get("reason") == "Unschedulable" for c in pod["status"].get("conditions", []))
    return "deletionTimestamp" not in pod["metadata"] and (stuck or is_ready(pod))


class ArenaTest(ProgramTest):
    @classmethod
    def setUpClass(cls):
        cls.lab = Lab(controllers=True).__enter__()
        cls.addClassCleanup(cls.lab.__exit__)

    def settled_pods(self):
        def settled():
            owners = self.lab.items("/apis/apps/v1/replicasets") + self.lab.items(
                "/apis/apps/v1/statefulsets"
            )
            pods = [pod for pod in self.lab.pods() if selects(pod, JUDGED)]
            counted = sum(owner["status"]["replicas"] for owner in owners)
            wanted = sum(owner["spec"]["replicas"] for owner in owners)
            return len(pods) == counted == wanted and all(map(is_settled, pods)) and pods

        return self.lab.wait_for("settled cluster", settled)

    def node_states(self, steer):
        """What a run must leave as it found it. Without leave to steer, it may not write at all."""
        fixed = ("labels", "annotations") if steer else ("resourceVersion",)
        return [(n["spec"], *map(n["metadata"].get, fixed)) for n in self.lab.items("/api/v1/nodes")]

    def play(self, cluster, rule, layout, evictions, steer=False):
        """One run must reach the layout, and a second evict nothing. Returns the second's report."""
        lab = self.lab
        lab.replace(cluster)
        self.settled_pods()
        lab.kubelet.mark()
        before, granted = self.node_states(steer), lab.evictions()
        policy = self.write("policy.json", objects.policy(rule, steer=steer))
        twin = Twin(self, lab, policy, runs=2)
        for expected in (evictions, 0):
            report = self.report("run", "--policy", policy, "--kubeconfig", lab.kubeconfig)
            self.assertEqual(self.node_states(steer), before)
            self.assertEqual([e["outcome"] for e in report["evictions"]], ["evicted"] * expected, report)
            places = Counter(pod["spec"].get("nodeName") for pod in self.settled_pods())
            self.assertNotIn(None, places, report)
            self.assertEqual(sorted(places.values(), reverse=True), layout, report)
        self.assertEqual(lab.evictions() - granted, evictions)
        self.assertEqual(len(lab.kubelet.removed()), evictions)
        twin.assert_same_end()
        return report

    def test_two_databases_on_two_of_three_nodes_take_the_third(self):
        self.play(databases(), even(), [2, 1, 1], 1)

    def test_a_pod_that_would_come_back_is_steered(self):
        self.play([*databases(), ballast("n2", "8", "16Gi")], even(), [2, 1, 1], 1, steer=True)

    def test_a_pod_that_would_come_back_stays_without_leave_to_steer(self):
        report = self.play([*databases(), ballast("n2", "8", "16Gi")], even(), [2, 2], 0)
        self.assertEqual({hold["by"] for hold in report["held"]}, {"landing"})
        self.assertIn("steer: true", report["held"][0]["reason"])

    def test_pods_stay_in_the_zones_of_their_volumes(self):
        owner, *pods = workload(objects.stateful_set, "db", [0, 1, 0, 1])
        owner["spec"]["volumeClaimTemplates"] = [
            {"metadata": {"name": "data"}, "spec": objects.claim("data")["spec"]}
        ]
        cluster = [*zoned_nodes(), owner, *pods]
        for i, pod in enumerate(pods):
            pod["spec"]["volumes"] = [objects.mount(f"data-db-{i}", "data")]
            cluster += objects.bound_claim(f"data-db-{i}", term=node_term(ZONE, "In", f"z{i % 2}"))
        self.play(cluster, even(), [2, 2], 0, steer=True)

    def test_shards_on_half_of_the_nodes_end_three_to_a_node(self):
        self.play(shards(*[[0, 1, 2]] * 6), even(apart="shard"), [3] * 6, 9, steer=True)

    def test_shards_that_are_off_by_one_move_to_the_nodes_that_the_scheduler_shuns(self):
        cluster = shards([0, 1, 2], [0, 1, 3], [0, 2, 4], [0, 3, 5], [1, 2, 5], [1, 3, 4])
        cluster += [ballast(name, "6", "12Gi") for name in ("n4", "n5")]
        self.play(cluster, even(apart="shard"), [3] * 6, 2, steer=True)

    def test_one_move_frees_the_shard_pod_whose_only_node_holds_its_mate(self):
        places = [0, 1, 2], [0, 1, 3], [0, 2, 3], [1, 2, 4], [3, 4, 5], [4, 5, None]
        cluster = shards(*places, topologySpreadConstraints=spread(HOST))
        self.play(cluster, {"use": "unblock-pending"}, [3] * 6, 1, steer=True)

    def test_a_pod_that_would_overload_any_node_stays(self):
        limits = {"thresholds": {"memory": 25}, "target_thresholds": {"memory": 70}}
        cluster = nodes(3, memory="10Gi") + workload(objects.replica_set, "big", [0, 1], memory="8Gi")
        self.play(cluster, {"use": "low-node-utilization", "with": limits}, [1, 1], 0)

    def test_pods_stay_while_the_node_that_they_prefer_is_full(self):
        wish = {"nodeAffinity": {PREFERRED: [{"weight": 100, "preference": node_term("pool", "In", "spot")}]}}
        cluster = [*nodes(2), node("spot", pool="spot"), ballast("spot", "15900m", "1Gi")]
        cluster += workload(objects.replica_set, "web", [0, 1], affinity=wish)
        self.play(cluster, {"use": "node-affinity", "with": {"preferred": True}}, [1, 1], 0)

    def test_a_rack_that_returns_gets_its_share_by_rack_and_by_host(self):
        counts = [6, 6, 5, 4, 6, 5, 5, 5, 0, 0, 0, 0, 6, 6, 5, 5]
        places = [i for i, count in enumerate(counts) for _ in range(count)]
        cluster = [node(f"n{i}", rack=f"r{i // 4}") for i in range(16)]
        cluster += workload(
            objects.replica_set, "web", places, topologySpreadConstraints=spread("rack", HOST)
        )
        self.play(cluster, {"use": "topology-spread"}, [4] * 16, 16)


if __name__ == "__main__":
    unittest.main()
