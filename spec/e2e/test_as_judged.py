"""A pod is judged by the API server's clock, and evicted only as it was judged."""

import itertools
import json
import threading
import time
import unittest
from datetime import datetime

from support import objects, program
from support.faults import OLD, STAY, STEERING_KEY, tainted
from support.gateway import Answer, Gateway
from support.lab import Lab
from support.moving import MovingTest, fates, shunned

HOURS = 2 * 3600
WRONG_CLOCK = """
#define _GNU_SOURCE
#include <dlfcn.h>
#include <time.h>
int clock_gettime(clockid_t clock, struct timespec *time) {
    int (*real)(clockid_t, struct timespec *) = dlsym(RTLD_NEXT, "clock_gettime");
    int result = real(clock, time);
    time->tv_sec += clock == CLOCK_REALTIME ? SHIFT : 0;
    return result;
}
"""
RULE = 'return {name = "mine", summary = "Evicts.", evict = function(pod) return not pod.labels.keep end}'
KEEP = {"metadata": {"labels": {"keep": "true"}}}


def seconds(timestamp):
    return datetime.fromisoformat(timestamp).timestamp()


class ClockTest(MovingTest):
    def shifted(self, shift, *argv):
        env = program.preloading(self.dir, WRONG_CLOCK.replace("SHIFT", str(shift)))
        return self.ebbtide(*argv, env=env)

    def report_at(self, shift, *argv, **settings):
        return json.loads(self.shifted(shift, *self.arguments(*argv, **settings), "-o", "json").stdout)

    def test_ages_events_and_snapshots_go_by_the_servers_clock(self):
        for shift in (HOURS, -HOURS):
            with self.subTest(shift=shift):
                young, old = (objects.replica_set(name) for name in ("young", "old"))
                pods = objects.with_pods(young, age=5) + objects.with_pods(old, age=5400)
                self.populate([objects.node("n1"), objects.node("n2"), *pods])
                saved = self.shifted(shift, "snapshot", "--kubeconfig", self.lab.kubeconfig).stdout
                self.assertAlmostEqual(seconds(json.loads(saved)["ebbtide"]["taken"]), time.time(), delta=20)
                for command in ("plan", "run"):
                    report = self.report_at(shift, command, rule=OLD)
                    self.assertEqual(program.names(report["evictions"]), ["default/old-0"])
                event = self.writes("/events")[0].body
                self.assertAlmostEqual(seconds(event["eventTime"]), time.time(), delta=60)

    def test_a_steering_taint_expires_thirty_seconds_on_by_the_servers_clock(self):
        def note_lifetimes(request):
            taints = request.body["spec"].get("taints") if "/nodes/" in request.path else None
            lifetimes.extend(int(taint["value"].split(".")[0]) - time.time() for taint in taints or [])

        for shift in (HOURS, -HOURS):
            with self.subTest(shift=shift):
                self.populate(shunned())
                lifetimes, self.gateway.meddle = [], note_lifetimes
                self.assertEqual(fates(self.report_at(shift, steer=True)), [("evicted", "n2", True)])
                self.assertAlmostEqual(max(lifetimes), 30, delta=4)

    def test_the_taint_of_a_crashed_run_is_swept_when_it_has_expired_and_no_sooner(self):
        for shift in (HOURS, -HOURS):
            with self.subTest(shift=shift):
                self.populate([objects.node("n1")])
                expiry = int(time.time() + 7)
                taint = {
                    "key": STEERING_KEY,
                    "value": f"{expiry}.0123456789abcdef",
                    "effect": "PreferNoSchedule",
                }
                self.patch_node("n1", taints=[taint])
                self.report_at(shift, rule=OLD)
                self.assertEqual(tainted(self.lab), [])
                (sweep,) = self.writes("/nodes/")
                self.assertGreater(sweep.time + time.time() - time.monotonic(), expiry - 1)


