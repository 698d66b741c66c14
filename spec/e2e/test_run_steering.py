"""The taints with which `ebbtide run` steers the real scheduler, and that none is left behind."""

import json
import signal
import time
import unittest

from support import objects
from support.gateway import Answer, Gateway
from support.moving import EVICT, KEEP_STATE, READ, MovingTest, fates, shunned

KEY = "ebbtide/steering"
PATCH = {"apiGroups": [""], "resources": ["nodes"], "verbs": ["patch"]}
IDLE = {"use": "pod-lifetime", "with": {"max_age": "30d"}}
STEERED = [("evicted", "n2", True)]


def taint(key, value="yes", effect="PreferNoSchedule"):
    return {"key": key, "value": value, "effect": effect}


def leftover(seconds_left):
    return taint(KEY, f"{int(time.time() + seconds_left)}.0123456789abcdef")


class SteeringCase(MovingTest):
    def populate(self, items):
        super().populate(items)
        self.before = self.specs()

    def specs(self):
        return {node["metadata"]["name"]: node["spec"] for node in self.lab.items("/api/v1/nodes")}

    def expiries(self):
        """By node, of its steering taint."""
        return {
            name: int(found["value"].split(".")[0])
            for name, spec in self.specs().items()
            for found in spec.get("taints", [])
            if found["key"] == KEY
        }

    def start_steering(self, termination_delay, **settings):
        """Returns once the pod is evicted. A StatefulSet's replacement comes only when it has terminated."""
        self.populate(shunned())
        self.kubelet.termination_delay = termination_delay
        process = self.start(steer=True, **settings)
        self.lab.wait_for("an eviction", self.kubelet.removed)
        self.assertTrue(self.expiries())
        return process

    def on_patch(self, meddle):
        """meddle(request, count) hears of each patch, counted from 1."""
        self.gateway.meddle = lambda request: (
            meddle(request, len(self.writes("/nodes/")))
            if request.method == "PATCH" and "/nodes/" in request.path
            else None
        )

    def assert_nodes_as_found(self):
        self.assertEqual(self.specs(), self.before)


