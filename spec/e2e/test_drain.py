"""`ebbtide drain` against the real controllers and scheduler."""

import signal
import unittest

from support import objects, program
from support.lab import wait_for
from support.moving import READ, MovingTest

SCRATCH = {"volumes": [{"name": "tmp", "emptyDir": {}}]}
STATE = "/api/v1/namespaces/default/configmaps/ebbtide-state"


def nodes():
    return [objects.node("n0", {"pool": "old"}), objects.node("n1")]


def database(replicas=3):
    return objects.with_pods(objects.stateful_set("db", replicas=replicas), ["n0", "n0", "n1"])


class UsageTest(program.ProgramTest):
    def test_mistakes_are_named_before_a_cluster_is_needed(self):
        foreign = self.write("foreign.json", objects.descheduler_policy("RemoveFailedPods", {}))
        dry = self.write("dry.json", objects.policy(profiles=["default"], dry_run=True))
        for argv, expected in [
            ([], "needs NODE... or --selector"),
            (["n0", "-l", "pool=old"], "not both"),
            (["-l", " "], "would select every node"),
            (["-l", "pool in ("], "--selector: "),
            (["n0", "--timeout", "soon"], "--timeout: "),
            (["n0", "--disable", "ownerles"], 'did you mean "ownerless"'),
            (["n0", "--disable", "drain"], "name a guard"),
            (["n0", "--force"], "--disable ownerless"),
            (["n0", "--policy", foreign], "counts on the default guards"),
            (["n0", "--policy", dry], "dry_run: true"),
        ]:
            with self.subTest(argv):
                self.assertIn(expected, self.ebbtide("drain", *argv, status=2).stderr)

    def test_its_flags_are_completed(self):
        self.assertIn("--timeout\t", self.ebbtide("__complete", "drain", "n0", "--t").stdout)


class DrainTest(MovingTest):
    def drain(self, *argv, status=0, kubeconfig=None):
        return self.ebbtide(
            "drain", *argv, "--kubeconfig", kubeconfig or self.gateway.kubeconfig, status=status
        )

    def start_drain(self, *argv):
        process = program.start("drain", *argv, "--kubeconfig", self.gateway.kubeconfig)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def populate_with(self, items, *deployments):
        """The Deployments' pods start on n0, since n1 is cordoned until they are Ready."""
        self.populate([nodes()[0], objects.node("n1", unschedulable=True), *items, *deployments])
        self.patch_node("n1", unschedulable=None)

    def pods_on(self, node):
        return sorted(
            pod["metadata"]["name"] for pod in self.lab.pods() if pod["spec"].get("nodeName") == node
        )

    def is_cordoned(self, node):
        return self.lab.api("GET", f"/api/v1/nodes/{node}")[1]["spec"].get("unschedulable", False)

    def test_a_paused_cluster_loses_a_node_without_a_gap(self):
        agents = objects.resource("apps/v1", "DaemonSet", "agent", "default")
        self.populate_with(
            [
                *database(),
                objects.pod("agent", node="n0", owner=agents),
                objects.pod("done", "kube-system", node="n0", phase="Succeeded", ready=False),
                objects.budget("web", minAvailable=1),
            ],
            objects.deployment("web"),
            objects.deployment("dns", "kube-system", priorityClassName="system-cluster-critical"),
        )
        flags = ["--state-namespace=default", "--kubeconfig", self.gateway.kubeconfig]
        self.ebbtide("pause", *flags)
        self.kubelet.ready_delay, self.kubelet.termination_delay = 1, 4
        done = self.drain("--selector=pool=old", "--state-namespace=default")
        self.assertEqual(self.pods_on("n0"), ["agent"])
        self.assertIn("Drained n0.", done.stdout)
        self.assertEqual((self.is_cordoned("n0"), self.is_cordoned("n1")), (True, False))
        self.assertEqual([self.kubelet.most_down({"app": app}) for app in ("web", "dns", "db")], [0, 0, 1])
        self.assertNotIn("labels", self.lab.api("GET", STATE)[1]["metadata"])

    def test_every_block_is_named_with_its_flag_and_what_can_go_does(self):
        bare = objects.pod("bare", node="n0", **SCRATCH)
        self.populate(
            [
                *nodes(),
                objects.node("spare"),
                bare,
                *objects.with_pods(objects.replica_set("api", replicas=2), ["n0", "n1"]),
            ]
        )
        self.assertIn('no node "spar"; did you mean "spare"?', self.drain("spar", status=2).stderr)
        self.assertIn("no node has the labels", self.drain("-l", "pool=new", status=2).stderr)
        reader = self.lab.kubeconfig_for("reader", [READ])
        self.assertIn("--state-namespace", self.drain("n0", status=1, kubeconfig=reader).stderr)
        told = self.drain("node/n0", "--dry-run", status=1).stdout
        for guard in ("ownerless", "local-storage"):
            self.assertRegex(told, rf"Blocked by {guard} \(1\): --disable {guard} lifts it\n  default/bare")
        self.assertEqual((self.writes(), self.is_cordoned("n0")), ([], False))

        policy = self.write("policy.json", objects.policy(profiles=["default"], disable=["ownerless"]))
        self.lab.age_pods(40 * objects.DAY)
        blocked = self.drain("n0", "--policy", policy, status=1)
        self.assertIn("blocked, with 1 pod left: 1 held by local-storage", blocked.stderr)
        self.assertEqual(self.kubelet.removed(), ["default/api-0"])
        self.drain("n0", "--disable=ownerless", "--disable=local-storage")
        self.assertEqual(self.pods_on("n0"), [])

    def test_a_budget_is_waited_out_until_the_timeout(self):
        pods = objects.with_pods(objects.stateful_set("db", replicas=2), ["n0", "n1"])
        self.populate([*nodes(), *pods, objects.budget("db", minAvailable=2)])
        late = self.drain("n0", "--timeout=2s", status=1)
        self.assertIn("timed out after 2s, with 1 pod left: 1 held by disruption-budget", late.stderr)
        process = self.start_drain("n0")
        next(line for line in process.stderr if "1 pod left" in line)
        self.lab.kubectl("patch", "pdb", "db", "--type=merge", '-p={"spec":{"minAvailable":1}}')
        self.assertIn("Drained n0.", process.communicate(timeout=60)[0])
        self.assertEqual((process.returncode, self.pods_on("n0")), (0, []))

    def test_an_interrupt_puts_the_held_pod_back_and_the_next_drain_goes_on(self):
        self.populate_with([], objects.deployment("web"))
        (before,) = self.lab.pods()
        self.kubelet.ready_delay = 600
        process = self.start_drain("n0")
        wait_for("the replacement", lambda: self.pods_on("n1"), 20)
        process.send_signal(signal.SIGINT)
        self.assertIn("interrupted; the cordon stays", process.communicate(timeout=60)[1])
        self.assertEqual((process.returncode, self.is_cordoned("n0")), (1, True))
        wait_for("the end of the replacement", lambda: not self.pods_on("n1"))
        (after,) = self.lab.pods()
        for key in ("uid", "labels", "ownerReferences"):
            self.assertEqual(after["metadata"][key], before["metadata"][key])
        self.kubelet.ready_delay = 0
        self.drain("n0")
        self.assertEqual((self.pods_on("n0"), self.kubelet.most_down()), ([], 0))


if __name__ == "__main__":
    unittest.main()