class AsJudgedTest(program.ProgramTest):
    """No controller runs here, so a budget shows exactly what the API server took from it."""

    serial = itertools.count()

    @classmethod
    def setUpClass(cls):
        cls.lab = Lab([objects.node("n1")]).__enter__()
        cls.addClassCleanup(cls.lab.__exit__)

    def setUp(self):
        super().setUp()
        self.gateway = Gateway(self.lab)
        self.addCleanup(self.gateway.close)
        self.write("mine.lua", RULE)

    def populate(self, allowed=None, **pod):
        """A new namespace with the pod a-0, under a budget if that allows anything."""
        self.namespace = f"team-{next(self.serial)}"
        self.pod = f"/api/v1/namespaces/{self.namespace}/pods/a-0"
        items = objects.with_pods(objects.replica_set("a", self.namespace), **pod)
        if allowed:
            status = {
                "disruptionsAllowed": allowed,
                "currentHealthy": 3,
                "desiredHealthy": 1,
                "expectedPods": 3,
            }
            items.append(objects.budget("a", self.namespace, status=status, minAvailable=1))
        self.lab.seed([objects.namespace(self.namespace), *items])
        self.gateway.requests.clear()

    def run_once(self, status=0):
        policy = objects.policy(
            {"use": "./mine.lua", "match": {"namespaces": [self.namespace]}}, breaker=False
        )
        flags = ["--policy", self.write("policy.json", policy), "--kubeconfig", self.gateway.kubeconfig]
        done = self.ebbtide("run", "-o", "json", *flags, status=status)
        self.log, self.rows = done.stderr, json.loads(done.stdout)["evictions"]
        return [row["outcome"] for row in self.rows]

    def patch(self, change, part=""):
        self.assertEqual(self.lab.api("PATCH", self.pod + part, change)[0], 200)

    def stir(self):
        self.patch({"status": {"message": str(time.monotonic_ns())}}, "/status")

    def is_leaving(self):
        return "deletionTimestamp" in self.lab.api("GET", self.pod)[1]["metadata"]

    def allowed(self):
        (budget,) = self.lab.items(f"/apis/policy/v1/namespaces/{self.namespace}/poddisruptionbudgets")
        return budget["status"]["disruptionsAllowed"]

    def preconditions(self):
        return [sorted(r.body["deleteOptions"]["preconditions"]) for r in self.gateway.requests if r.evicts]

    def lists(self):
        return sum(request.lists == "pods" for request in self.gateway.requests)

    def after_the_list(self, change, silent=True):
        pending = [change]

        def meddle(request):
            if request.watches == "pods" and silent:
                return self.gateway.ask(request, request.path + "&labelSelector=nothing")
            if request.lists != "pods" or not pending:
                return None
            answer = self.gateway.ask(request)
            pending.pop()()
            return answer

        self.gateway.meddle = meddle

    def test_a_pod_that_was_told_to_stay_behind_a_silent_watch_stays(self):
        cases = {
            "label": ({}, KEEP, "its label keep changed after the plan was made"),
            "annotation": (
                {},
                {"metadata": {"annotations": STAY}},
                f"its annotation {next(iter(STAY))} changed",
            ),
            "budget": ({"allowed": 1}, KEEP, "its label keep changed"),
            "budget, not Ready": ({"allowed": 1, "ready": False}, KEEP, "its label keep changed"),
        }
        for name, (pod, change, words) in cases.items():
            with self.subTest(name):
                self.populate(**pod)
                self.after_the_list(lambda change=change: self.patch(change))
                self.assertEqual(self.run_once(), [])
                self.assertFalse(self.is_leaving())
                self.assertEqual(self.log.count(words), 1, self.log)
                self.assertEqual(self.lists(), 2)
                if pod:
                    self.assertEqual(self.allowed(), 1)

    def test_a_change_that_spares_nothing_is_judged_anew_and_a_sound_watch_costs_no_list(self):
        self.populate()
        self.after_the_list(lambda: self.patch({"metadata": {"labels": {"colour": "red"}}}), silent=False)
        self.assertEqual(self.run_once(), ["evicted"])
        self.assertIn("its label colour changed", self.log)
        self.assertEqual(self.lists(), 1)

    def test_a_calm_pod_under_a_budget_is_safe_to_the_last_moment(self):
        self.populate(allowed=1)
        self.gateway.meddle = lambda request: self.patch(KEEP) if request.evicts else None
        self.assertEqual(self.run_once(), [])
        self.assertFalse(self.is_leaving())

    def test_a_pod_that_changes_before_every_request_goes_by_its_uid_in_the_end(self):
        self.populate(annotations={"odd": f'\0 \u2028 \U0001f30a "<&>" {self.lab.token}'})
        self.gateway.meddle = lambda request: self.stir() if request.evicts else None
        self.assertEqual(self.run_once(), ["evicted"])
        self.assertEqual(self.preconditions(), [["resourceVersion", "uid"]] * 2 + [["uid"]])
        self.assertNotIn("planning again", self.log)

    def test_a_pod_whose_status_changes_ten_times_a_second_goes_and_spends_its_budget_once(self):
        def keep_stirring(done):
            while not done.wait(0.1):
                self.stir()

        for allowed in (None, 1, 2):
            with self.subTest(allowed=allowed):
                self.populate(allowed)
                done = threading.Event()
                stirrer = threading.Thread(target=keep_stirring, args=[done])
                stirrer.start()
                try:
                    self.assertEqual(self.run_once(), ["evicted"])
                finally:
                    done.set()
                    stirrer.join()
                self.assertTrue(self.is_leaving())
                if allowed:
                    self.assertEqual(self.allowed(), allowed - 1)

    def test_a_pod_whose_annotation_never_rests_stays_and_the_report_names_it(self):
        self.populate()
        self.gateway.meddle = lambda request: (
            self.patch({"metadata": {"annotations": {"busy": str(request.time)}}}) if request.evicts else None
        )
        self.assertEqual(self.run_once(), ["refused"])
        self.assertIn("its annotation busy changed", self.rows[0]["detail"])
        self.assertFalse(self.is_leaving())

    def test_the_read_tells_a_pod_that_is_gone_from_one_that_was_replaced(self):
        def delete():
            self.lab.api("DELETE", self.pod, {"gracePeriodSeconds": 0})

        def replace():
            delete()
            self.lab.create(objects.pod("a-0", self.namespace, labels={"keep": "true"}))

        for outcome, change in {"gone": delete, "replaced": replace}.items():
            with self.subTest(outcome):
                self.populate(allowed=1)
                self.after_the_list(change)
                self.assertEqual(self.run_once(), [outcome])
                self.assertEqual((self.preconditions(), self.allowed()), ([], 1))

    def test_a_pod_that_cannot_be_read_stays(self):
        for fault in (Gateway.HANG_UP, Answer(403, "no"), Answer(503, "down"), Answer(200, "<html>")):
            with self.subTest(fault=fault):
                self.populate(allowed=1)
                self.gateway.meddle = lambda request, fault=fault: (
                    fault if "/pods?fieldS" in request.path else None
                )
                self.assertEqual(self.run_once(status=1), ["failed"])
                self.assertNotIn("may have been evicted", self.log)
                self.assertEqual(self.preconditions(), [])


if __name__ == "__main__":
    unittest.main()
