"""The state, and the operator's hand on it: pause, resume and status from a laptop."""

import json
import time
import unittest
from datetime import datetime

from support import objects
from support.daemon import Daemon
from support.moving import EVEN, EVICT, READ, crowded
from support.services import ServicesTest, holders, nodes, outcomes, service, services

INSTALLED = {"labels": {"ebbtide/installation": "true"}}
SPACES = [objects.namespace("ops"), objects.namespace("staging")]
# The back-off.json of 0.1.0, byte for byte.
FIRST_FORMAT = """\
{"version":1,"workloads":[
{"namespace":"default","kind":"StatefulSet","name":"db","node":"n0","misses":3,"until":"%s"},
{"namespace":"shop","kind":"Deployment","name":"web","node":"n1","misses":1,"until":"%s"}
]}
"""


def config_map(namespace, metadata=None, **fields):
    return objects.resource("v1", "ConfigMap", "ebbtide-state", namespace, metadata=metadata, **fields)


def minutes_until(timestamp):
    return round((datetime.fromisoformat(timestamp.replace("Z", "+00:00")).timestamp() - time.time()) / 60)


class StateTest(ServicesTest):
    def install(self, *flags, **settings):
        """A daemon whose state is in ops. The laptop's context is default."""
        return Daemon(
            self, *self.arguments("run", "--interval=1s", "--state-namespace=ops", *flags, **settings)
        )

    def paused_namespaces(self):
        states = self.lab.items("/api/v1/configmaps?fieldSelector=metadata.name=ebbtide-state")
        kept = {s["metadata"]["namespace"]: s.get("data", {}).get("state.json", "{}") for s in states}
        return {namespace: "pause" in json.loads(text) for namespace, text in kept.items()}

    def assert_held(self, name, by, reason, minutes, **settings):
        """By both plan and explain."""
        for command in (["plan"], ["explain", f"default/{name}"]):
            (row,) = [row for row in self.command(*command, **settings)["held"] if row["name"] == name]
            self.assertEqual((row["by"], minutes_until(row["until"])), (by, minutes), command)
            self.assertRegex(row["reason"], reason)
            self.assertRegex(self.ebbtide(*self.arguments(*command, **settings)).stdout, reason)

    def test_a_pause_stops_a_daemon_in_mid_wave_and_resume_lets_it_finish(self):
        self.populate(SPACES + nodes() + service("web", 24))
        daemon = self.install("--rate=4", pacing=False)
        daemon.await_line("evicted default/", 2)
        done = self.operate("pause", "--for", "2h", "--reason", "spring sale")
        paused_at = time.monotonic()
        self.assertRegex(done.stdout, r"^Paused in namespace ops, until 2\d+-")
        self.assertRegex(done.stderr, "the installation in namespace ops, which last ran about .*m ago")
        daemon.await_cycles(3)
        self.assertLess(max(r.time for r in self.gateway.requests if r.evicts), paused_at + 2)
        self.assertLess(len(self.evicted()), 24)
        self.assertRegex(daemon.log, "paused by admin on .*spring sale")
        self.assertEqual(daemon.metric("ebbtide_held_pods", guard="pause"), 24 - len(self.evicted()))
        self.assertGreater(daemon.metric("ebbtide_paused_seconds"), 0)

        status = self.status()
        pause = status["pause"]
        self.assertEqual((status["namespace"], status["installed"]), ("ops", True))
        self.assertEqual((pause["reason"], minutes_until(pause["until"])), ("spring sale", 120))
        self.assertRegex(pause["by"], "^admin on .")
        self.assertRegex(
            self.operate("status").stdout, "Pause: .* by admin on .*: spring sale; it ends in [12]h"
        )

        self.assertIn("In namespace ops, the pause is lifted", self.operate("resume").stdout)
        daemon.await_line("evicted default/", 24)
        self.assertEqual(daemon.metric("ebbtide_paused_seconds"), 0)
        self.assertEqual(self.paused_namespaces(), {"ops": False})

    def test_an_open_breaker_shows_in_metrics_status_and_plans_until_it_is_closed(self):
        self.populate(SPACES + nodes() + services(4))
        self.break_registry()
        daemon = self.install(pacing={"timeout": "5s"})
        daemon.await_line("the breaker is open")
        daemon.await_cycles()
        gauges = [
            "ebbtide_breaker_open",
            "ebbtide_overdue_workloads",
            "ebbtide_replacement_ready_seconds_count",
        ]
        self.assertEqual(list(map(daemon.metric, gauges)), [1, 3, 0])

        status = self.status()
        self.assertEqual(
            (len(status["breaker"]["failed"]), minutes_until(status["breaker"]["next_probe"])), (3, 30)
        )
        self.assertEqual([row["name"] for row in status["overdue"]], self.evicted())
        table = self.operate("status").stdout
        self.assertRegex(table, "Breaker: +open")
        self.assertRegex(
            table, r"Deployment default/app0 +app0-r1-0 +pod-lifetime .* was not Ready within 5s"
        )
        self.assert_held("app3-r1-0", "breaker", r"the breaker is open, .*app0.* in (30m|29m)", 30)

        self.kubelet.never_ready = lambda _pod: False
        self.assertIn("the breaker is closed again", self.operate("resume").stdout)
        daemon.await_line("evicted default/app3-r1-0")
        daemon.wait_for("a Ready replacement", lambda: list(map(daemon.metric, gauges)) == [0, 3, 1])

    def test_a_pause_and_a_full_window_say_when_they_end(self):
        self.populate(nodes() + services(2))
        limits = {"windows": [{"max": 1, "within": "6h"}]}
        self.command("run", "--state-namespace=default", limits=limits)
        self.assert_held(
            "app1-r1-0", "limits", "limit of 1 within 6h .* room again in [56]h", 360, limits=limits
        )
        (window,) = self.status()["windows"]
        self.assertEqual((window["max"], window["left"], minutes_until(window["until"])), (1, 0, 360))
        self.assertRegex(self.operate("status").stdout, "1 within 6h +all +0 +in [56]h")

        self.operate("pause", "--for", "90m", "--reason", "audit")
        self.assert_held("app1-r1-0", "pause", "paused by admin on .*audit.*; it ends in 1h", 90)

    def test_without_an_installation_nothing_looks_like_success_and_no_state_is_made(self):
        self.populate(SPACES)
        for command in ("pause", "resume", "status"):
            done = self.operate(command, status=1)
            self.assertRegex(done.stderr, "no installation was found.*--state-namespace")
            self.assertEqual((done.stdout, self.paused_namespaces()), ("", {}))
        self.assertIn("no installation has used", self.operate("pause", "--state-namespace=ops").stderr)
        self.assertEqual(self.paused_namespaces(), {"ops": True})

    def test_a_stray_state_is_no_installation_and_gives_way_to_one(self):
        self.populate(SPACES + nodes())
        self.command()
        self.assertFalse(self.status()["installed"])
        self.assertRegex(self.operate("pause", status=1).stderr, "no installation .*--state-namespace")
        self.operate("resume")
        self.command("run", "--state-namespace=ops")
        self.operate("pause")
        self.assertEqual(self.paused_namespaces(), {"default": False, "ops": True})

    def test_among_several_installations_only_the_flag_chooses(self):
        self.populate(
            [*SPACES, *nodes(), *services(1), config_map("ops", INSTALLED), config_map("staging", INSTALLED)]
        )
        for argv in (["pause"], ["resume"], ["status"], self.arguments()[:-2]):
            refusal = self.operate(*argv, status=1).stderr
            self.assertRegex(refusal, "several installations .* ops, staging; .*--state-namespace")
        self.operate("pause", "--state-namespace=staging")
        self.assertEqual(self.paused_namespaces(), {"ops": False, "staging": True})
        self.assertEqual(self.kubelet.removed(), [])

    def test_a_forbidden_state_stops_a_native_policy_but_not_the_deschedulers(self):
        self.populate(nodes() + service("web", 2))
        self.gateway.token = self.lab.token_for("stateless", [READ, EVICT])
        refusal = self.ebbtide(*self.arguments(), status=1).stderr
        self.assertRegex(refusal, "nothing is evicted, .* a Role in default with create on configmaps")
        self.assertEqual(len(self.command("plan")["evictions"]), 2)
        self.assertIn("knows of no pause", self.log)
        self.assertEqual(self.evicted(), [])

        policy = self.write(
            "upstream.json", objects.descheduler_policy("PodLifeTime", {"maxPodLifeTimeSeconds": 3600})
        )
        done = self.operate("run", "--policy", policy, kubeconfig=self.gateway.kubeconfig)
        self.assertIn("remembering moves only while this process lasts", done.stderr)
        self.assertEqual(sorted(self.evicted()), ["web-r1-0", "web-r1-1"])
        self.assertEqual(self.paused_namespaces(), {})

    def test_the_back_offs_of_the_first_format_hold_until_they_are_lifted(self):
        ends = (objects.ago(-2400), objects.ago(-600))
        self.populate([*crowded(), config_map("default", data={"back-off.json": FIRST_FORMAT % ends})])
        before = self.status()["back_offs"]
        self.assertEqual(
            [(row["namespace"], row["workload"], row["node"], row["until"]) for row in before],
            [
                ("default", {"kind": "StatefulSet", "name": "db"}, "n0", ends[0]),
                ("shop", {"kind": "Deployment", "name": "web"}, "n1", ends[1]),
            ],
        )
        self.assertEqual((holders(self.command(rule=EVEN)), self.evicted()), ({"back-off"}, []))
        data = self.state()
        self.assertEqual((list(data), self.status()["back_offs"]), (["state.json"], before))
        self.assertEqual([row["misses"] for row in json.loads(data["state.json"])["back_offs"]], [3, 1])
        self.assertRegex(self.operate("status").stdout, "StatefulSet default/db +in (40|39)m.* landed on n0")

        self.operate("pause", "--state-namespace=default")
        self.assertEqual(
            self.operate("resume", "--back-offs").stdout, "Lifted 2 back-offs in namespace default.\n"
        )
        self.assertEqual(holders(self.command(rule=EVEN)), {"pause"})
        self.operate("resume")
        self.assertEqual(outcomes(self.command(rule=EVEN)), ["evicted"] * 2)

    def test_moves_that_start_together_are_written_down_together_and_first(self):
        self.populate(nodes() + service("web", 12))
        self.command(pacing=False)
        history = [r for r in self.writes("/configmaps") if "history.jsonl" in r.body["data"]]
        writes = [r for r in self.writes() if (r.evicts or "/configmaps" in r.path) and r not in history]
        first = next(i for i, request in enumerate(writes) if request.evicts)
        recorded = json.loads(writes[first - 1].body["data"]["state.json"])["moves"]
        self.assertEqual([move["name"] for move in recorded], [r.evicts for r in writes[first : first + 12]])
        self.assertEqual(len(self.evicted()), 12)
        self.assertLessEqual(len(self.writes("/configmaps")) - len(history), 4)
        self.assertIn(len(history), (1, 2))


if __name__ == "__main__":
    unittest.main()
