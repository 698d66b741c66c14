"""How `ebbtide run` follows each pod to its replacement, and backs off a workload that came back."""

import json
import time
import unittest
from datetime import datetime
from itertools import pairwise

from support import objects
from support.daemon import Daemon
from support.moving import EVICT, JUDGED, READ, STATE, MovingTest, crowded, fates, shunned

LIFETIME = {"use": "pod-lifetime", "with": {"max_age": "1h"}}
ENTRY = "state.json"
HELPED, MISSED = ("evicted", "n1", True), ("evicted", "n0", False)


def record(name, misses=1, ended=-600):
    kept = {"namespace": "default", "kind": "StatefulSet", "name": name, "node": "n0"}
    return {**kept, "misses": misses, "until": objects.ago(ended)}


def config_map(data):
    return objects.resource("v1", "ConfigMap", "ebbtide-state", "default", data=data)


def state(*records, **more):
    document = {"version": 2, "breaker": {}, "moves": [], "back_offs": records}
    return config_map({ENTRY: json.dumps(document), **more})


def first_release_state(*records, **more):
    return config_map({"back-off.json": json.dumps({"version": 1, "workloads": records}), **more})


def holders(report):
    return {row["by"] for row in report["held"]}


class LandingTest(MovingTest):
    def test_every_move_is_followed_to_its_node_the_last_one_too(self):
        for make in (objects.stateful_set, objects.replica_set):
            with self.subTest(make.__name__):
                self.populate(crowded(make))
                self.kubelet.termination_delay = 2
                self.assertEqual(fates(self.command()), [HELPED, HELPED])
                self.assertEqual(self.layout(), {"n0": 2, "n1": 2})
                self.assertEqual(self.log.count("landed on n1, where it helps"), 2)
                self.assertEqual(self.writes("/nodes"), [])
                self.assertEqual(json.loads(self.state()[ENTRY])["back_offs"], [])

    def test_one_move_follows_another_within_three_seconds(self):
        """A busy machine slows some moves, and a needless wait would slow all."""
        self.populate(crowded(objects.replica_set, 16))
        self.assertEqual(fates(self.command(kubeconfig=self.lab.kubeconfig)), [HELPED] * 8)
        times = [event.time for event in self.kubelet.events if event.type == "DELETED"]
        self.assertLess(min(later - earlier for earlier, later in pairwise(times)), 3)

    def test_a_move_that_waits_for_a_ready_replacement_is_not_dropped(self):
        self.populate(crowded())
        self.kubelet.ready_delay = 4
        self.assertEqual(fates(self.command()), [HELPED, HELPED])
        self.assertEqual(self.kubelet.most_down(JUDGED), 1)

    def test_a_restart_is_reported_if_it_lands_meanwhile_and_is_never_awaited(self):
        self.populate(crowded(replicas=2))
        report = self.command(rule=LIFETIME)
        placed = {pod["metadata"]["name"]: pod["spec"].get("nodeName") for pod in self.lab.pods()}
        self.assertEqual(fates(report), [("evicted", placed["db-0"], None), ("evicted", None, None)])

    def test_the_moves_of_one_wave_each_get_a_replacement_of_their_own(self):
        items = crowded(objects.replica_set) + [objects.node("n2")]
        items[0]["spec"]["unschedulable"] = True
        self.populate(items)
        report = self.command(rule={**LIFETIME, "fit": "other"}, pacing=False)
        self.assertEqual({row["wave"] for row in report["evictions"]}, {1})
        self.assertEqual({row["helped"] for row in report["evictions"]}, {True})
        self.assertEqual(
            sorted(row["landed"] for row in report["evictions"]), sorted(self.layout().elements())
        )

    def test_a_pod_that_must_leave_a_pool_is_steered_out_of_it(self):
        items = shunned()
        for node in items[:2]:
            node["metadata"]["labels"]["pool"] = "old"
        self.populate(items)
        rule = {**LIFETIME, "fit": "unmatched", "match": {"node_selector": "pool=old"}}
        self.assertEqual(
            fates(self.command(rule=rule, limits={"total": 1}, steer=True)), [("evicted", "n2", True)]
        )

    def test_without_steering_it_misses_on_another_node_of_that_pool(self):
        items = crowded(replicas=2) + [
            objects.node("n2"),
            objects.pod("ballast", node="n2", cpu="8", memory="32Gi"),
        ]
        for node in items[:2]:
            node["metadata"]["labels"]["pool"] = "old"
        self.populate(items)
        report = self.command(rule={**LIFETIME, "fit": "unmatched", "match": {"node_selector": "pool=old"}})
        self.assertEqual((fates(report), holders(report)), ([("evicted", "n1", False)], {"back-off"}))

    def test_no_replacement_is_awaited_once_the_workload_has_shrunk(self):
        self.populate(crowded(replicas=2))
        self.kubelet.termination_delay = 600
        process = self.start()
        (pod,) = self.lab.wait_for("an eviction", self.kubelet.removed)
        self.kubelet.termination_delay = 0
        self.lab.kubectl("scale", "statefulset/db", "--replicas=0")
        self.lab.kubectl("wait", "statefulset/db", "--for=jsonpath={.status.observedGeneration}=2")
        self.lab.api("DELETE", f"/api/v1/namespaces/{pod.replace('/', '/pods/')}", {"gracePeriodSeconds": 0})
        (row,) = self.finish(process)["evictions"]
        self.assertEqual((row.get("landed"), row["detail"]), (None, "its workload wants no replacement"))