class SteeringTest(SteeringCase):
    def test_steers_a_pod_that_would_come_back_and_leaves_the_nodes_as_they_were(self):
        self.populate(shunned())
        at_eviction = {}
        self.gateway.meddle = lambda request: at_eviction.update(self.expiries()) if request.evicts else None
        report = self.command(steer=True)
        self.assertEqual(fates(report), STEERED)
        self.assertEqual(self.layout()["n2"], 1)
        self.assertIn(report["evictions"][0]["node"], at_eviction)
        self.assertNotIn("n2", at_eviction)
        self.assertLessEqual(max(at_eviction.values()), time.time() + 30)
        self.assertRegex(self.log, r"steering the replacement of default/\w+-\d away from n[01]")
        self.assert_nodes_as_found()

        self.gateway.requests.clear()
        self.assertEqual((fates(self.command(steer=True)), self.writes_but_the_state()), ([], []))

    def test_a_run_without_leave_to_steer_writes_only_its_state_and_a_dry_run_nothing(self):
        self.populate(shunned())
        self.assertEqual((fates(self.command()), self.writes_but_the_state()), ([], []))
        self.gateway.requests.clear()
        self.patch_node("n0", taints=[leftover(-5)])
        self.assertEqual(fates(self.command("run", "--dry-run", steer=True)), [("dry-run", None, None)])
        self.assertEqual(self.writes(), [])

    def test_taints_of_others_keep_their_order_whenever_they_come(self):
        first = {**taint("z", effect="NoSchedule"), "timeAdded": objects.ago(60)}
        items = shunned(taints=[first, taint("a", effect="NoSchedule")])
        for item in items:
            spec = item["spec"].get("template", item)["spec"]
            if "containers" in spec:
                spec["tolerations"] = [{"operator": "Exists", "effect": "NoSchedule"}]
        self.populate(items)
        added = set()

        def add_one_just_before(request, _count):
            name, ours = request.path.split("/")[-1].split("?")[0], KEY in str(request.body)
            if (name, ours) not in added:
                added.add((name, ours))
                new = taint(f"meanwhile-{len(added)}", effect="NoSchedule")
                self.patch_node(name, taints=[*self.specs()[name]["taints"], new])
                self.before[name]["taints"].append(new)

        self.on_patch(add_one_just_before)
        self.assertEqual(fates(self.command(steer=True)), STEERED)
        self.assertEqual({ours for _name, ours in added}, {True, False})
        self.assert_nodes_as_found()

    def test_the_least_role_can_steer_and_a_lesser_one_evicts_nothing(self):
        self.populate(shunned())
        lesser = self.lab.kubeconfig_for("lesser", [READ, KEEP_STATE, EVICT])
        report = self.command(steer=True, kubeconfig=lesser, status=1)
        self.assertEqual((fates(report), self.kubelet.removed()), ([("failed", None, None)], []))
        self.assertRegex(report["evictions"][0]["detail"], r'^not evicted, .*allows "patch" on "nodes"')
        self.assertNotIn("may stay", self.log)

        least = self.lab.kubeconfig_for("least", [READ, KEEP_STATE, EVICT, PATCH])
        self.assertEqual(fates(self.command(steer=True, kubeconfig=least)), STEERED)
        self.assert_nodes_as_found()

    def test_a_patch_whose_answer_was_lost_is_found_again(self):
        self.populate(shunned())
        self.on_patch(lambda request, _count: self.gateway.ask(request) and Gateway.HANG_UP)
        self.assertEqual(fates(self.command(steer=True)), STEERED)
        self.assert_nodes_as_found()

    def test_a_taint_that_could_not_be_confirmed_is_removed_and_the_pod_stays(self):
        self.populate(shunned())
        outage = []

        def fail_after_first_patch(request):
            if request.method == "PATCH" and not outage:
                outage.append(time.monotonic() + 4)
                self.gateway.ask(request)
                self.assertTrue(self.expiries())
            return Answer(502, "Bad Gateway") if outage and time.monotonic() < outage[0] else None

        self.gateway.meddle = fail_after_first_patch
        self.assertEqual(fates(self.command(steer=True, status=1)), [("failed", None, None)])
        self.assertEqual(self.kubelet.removed(), [])
        self.assert_nodes_as_found()

    def test_a_refused_eviction_takes_its_taints_along(self):
        self.populate(shunned())
        denial = '{"kind": "Status", "message": "admission webhook \\"x\\" denied the request"}'
        self.gateway.meddle = lambda request: Answer(400, denial) if request.evicts else None
        self.assertEqual(set(fates(self.command(steer=True))), {("refused", None, None)})
        self.assertTrue(self.writes("/nodes/"))
        self.assert_nodes_as_found()

    def test_a_taint_that_cannot_be_removed_fails_the_run(self):
        self.populate(shunned())
        self.on_patch(lambda request, _count: None if KEY in str(request.body) else Answer(403, "no"))
        self.assertEqual(fates(self.command(steer=True, status=1)), STEERED)
        self.assertRegex(self.log, r"a steering taint may stay on n[01]")


class EndingTest(SteeringCase):
    def test_every_signal_that_ends_a_run_removes_its_taints(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT):
            with self.subTest(number.name):
                process = self.start_steering(600)
                process.send_signal(number)
                self.assertEqual(fates(self.finish(process)), [("evicted", None, None)])
                self.assertIn(f"stopped by {number.name}", self.log)
                self.assert_nodes_as_found()

    def test_a_signal_between_taint_and_eviction_spares_the_pod(self):
        self.populate(shunned())
        self.on_patch(lambda _request, _count: process.terminate())
        process = self.start(steer=True)
        self.assertEqual(fates(self.finish(process)), [("not-tried", None, None)])
        self.assertEqual(self.kubelet.removed(), [])
        self.assert_nodes_as_found()

    def test_a_run_whose_output_is_closed_finishes_its_move(self):
        process = self.start_steering(3)
        process.stdout.close()
        process.stderr.close()
        self.assertEqual(process.wait(30), 1)
        self.assertEqual(self.layout()["n2"], 1)
        self.assert_nodes_as_found()

    def test_taints_go_when_the_wait_times_out(self):
        report = self.finish(self.start_steering(600, pacing={"timeout": "3s"}, limits={"total": 1}))
        self.assertEqual(report["evictions"][0]["detail"], "no replacement got a node in time")
        self.assertEqual(json.loads(self.state()["state.json"])["back_offs"], [])
        self.assert_nodes_as_found()

    def test_taints_are_renewed_and_after_a_crash_the_next_run_removes_them(self):
        process = self.start_steering(600)
        first = self.expiries()
        self.lab.wait_for("renewal", lambda: min(self.expiries().values()) >= max(first.values()) + 5, 20)
        process.kill()
        process.wait()
        left = self.expiries()
        self.assertLessEqual(max(left.values()), time.time() + 30)
        patched_at = []
        self.on_patch(lambda _request, _count: patched_at.append(time.time()))
        self.command(rule=IDLE)
        self.assertGreaterEqual(min(patched_at), min(left.values()))
        self.assertIn(f"removed an expired steering taint from {min(left)}", self.log)
        self.assert_nodes_as_found()


