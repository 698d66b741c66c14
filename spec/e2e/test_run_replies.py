"""What `ebbtide run` sends, and what it makes of each reply of a real API server or a faulty way there."""

import itertools
import json
import signal
import sys
import time
import unittest

from support import objects, program
from support.gateway import Answer, Gateway, Webhook, try_eviction
from support.lab import Lab
from support.moving import KEEP_STATE, STATE
from support.program import ProgramTest

READ = {"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list", "watch"]}
EVICT = {"apiGroups": [""], "resources": ["pods/eviction"], "verbs": ["create"]}
ONE = {"limits": {"total": 1}}


def throttled(seconds=1):
    return Answer(429, "Too many requests, please try again later.\n", {"Retry-After": seconds})


def outcomes(report):
    return [(e["name"], e["outcome"], e["wave"]) for e in report["evictions"]]


class ReplyTest(ProgramTest):
    """No controller runs here: an evicted pod stays terminating, and is never replaced."""

    serial = itertools.count()

    @classmethod
    def setUpClass(cls):
        cls.lab = Lab([objects.node("n1")]).__enter__()
        cls.addClassCleanup(cls.lab.__exit__)

    def setUp(self):
        super().setUp()
        self.gateway = Gateway(self.lab)
        self.addCleanup(self.gateway.close)
        self.rule('return "unwanted"')

    def rule(self, body):
        self.write(
            "mine.lua", f'return {{name = "mine", summary = "Evicts.", evict = function(pod) {body} end}}'
        )

    def populate(self, **replicas):
        """A new namespace with these workloads, whose pods are NAME-0 onwards, and no state."""
        self.namespace = f"team-{next(self.serial)}"
        self.pods = f"/api/v1/namespaces/{self.namespace}/pods"
        owners = [objects.replica_set(name, self.namespace, count) for name, count in replicas.items()]
        self.lab.seed([objects.namespace(self.namespace), *itertools.chain(*map(objects.with_pods, owners))])
        self.lab.api("DELETE", STATE.format("default"))
        self.gateway.requests.clear()

    def arguments(self, kubeconfig=None, **settings):
        policy = objects.policy({"use": "./mine.lua", "match": {"namespaces": [self.namespace]}}, **settings)
        return [
            "run",
            "-o",
            "json",
            "--policy",
            self.write("policy.yaml", policy),
            "--kubeconfig",
            kubeconfig or self.gateway.kubeconfig,
        ]

    def run_once(self, *flags, status=0, **settings):
        done = self.ebbtide(*self.arguments(**settings), *flags, status=status)
        self.log = done.stderr
        return json.loads(done.stdout)

    def on_eviction(self, name, meddle):
        self.gateway.meddle = lambda request: meddle(request) if request.evicts == name else None

    def sent(self):
        return [request for request in self.gateway.requests if request.evicts]

    def leaving(self):
        return [
            p["metadata"]["name"] for p in self.lab.items(self.pods) if "deletionTimestamp" in p["metadata"]
        ]

    def events(self, kind="Pod"):
        events = self.lab.items(f"/apis/events.k8s.io/v1/namespaces/{self.namespace}/events")
        return [event for event in events if event["regarding"]["kind"] == kind]

    def test_writes_only_its_state_a_strict_eviction_of_that_very_pod_and_events(self):
        self.populate(a=1)
        metadata = self.lab.items(self.pods)[0]["metadata"]
        uid, version = metadata["uid"], metadata["resourceVersion"]
        report = self.run_once()
        self.assertEqual(
            report["evictions"],
            [
                {
                    "namespace": self.namespace,
                    "name": "a-0",
                    "uid": uid,
                    "node": "n1",
                    "workload": {"kind": "ReplicaSet", "name": "a"},
                    "wave": 1,
                    "rule": "mine",
                    "reason": "unwanted",
                    "method": "evict",
                    "outcome": "evicted",
                }
            ],
        )
        writes = [request for request in self.gateway.requests if request.method != "GET"]
        eviction, *events = (request for request in writes if "/configmaps" not in request.path)
        self.assertIn(uid, writes[writes.index(eviction) - 1].body["data"]["state.json"])
        self.assertEqual(eviction.path, f"{self.pods}/a-0/eviction?fieldValidation=Strict")
        self.assertEqual(
            eviction.body["deleteOptions"], {"preconditions": {"uid": uid, "resourceVersion": version}}
        )
        self.assertEqual(
            eviction.body["metadata"]["annotations"], {"requested-by": "sigs.k8s.io/descheduler"}
        )
        self.assertEqual([event.path.rpartition("/")[2] for event in events], ["events"] * 2)
        self.assertEqual(
            [e["note"] for e in self.events("ReplicaSet")], ["mine: evicted pod a-0 from n1: unwanted"]
        )
        self.assertEqual(
            [(e["regarding"]["uid"], e["reason"], e["note"]) for e in self.events()],
            [(uid, "Evicted", "mine: unwanted")],
        )
        self.assertEqual(self.log.count(f"wave 1: evicted {self.namespace}/a-0 on n1 (mine: unwanted)\n"), 1)

    def test_an_event_takes_any_reason_and_the_longest_name(self):
        self.populate(a=1, b=1)
        owner = objects.replica_set("c", self.namespace)
        self.lab.seed([owner, objects.pod("c." * 126 + "c", self.namespace, owner=owner)])
        self.rule(r'return pod.name == "b-0" and "say \"no\"\n\27[2J" or string.rep("\u{1F30A}", 400)')
        self.run_once()
        notes = {e["regarding"]["name"][0]: e["note"] for e in self.events()}
        self.assertEqual(notes["a"], "mine: " + "\U0001f30a" * 254)
        self.assertEqual(notes["c"], notes["a"])
        self.assertIn('say "no"', notes["b"])
        self.assertTrue(notes["b"].isprintable())

    def test_a_dry_run_lists_every_wave_and_writes_nothing(self):
        for flags, settings in [(["--dry-run"], {}), ([], {"dry_run": True})]:
            with self.subTest(flags=flags):
                self.populate(a=2)
                report = self.run_once(*flags, **settings)
                self.assertEqual(outcomes(report), [("a-0", "dry-run", 1), ("a-1", "dry-run", 2)])
                self.assertEqual({request.method for request in self.gateway.requests}, {"GET"})

    def test_keeps_to_the_rate(self):
        self.populate(a=4)
        self.run_once("--rate", "2", pacing=False)
        times = [request.time for request in self.sent()]
        self.assertEqual(len(times), 4)
        self.assertGreater(times[-1] - times[0], 1.3)

    def test_a_missing_permission_stops_the_run_at_once(self):
        self.populate(a=1, b=2)
        report = self.run_once(kubeconfig=self.lab.kubeconfig_for("reader", [READ, KEEP_STATE]), status=1)
        self.assertEqual(
            outcomes(report), [("a-0", "failed", 1), ("b-0", "not-tried", 1), ("b-1", "not-tried", 2)]
        )
        self.assertIn("create pods/eviction", self.log.splitlines()[-1])
        self.assertEqual(self.leaving(), [])

    def test_warns_once_when_it_may_not_write_events(self):
        self.populate(a=1, b=1)
        self.run_once(kubeconfig=self.lab.kubeconfig_for("evictor", [READ, KEEP_STATE, EVICT]))
        self.assertEqual(self.leaving(), ["a-0", "b-0"])
        self.assertEqual(self.log.count("without leaving Events"), 1)

    def add_budgets(self, *statuses):
        self.lab.seed(
            objects.budget(f"late-{i}", self.namespace, {"app": "a"}, status)
            for i, status in enumerate(statuses)
        )

    def replace_pod(self):
        self.lab.api("DELETE", f"{self.pods}/a-0", {"gracePeriodSeconds": 0})
        self.lab.create(objects.pod("a-0", self.namespace, owner=objects.replica_set("a", self.namespace)))

    def test_a_pod_that_the_server_does_not_evict_spends_no_limit(self):
        room = {"disruptionsAllowed": 1}
        cases = {
            "spent budget": (lambda: self.add_budgets({"disruptionsAllowed": 0}), "refused", "late-0"),
            "stale budget": (
                lambda: self.add_budgets({"observedGeneration": 0, **room}),
                "refused",
                "late-0",
            ),
            "negative budget": (lambda: self.add_budgets({"disruptionsAllowed": -1}), "refused", "late-0"),
            "two budgets": (lambda: self.add_budgets(room, room), "refused", "more than one"),
            "deleted": (
                lambda: self.lab.api("DELETE", f"{self.pods}/a-0", {"gracePeriodSeconds": 0}),
                "gone",
                "deleted",
            ),
            "same name": (self.replace_pod, "replaced", "new pod"),
        }
        for name, (change, outcome, detail) in cases.items():
            with self.subTest(name):
                self.populate(a=1, b=1, c=1)
                self.on_eviction("a-0", lambda _request, change=change: change() and None)
                report = self.run_once(**ONE)
                self.assertEqual(outcomes(report), [("a-0", outcome, 1), ("b-0", "evicted", 2)])
                self.assertIn(detail, report["evictions"][0]["detail"])
                self.assertEqual([request.evicts for request in self.sent()], ["a-0", "b-0"])
                self.assertEqual(self.leaving(), ["b-0"])
                self.assertEqual([event["regarding"]["name"] for event in self.events()], ["b-0"])

    def test_a_pod_that_is_gone_is_down_before_the_watch_says_so(self):
        answers = {
            "gone": Answer(404, json.dumps({"kind": "Status", "details": {"kind": "pods"}})),
            "replaced": Answer(409, json.dumps({"kind": "Status", "message": "the UID in the precondition"})),
        }
        for outcome, answer in answers.items():
            with self.subTest(outcome):
                self.populate(a=2)
                self.on_eviction("a-0", lambda _request, answer=answer: answer)
                report = self.run_once()
                self.assertEqual(outcomes(report), [("a-0", outcome, 1)])
                self.assertEqual([(held["name"], held["by"]) for held in report["held"]], [("a-1", "pacing")])

    def test_does_not_wait_for_a_pod_that_nothing_replaces(self):
        self.populate(a=1)
        self.lab.seed(objects.pod(name, self.namespace, labels={"shard": "s"}) for name in "xy")
        self.on_eviction("a-0", lambda _request: self.add_budgets({"disruptionsAllowed": 0}))
        began = time.monotonic()
        report = self.run_once(disable=["ownerless"], pacing={"group_by": "shard", "timeout": "30s"})
        self.assertLess(time.monotonic() - began, 20)
        self.assertEqual(outcomes(report), [("a-0", "refused", 1), ("x", "evicted", 1)])
        self.assertEqual([(held["name"], held["by"]) for held in report["held"]], [("y", "pacing")])

    def test_skips_a_pod_whose_namespace_is_being_deleted(self):
        def delete_namespace(_request):
            self.lab.api("DELETE", f"/api/v1/namespaces/{self.namespace}")
            self.lab.wait_for(
                "a closed namespace", lambda: try_eviction(self.lab, self.namespace, "a-0") == 403
            )

        self.populate(a=1)
        self.on_eviction("a-0", delete_namespace)
        self.assertEqual(outcomes(self.run_once()), [("a-0", "refused", 1)])

    def test_a_webhook_refuses_with_any_status_and_an_evacuation_spends_the_limit(self):
        self.populate(a=1, b=1, c=1, d=1, e=1, f=1)
        evacuation = (429, 'Eviction triggered evacuation of VMI "team/vm"')
        denials = {
            "a-0": (400, "no"),
            "b-0": (403, "no"),
            "c-0": (429, "no"),
            "d-0": (500, "no"),
            "e-0": evacuation,
        }
        self.addCleanup(Webhook(self.lab, self.namespace, denials).close)
        report = self.run_once(**ONE)
        self.assertEqual([outcome for _, outcome, _ in outcomes(report)], ["refused"] * 4 + ["migrating"])
        self.assertEqual([held["name"] for held in report["held"]], ["f-0"])
        self.assertEqual(
            [(e["regarding"]["name"], e["reason"]) for e in self.events()], [("e-0", "Migrating")]
        )

    def test_waits_as_long_as_throttling_asks_and_tries_again(self):
        self.populate(a=1)
        answers = [throttled(2)]
        self.on_eviction("a-0", lambda _request: answers.pop() if answers else None)
        self.assertEqual(outcomes(self.run_once()), [("a-0", "evicted", 1)])
        first, second = self.sent()
        self.assertGreaterEqual(second.time - first.time, 2)

    def test_gives_up_on_endless_throttling(self):
        self.populate(a=1, b=1)
        self.on_eviction("a-0", lambda _request: throttled())
        self.assertEqual(outcomes(self.run_once(status=1)), [("a-0", "failed", 1), ("b-0", "not-tried", 1)])
        self.assertEqual(len(self.sent()), 10)

    def test_plans_again_rather_than_act_on_a_plan_of_thirty_seconds_ago(self):
        def protect_and_throttle(_request):
            self.lab.api("PATCH", f"{self.pods}/a-0", {"metadata": {"labels": {"keep": "true"}}})
            return throttled(60)

        self.populate(a=1, b=1)
        self.rule("return not pod.labels.keep")
        self.on_eviction("a-0", protect_and_throttle)
        self.assertEqual(outcomes(self.run_once()), [("b-0", "evicted", 1)])
        self.assertEqual([request.evicts for request in self.sent()], ["a-0", "b-0"])

    def test_an_eviction_in_doubt_counts_against_limits_and_pacing(self):
        faults = {
            "lost answer": Gateway.HANG_UP,
            "server error": Answer(503, "down", {"Retry-After": 1}),
            "another server's page": Answer(200, "<html>Sign in</html>"),
        }
        for name, fault in faults.items():
            with self.subTest(name):
                self.populate(a=2, b=1, c=1)
                self.on_eviction("a-0", lambda _request, fault=fault: fault)
                report = self.run_once(status=1, limits={"total": 2}, pacing={"timeout": "1s"})
                self.assertEqual(outcomes(report), [("a-0", "failed", 1), ("b-0", "evicted", 2)])
                self.assertIn("may have been evicted", report["evictions"][0]["detail"])
                self.assertEqual([request.evicts for request in self.sent()], ["a-0", "b-0"])
        self.populate(a=2)
        report = self.run_once(status=1, pacing={"timeout": "2s"})
        self.assertEqual([(held["name"], held["by"]) for held in report["held"]], [("a-1", "pacing")])

    def test_goes_on_after_a_rejected_request_and_fails_at_the_end(self):
        self.populate(a=1, b=1)
        self.on_eviction("a-0", lambda _request: Answer(404, "404 page not found"))
        self.assertEqual(
            outcomes(self.run_once(status=1, **ONE)), [("a-0", "failed", 1), ("b-0", "evicted", 2)]
        )

    def test_evicts_nothing_more_once_it_cannot_refresh(self):
        self.populate(a=1, b=1)

        def meddle(request):
            if request.evicts == "a-0":
                self.add_budgets({"disruptionsAllowed": 0})
            return Answer(403, "withdrawn") if self.sent() and (request.lists or request.watches) else None

        self.gateway.meddle = meddle
        self.assertEqual(outcomes(self.run_once(status=1, **ONE)), [("a-0", "refused", 1)])
        self.assertIn("could not be refreshed", self.log)
        self.assertEqual(self.leaving(), [])

    def test_goes_on_after_a_refresh_that_failed_for_a_moment(self):
        self.populate(a=1, b=1)

        def meddle(request):
            if request.evicts == "a-0":
                self.add_budgets({"disruptionsAllowed": 0})
            in_outage = self.sent() and request.time < self.sent()[0].time + 2
            return Answer(403, "withdrawn") if in_outage and (request.lists or request.watches) else None

        self.gateway.meddle = meddle
        self.assertEqual(outcomes(self.run_once(**ONE)), [("a-0", "refused", 1), ("b-0", "evicted", 2)])
        self.assertIn("trying again", self.log)

    def test_reports_a_rules_error_once_however_often_it_plans(self):
        self.populate(a=2, b=1)
        self.rule('assert(pod.name ~= "b-0", "odd pod") return true')
        report = self.run_once(status=1, pacing={"timeout": "2s"})
        self.assertEqual(outcomes(report), [("a-0", "evicted", 1)])
        self.assertEqual(["odd pod" in error["message"] for error in report["errors"]], [True])

    def start(self, **settings):
        process = program.start(*self.arguments(**settings))
        self.addCleanup(process.kill)
        return process

    def test_a_signal_lets_the_request_in_hand_end_and_gives_the_report(self):
        for number in (signal.SIGINT, signal.SIGTERM):
            with self.subTest(number.name):
                self.populate(a=1, b=1)
                started = []

                def interrupt(_request, started=started, number=number):
                    started[0].send_signal(number)
                    time.sleep(0.5)

                self.on_eviction("a-0", interrupt)
                started.append(self.start())
                output, log = started[0].communicate(timeout=30)
                self.assertEqual(
                    outcomes(json.loads(output)), [("a-0", "evicted", 1), ("b-0", "not-tried", 1)]
                )
                self.assertEqual((started[0].returncode, self.leaving()), (0, ["a-0"]))
                self.assertIn(f"stopped by {number.name}", log)

    def test_a_signal_ends_the_wait_for_a_replacement(self):
        self.populate(a=2)
        process = self.start()
        self.lab.wait_for("a wait", lambda: self.sent() and time.monotonic() > self.sent()[0].time + 3)
        process.terminate()
        output, _ = process.communicate(timeout=5)
        self.assertEqual(
            [row[:2] for row in outcomes(json.loads(output))], [("a-0", "evicted"), ("a-1", "not-tried")]
        )

    def test_a_credential_plugin_started_during_a_run_has_no_signal_blocked(self):
        self.populate(a=1)
        credential = {
            "apiVersion": "client.authentication.k8s.io/v1",
            "kind": "ExecCredential",
            "status": {"token": self.lab.token},
        }
        script = (
            "import signal; mask = signal.pthread_sigmask(signal.SIG_BLOCK, []);"
            f"print(len(mask), file=open({str(self.dir / 'masks')!r}, 'a'));"
            f"print({json.dumps(credential)!r})"
        )
        plugin = {
            "apiVersion": credential["apiVersion"],
            "interactiveMode": "Never",
            "command": sys.executable,
            "args": ["-c", script],
        }
        answers = [Answer(401, "Unauthorized")]
        self.on_eviction("a-0", lambda _request: answers.pop() if answers else None)
        self.run_once(
            kubeconfig=self.lab.write_kubeconfig(
                "kubeconfig-plugin", {"exec": plugin}, server=self.gateway.url
            )
        )
        self.assertEqual((self.dir / "masks").read_text().split(), ["0", "0"])


if __name__ == "__main__":
    unittest.main()
