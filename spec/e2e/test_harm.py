"""Bad days on a real control plane. Each run is a new process, as under a CronJob."""

import threading
import time
import unittest

from support import objects
from support.kubelet import is_ready
from support.services import IMPATIENT, OLD, ServicesTest, holders, nodes, outcomes, service, services
from support.twin import Twin

OUTDATED = 'return { evict = function(pod) return pod.spec.containers[1].image == "example/app" end }'


def database():
    return nodes(3) + objects.with_pods(objects.stateful_set("db", replicas=3), ["n0", "n1", "n2"])


def job(name, **spec):
    """It has two running pods, and fails with the first that fails."""
    made = objects.workload("Job", name, replicas=2, restartPolicy="Never")
    made["apiVersion"] = "batch/v1"
    pods = objects.with_pods(made, ["n0", "n1"])[1:]
    del made["spec"]["replicas"]
    made["spec"].update(parallelism=2, completions=2, backoffLimit=0, manualSelector=True, **spec)
    return [made, *pods]


class HarmTest(ServicesTest):
    def runs(self, count, **settings):
        """Returns the last report."""
        return [self.command(**settings) for _ in range(count)][-1]

    def twin(self, runs=1, what_if=None, interval=60, rule=OLD, **settings):
        """Its runs follow each other closely, as the real ones do."""
        policy = self.write("policy.json", objects.policy(rule, **settings))
        return Twin(self, self.lab, policy, runs, interval, what_if)

    def overdue(self):
        return {row["workload"]["name"]: row["detail"] for row in self.status()["overdue"]}

    def test_a_registry_that_is_down_costs_three_services_and_the_work_goes_on_once_it_is_back(self):
        self.populate(nodes() + services(20))
        self.break_registry()
        twin = self.twin(4, "stop-starts", pacing=IMPATIENT)
        report = self.runs(4, pacing=IMPATIENT)
        twin.assert_same_count()
        self.assertEqual((self.kubelet.most_down(), len(self.evicted())), (3, 3))
        self.assertEqual((holders(report), len(report["held"])), ({"breaker"}, 17))
        self.assertTrue(self.status()["breaker"]["open"])

        self.mend_registry()
        self.command()
        self.assertEqual(sorted(self.evicted()), sorted(f"app{i}-r1-0" for i in range(20)))
        self.assertEqual((self.status()["breaker"]["open"], self.overdue()), (False, {}))

    def test_short_runs_that_never_wait_add_up_their_failures(self):
        self.populate(nodes() + services(12, replicas=2))
        self.break_registry()
        settings = {"pacing": IMPATIENT, "limits": {"total": 2}}
        twin = self.twin(5, "stop-starts", **settings)
        self.runs(2, **settings)
        self.lab.wait_for(
            "open breaker", lambda: self.command(**settings) and self.status()["breaker"]["open"]
        )
        self.assertEqual(outcomes(self.runs(2, **settings)), [])
        lost = [self.kubelet.most_down({"app": f"app{i}"}) for i in range(12)]
        self.assertEqual((max(lost), sum(lost)), (1, 3))
        twin.assert_same_count()

    def test_scaling_an_overdue_workload_down_is_no_sign_that_replacements_start(self):
        self.populate(nodes() + services(6, replicas=3))
        self.break_registry()
        self.command(pacing=IMPATIENT)
        self.lab.kubectl("scale", "deployment/app0", "--replicas=2")
        self.lab.wait_for("the end of its unready pod", lambda: len(self.lab.pods()) == 17)
        self.command(pacing=IMPATIENT)
        self.assertEqual((len(self.evicted()), self.status()["breaker"]["open"]), (3, True))

    def test_a_replacement_that_kept_crashing_between_two_runs_is_no_success(self):
        self.populate(nodes() + service("web", 3))
        old = {pod["metadata"]["uid"] for pod in self.lab.pods()}
        self.break_registry()
        self.command(limits={"total": 1})
        (new,) = self.lab.wait_for(
            "a replacement",
            lambda: [
                p for p in self.lab.pods() if p["metadata"]["uid"] not in old and "startTime" in p["status"]
            ],
        )
        ended = {"terminated": {"exitCode": 1, "finishedAt": objects.ago(0)}}
        container = {
            "name": "main",
            "ready": True,
            "restartCount": 4,
            "state": {"running": {}},
            "lastState": ended,
        }
        self.patch_status(new, {"containerStatuses": [container]})
        self.mend_registry()
        self.assertEqual(outcomes(self.command(pacing=IMPATIENT)), [])
        self.assertIn("crashed", self.overdue()["web"])

    def test_a_job_without_retries_keeps_its_pods_unless_it_ignores_disruptions(self):
        ignore = {"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget", "status": "True"}]}
        self.addCleanup(self.lab.kubectl, "delete", "jobs", "--all", "--cascade=background")
        self.populate(nodes() + job("fragile") + job("tolerant", podFailurePolicy={"rules": [ignore]}))

        def replace(request):
            """No Job controller runs here."""
            if request.evicts:
                owner = self.lab.api("GET", "/apis/batch/v1/namespaces/default/jobs/tolerant")[1]
                template = owner["spec"]["template"]
                name = f"{request.evicts}-again"
                self.lab.create(objects.pod(name, owner=owner, **template["metadata"], **template["spec"]))

        self.gateway.meddle = replace
        twin = self.twin()
        report = self.command()
        twin.assert_same_count()
        self.assertEqual(sorted(self.evicted()), ["tolerant-0", "tolerant-1"])
        held = {(row["name"], row["by"]) for row in report["held"]}
        self.assertEqual(held, {("fragile-0", "run-once"), ("fragile-1", "run-once")})

    def test_min_ready_seconds_holds_the_next_pod_in_later_runs_too(self):
        self.populate(nodes() + service("web", 4, min_ready=120))
        twin = self.twin(2, pacing=IMPATIENT)
        self.command(pacing=IMPATIENT)
        self.lab.settle()
        report = self.command(pacing=IMPATIENT)
        self.assertEqual((len(self.evicted()), holders(report), self.overdue()), (1, {"pacing"}, {}))
        twin.assert_same_count()

    def test_no_replacement_takes_the_only_room_that_another_has(self):
        """While db is away, the scheduler would rather put web on the large node."""
        db = objects.with_pods(objects.stateful_set("db", cpu="6"), ["large"])
        room = [objects.node("small", cpu="4"), objects.node("large", cpu="8")]
        self.populate(room + db + service("web", on=["small"], cpu="3"))
        self.kubelet.termination_delay = 2
        twin = self.twin(interval=600)
        report = self.command()
        self.lab.settle(30)
        twin.assert_same_end()
        self.assertEqual(sorted(row["wave"] for row in report["evictions"]), [1, 2])
        self.assertEqual(sorted(pod["spec"]["nodeName"] for pod in self.lab.pods()), ["large", "small"])

    def test_an_operator_that_is_down_loses_one_pod_however_many_runs_follow(self):
        owner = objects.resource("example.com/v1", "PodSet", "kafka", "default")
        self.populate(nodes(3) + [objects.pod(f"kafka-{i}", node=f"n{i}", owner=owner) for i in range(3)])
        report = self.runs(3, pacing=IMPATIENT)
        self.assertEqual((len(self.evicted()), len(report["held"])), (1, 2))
        self.assertEqual(self.overdue(), {"kafka": "no replacement got a node within 2s"})

    def test_members_that_fail_their_probes_while_one_is_away_are_not_taken_for_broken(self):
        self.populate(database())
        self.break_registry()
        process = self.start(pacing={"timeout": "6s"})
        self.lab.wait_for("an eviction", self.kubelet.removed)
        others = [pod for pod in self.lab.pods() if pod["metadata"]["name"] not in self.evicted()]
        for ready in (False, True):
            for pod in others:
                self.set_ready(pod, ready)
            time.sleep(2)
        self.assertEqual(outcomes(self.finish(process)), ["evicted"])
        self.assertEqual(sum(map(is_ready, self.lab.pods())), 2)

    def test_a_rule_that_wants_every_replacement_gone_too_is_backed_off(self):
        self.populate(nodes() + service("web"))
        self.write("outdated.lua", OUTDATED)
        twin = self.twin(4, rule={"use": "./outdated.lua"})
        for _ in range(4):
            report = self.command(rule={"use": "./outdated.lua"})
            self.lab.settle()
        self.assertEqual((self.evicted(), holders(report)), (["web-r1-0"], {"back-off"}))
        twin.assert_same_end()
        (row,) = self.status()["back_offs"]
        self.assertEqual((row["workload"]["name"], row["rules"]), ("web", ["outdated"]))

    def test_a_window_counts_the_evictions_of_every_run(self):
        self.populate(nodes() + services(6, replicas=2))
        limits = {"total": 2, "windows": [{"max": 3, "within": "1h"}]}
        twin = self.twin(4, limits=limits)
        self.assertEqual([len(self.command(limits=limits)["evictions"]) for _ in range(4)], [2, 1, 0, 0])
        twin.assert_same_count()

    def test_two_runs_at_once_never_take_two_members_of_one_database(self):
        """Neither may write before both have planned."""
        self.populate(database())
        self.command(limits={"total": 0})
        self.kubelet.ready_delay = 2
        both, met = threading.Barrier(2), []

        def wait_for_the_other(request):
            if (
                request.method == "PUT"
                and '"recorded"' in request.body["data"].get("state.json", "")
                and len(met) < 2
            ):
                met.append(request)
                both.wait(8)

        self.gateway.meddle = wait_for_the_other
        runs = []
        for node in ("n1", "n2"):
            self.dir /= node  # for a policy file of its own
            runs.append(self.start(rule={**OLD, "match": {"node_selector": f"{objects.HOST}={node}"}}))
        for process in runs:
            self.finish(process)
        self.assertEqual((len(met), both.broken), (2, False))
        self.assertEqual((sorted(self.evicted()), self.kubelet.most_down()), (["db-1", "db-2"], 1))

    def test_a_pause_holds_every_run_until_it_is_lifted(self):
        self.populate(nodes() + service("web", 2))
        self.operate("pause", "--reason", "sale", "--state-namespace", "default")
        self.assertEqual((holders(self.runs(2)), self.evicted()), ({"pause"}, []))
        self.operate("resume")
        self.assertEqual(outcomes(self.command()), ["evicted"] * 2)

    def test_a_damaged_state_evicts_nothing_until_the_mend_that_is_named(self):
        data = {"back-off.json": '{"version": 1, "workloads": [{"names'}
        damaged = objects.resource("v1", "ConfigMap", "ebbtide-state", "default", data=data)
        self.populate([*nodes(), *service("web", 2), damaged])
        refusal = self.ebbtide(*self.arguments(), status=1).stderr
        self.assertIn("nothing is evicted, since the ConfigMap default/ebbtide-state is damaged", refusal)
        self.assertEqual((self.writes(), self.state()), ([], data))
        self.lab.kubectl(*refusal.partition(": kubectl ")[2].splitlines()[0].split())
        self.assertEqual(outcomes(self.command()), ["evicted"] * 2)

    def test_a_replacement_that_pod_security_refuses_is_noticed_long_before_the_timeout(self):
        strict = objects.namespace("strict", {"pod-security.kubernetes.io/enforce": "restricted"})
        self.populate([*nodes(), strict, *service("legacy", 2, "strict"), *service("web", 2)])
        self.finish(self.start(pacing={"timeout": "1h"}))
        self.assertEqual(sorted(self.evicted()), ["legacy-r1-0", "web-r1-0", "web-r1-1"])
        self.assertRegex(self.log, "Deployment strict/legacy is overdue: .* violates PodSecurity")
        self.assertRegex(self.overdue()["legacy"], "cannot be created: .* violates PodSecurity")
        self.assertEqual(outcomes(self.command()), [])


if __name__ == "__main__":
    unittest.main()