class LeftoverTest(SteeringCase):
    def test_only_expired_and_unreadable_steering_taints_are_removed(self):
        others = [taint("b"), taint(KEY, "1", "NoSchedule"), taint("a")]
        taints = {
            "expired": ([others[0], leftover(-1), *others[1:]], others),
            "unreadable": ([taint(KEY, "soon")], None),
            "huge": ([taint(KEY, "9" * 40)], None),
            "standing": ([leftover(3600)],) * 2,
        }
        self.populate([objects.node(name, taints=pair[0]) for name, pair in taints.items()])
        self.command(rule=IDLE, kubeconfig=self.lab.kubeconfig_for("reader", [READ, KEEP_STATE]))
        self.assertEqual(self.log.count("an expired steering taint stays"), 1)
        self.assert_nodes_as_found()

        self.command(rule=IDLE)
        self.assertEqual(
            self.specs(), {name: {"taints": pair[1]} if pair[1] else {} for name, pair in taints.items()}
        )
        self.assertEqual(len(self.writes_but_the_state()), 3)

    def test_a_taint_that_its_run_renews_is_left_to_that_run(self):
        self.populate([objects.node("n0")])
        self.patch_node("n0", taints=[leftover(25)])
        process = self.start(rule=IDLE)
        self.assertIn("unless it is renewed", process.stderr.readline())
        self.patch_node("n0", taints=[leftover(30)])
        self.finish(process)
        self.assertGreater(self.expiries()["n0"], time.time() + 10)
        self.assertEqual(self.writes_but_the_state(), [])

    def test_a_run_waits_for_the_taints_of_another_and_then_steers(self):
        self.populate(shunned())
        self.patch_node("n2", taints=[leftover(120)])
        process = self.start(steer=True)
        self.assertIn("waiting for another run's steering taint on n2", process.stderr.readline())
        self.assertEqual(self.writes_but_the_state(), [])
        self.patch_node("n2", taints=[leftover(-1)])
        self.assertEqual(fates(self.finish(process)), STEERED)
        self.assertIn("/nodes/n2", self.writes_but_the_state()[0].path)
        self.assert_nodes_as_found()

    def test_a_run_does_not_wait_for_a_taint_that_outlasts_its_timeout(self):
        self.populate(shunned())
        self.patch_node("n2", taints=[leftover(3600)])
        self.assertEqual(fates(self.command(steer=True)), [("not-tried", None, None)])
        self.assertIn("not steering in this run", self.log)
        self.assertEqual(self.writes_but_the_state(), [])

    def test_a_run_gives_way_to_one_that_taints_the_node_first(self):
        self.populate(shunned())
        rival = leftover(3600)

        def get_there_first(request, _count):
            self.patch_node(request.path.split("/")[-1].split("?")[0], taints=[rival])

        self.on_patch(get_there_first)
        self.assertEqual(fates(self.command(steer=True)), [("not-tried", None, None)])
        self.assertEqual([spec for spec in self.specs().values() if spec], [{"taints": [rival]}])


if __name__ == "__main__":
    unittest.main()
