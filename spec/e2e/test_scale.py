"""What planning a large cluster may cost."""

import json
import os
import subprocess
import sys

from support import objects
from support.memory import peak_bytes
from support.program import PLAIN, ROOT, ProgramTest, environment, tied


class ScaleTest(ProgramTest):
    def measure(self, entry=None):
        """Plans cluster.json. The usage covers the planner's process too."""
        self.write("policy.json", objects.policy(entry or {"use": "pod-lifetime", "with": {"max_age": "1s"}}))
        argv = tied(PLAIN, "plan", "--policy", "policy.json", "--snapshot", "cluster.json", "-o", "json")
        with (
            open(self.dir / "plan.json", "w") as out,
            subprocess.Popen(argv, stdout=out, cwd=self.dir, env=environment()) as program,
        ):
            _, status, usage = os.wait4(program.pid, 0)
            program.returncode = os.waitstatus_to_exitcode(status)
        self.assertEqual(program.returncode, 0)
        return json.loads((self.dir / "plan.json").read_text()), usage

    def test_15000_pods_take_under_44_mb_with_the_planner(self):
        with open(self.dir / "cluster.json", "w") as out:
            generator = ROOT / "spec/e2e/support/cluster.py"
            subprocess.run([sys.executable, generator, "500", "15000"], stdout=out, check=True)
        moves = objects.policy({"use": "pod-lifetime", "with": {"max_age": "30d"}, "fit": "other"})
        cases = [ROOT / "contrib/bench/policies/eight-strategies-node-fit.yaml"]
        cases.append(self.write("a-wave-for-each-move.json", {**moves, "steer": True}))
        for policy in cases:
            with self.subTest(policy.name):
                argv = [PLAIN, "plan", "--policy", policy, "--snapshot", self.dir / "cluster.json"]
                report = json.loads(
                    subprocess.run([*argv, "-o", "json"], capture_output=True, check=True).stdout
                )
                self.assertGreater(len(report["evictions"]), 1000)
                self.assertLess(peak_bytes(argv, env=environment()), 44_000_000)

    def test_a_pod_is_not_tried_against_every_budget_of_its_namespace(self):
        node = objects.node("n1", cpu="8000", memory="8000Gi")
        node["status"]["allocatable"]["pods"] = "8000"
        cluster, budgets = [node, objects.namespace("default")], []
        for i in range(8000):
            labels = {"all": "alike", "app": f"web-{i}"}
            cluster += objects.with_pods(objects.replica_set(f"web-{i}", labels=labels))
            budgets.append(objects.budget(f"web-{i}", labels=labels, status={"disruptionsAllowed": i % 2}))
        seconds = []
        for items, evictions in ((cluster, 8000), (cluster + budgets, 4000)):
            self.write("cluster.json", json.dumps(objects.listing(items)))
            report, usage = self.measure()
            self.assertEqual(len(report["evictions"]), evictions)
            seconds.append(usage.ru_utime + usage.ru_stime)
        self.assertLess(seconds[1], 4 * seconds[0])

    def test_packing_does_not_ask_about_every_pod_for_every_idle_node(self):
        cluster = [objects.namespace("default")]
        for i in range(300):
            cluster.append(objects.node(f"n{i}"))
            cluster += [objects.pod(f"stray-{i}-{j}", node=f"n{i}") for j in range(30)]
        self.write("cluster.json", json.dumps(objects.listing(cluster)))
        _, plain = self.measure()
        report, packing = self.measure({"use": "high-node-utilization", "with": {"thresholds": {"cpu": 100}}})
        self.assertEqual((len(report["held"]), report["errors"]), (9000, []))
        self.assertLess(packing.ru_utime + packing.ru_stime, 5 * (plain.ru_utime + plain.ru_stime))

    def test_a_balance_rule_earns_time_for_the_first_move_of_each_pod_alone(self):
        cluster = [objects.namespace("default"), *(objects.node(f"n{i}") for i in range(1000))]
        for i in range(125):
            cluster += objects.with_pods(objects.replica_set(f"web-{i}", replicas=2))
        loop = "while true do for _, pod in ipairs(plan.pods) do plan:move(pod, { to = {} }) end end"
        self.write("mine.lua", f"return {{ balance = function(_, _, plan) {loop} end }}")
        self.write("cluster.json", json.dumps(objects.listing(cluster)))
        self.write("policy.json", objects.policy({"use": "./mine.lua"}))
        done = self.ebbtide("plan", "--policy", "policy.json", "--snapshot", "cluster.json", status=1)
        # Without the 2.5 s for 250 pods on 1,000 nodes, it would be 6 s.
        self.assertRegex(done.stderr, r"mine.lua:1: stopped, since it took over 8(\.5)?s")