class BackOffTest(MovingTest):
    def populate(self, *more):
        """The first pod that is evicted comes back, since n1 is cordoned just while it is placed."""
        super().populate([*crowded(), *more])

        def send_back(request):
            if not request.evicts or len(self.writes("/eviction")) > 1:
                return None
            old = {pod["metadata"]["uid"] for pod in self.lab.pods()}
            self.patch_node("n1", unschedulable=True)
            time.sleep(0.3)
            answer = self.gateway.ask(request)
            self.lab.wait_for(
                "a replacement",
                lambda: [
                    p
                    for p in self.lab.pods()
                    if p["metadata"]["uid"] not in old and p["status"].get("startTime")
                ],
            )
            self.patch_node("n1", unschedulable=None)
            return answer

        self.gateway.meddle = send_back

    def records(self, namespace="default"):
        """By workload: its misses, and the minutes that are left."""
        return {
            row["name"]: (
                row["misses"],
                round((datetime.fromisoformat(row["until"]).timestamp() - time.time()) / 60),
            )
            for row in json.loads(self.state(namespace)[ENTRY])["back_offs"]
        }

    def test_a_daemon_counts_the_miss_and_leaves_the_workload_alone_in_later_cycles(self):
        self.populate()
        daemon = Daemon(self, *self.arguments("run", "--interval=1s"))
        daemon.await_line("where it does not help")
        daemon.await_cycles(3)
        moves = [daemon.metric("ebbtide_moves_total", result=result) for result in ("missed", "helped")]
        self.assertEqual((moves, len(self.writes("/eviction"))), ([1, 0], 1))
        self.assertGreater(daemon.metric("ebbtide_held_pods", guard="back-off"), 0)

    def test_a_pod_that_comes_back_stops_its_workload_for_this_run_and_every_command_after(self):
        self.populate()
        report = self.command()
        self.assertEqual((fates(report), holders(report)), ([MISSED], {"back-off", "run"}))
        self.assertIn("landed on n0, where it does not help; StatefulSet db is not moved for 10m", self.log)
        self.assertEqual(self.records(), {"db": (1, 10)})
        self.assertNotIn("private", report["held"][0])

        for command in (
            ["run"],
            ["plan"],
            ["explain", report["held"][0]["namespace"] + "/" + report["held"][0]["name"]],
        ):
            later = self.command(*command)
            self.assertEqual((fates(later), holders(later), self.log), ([], {"back-off"}, ""), command)
        saved = self.write("saved.json", self.ebbtide(*self.arguments("snapshot")).stdout)
        self.assertEqual(
            holders(self.report("plan", "--policy", "policy.json", "--snapshot", saved)), {"back-off"}
        )
        restarts = self.write("restarts.json", objects.policy(LIFETIME))
        changes = self.report("diff", restarts, "policy.json", "--kubeconfig", self.lab.kubeconfig)["changes"]
        self.assertIn("back-off", {change["new"]["by"] for change in changes})

    def test_another_miss_doubles_the_first_releases_time_and_prunes_what_is_old(self):
        others = [record("recent", ended=3600), record("old", ended=2 * objects.DAY)]
        self.populate(first_release_state(record("db", misses=2, ended=60), *others, note="kept"))
        self.assertEqual(fates(self.command()), [MISSED])
        self.assertEqual(self.records(), {"db": (3, 40), "recent": (1, -60)})
        self.assertEqual(self.state()["note"], "kept")
        self.assertNotIn("back-off.json", self.state())

    def test_a_helpful_landing_clears_the_record(self):
        self.populate(state(record("db", misses=5, ended=60), record("other")))
        self.gateway.meddle = lambda _request: None
        self.assertEqual(fates(self.command()), [HELPED, HELPED])
        self.assertEqual(self.records(), {"other": (1, 10)})

    def test_a_writer_that_comes_between_keeps_its_record(self):
        self.populate()
        send_back = self.gateway.meddle

        def write_first(request):
            if request.method == "POST" and "state.json" in request.body.get("data", {}):
                self.lab.create(state(record("first")))
            elif request.method == "PUT" and "second" not in self.records():
                both = state(record("first"), record("second"))
                self.lab.api("PATCH", STATE.format("default"), {"data": both["data"]})
            return send_back(request)

        self.gateway.meddle = write_first
        self.assertEqual(fates(self.command()), [MISSED])
        self.assertEqual(set(self.records()), {"db", "first", "second"})

    def test_the_state_is_in_the_namespace_of_the_flag_or_the_installation_or_else_the_context(self):
        self.populate(objects.namespace("ops"))
        self.command("run", "--state-namespace", "ops")
        self.assertEqual(self.records("ops"), {"db": (1, 10)})
        self.assertEqual(holders(self.command("plan")), {"back-off"})
        self.assertIn("using the state of the installation in namespace ops", self.log)
        self.lab.api("PATCH", STATE.format("ops"), {"metadata": {"labels": None}})
        self.assertNotIn("back-off", holders(self.command("plan")))
        config = json.loads(self.lab.kubeconfig.read_text())
        config["contexts"][0]["context"]["namespace"] = "ops"
        self.assertEqual(holders(self.command("plan", kubeconfig=self.write("config", config))), {"back-off"})
        refusal = self.ebbtide(*self.arguments("plan", "--state-namespace", "../x"), status=2)
        self.assertIn("--state-namespace takes a namespace's name", refusal.stderr)

    def test_without_permission_to_keep_the_state_nothing_is_evicted(self):
        self.populate()
        self.gateway.token = self.lab.token_for("stateless", [READ, EVICT])
        log = self.ebbtide(*self.arguments(), status=1).stderr
        self.assertRegex(log, "default/ebbtide-state cannot be kept: .* it needs a Role in default")
        self.assertEqual((self.writes(), self.state()), ([], None))
        self.assertEqual(len(self.command("plan")["evictions"]), 2)
        self.assertIn("this knows of no pause, breaker or earlier eviction", self.log)

    def test_a_damaged_or_newer_state_evicts_nothing_and_is_left_alone(self):
        self.populate(state())
        cases = {
            '{"version": 2, "mov': "is damaged .* kubectl delete configmap -n default ebbtide-state",
            '{"version": 3}': "in format 3, .* upgrade ebbtide",
        }
        for text, words in cases.items():
            with self.subTest(text):
                self.lab.api("PATCH", STATE.format("default"), {"data": {ENTRY: text}})
                self.assertRegex(self.ebbtide(*self.arguments(), status=1).stderr, words)
                self.assertEqual(len(self.command("plan")["evictions"]), 2)
                self.assertRegex(self.log, words)
                self.assertEqual((self.state(), self.writes()), ({ENTRY: text}, []))


if __name__ == "__main__":
    unittest.main()
