"""Cordons, and their lifting, against the real controllers and scheduler."""

import json
import time
import unittest

from support import objects
from support.daemon import Daemon
from support.installing import CHART, parse_yaml, wait_until_in_force
from support.moving import EVICT, KEEP_STATE, READ, MovingTest

MARK, LIFTED = "ebbtide/cordoned-by", "ebbtide/uncordoned-at"


def held(name):
    node = objects.node(name, unschedulable=True)
    node["metadata"]["annotations"] = {MARK: "consolidate"}
    return node


class ConsolidateTest(MovingTest):
    def operate(self, *argv, status=0, kubeconfig=None):
        return self.ebbtide(*argv, "--kubeconfig", kubeconfig or self.gateway.kubeconfig, status=status)

    def cordons(self):
        """Each cordoned node, with our mark or None."""
        return {
            node["metadata"]["name"]: node["metadata"].get("annotations", {}).get(MARK)
            for node in self.lab.items("/api/v1/nodes")
            if node["spec"].get("unschedulable")
        }

    def install(self):
        """An account with the roles that `ebbtide rbac` prints, and the chart's confinement for nodes."""
        roles = self.report("rbac", "--profile=consolidate", "--service-account=default/packer")["items"]
        confinement = (
            (CHART / "node-confinement.yaml").read_text().replace("NAMESPACE:NAME", "default:packer")
        )
        account = objects.resource("v1", "ServiceAccount", "packer", "default")
        self.lab.create(account, *parse_yaml(confinement), *roles)
        token = self.lab.kubectl("create", "token", "packer").strip()
        wait_until_in_force(self.lab, token, roles)
        return token

    def patch_as(self, token, name, patch):
        with self.lab.request("PATCH", f"/api/v1/nodes/{name}?dryRun=All", patch, token) as reply:
            return reply.status

    def test_nodes_are_emptied_stay_empty_and_come_back_when_needed(self):
        names = ["n0", "n1", "n2", "n3", "theirs"]
        spread = [objects.node(name, unschedulable=name not in {"n0", "n1"}) for name in names]
        # The server tracks who writes a field only on objects with managers, as every real node has.
        kubelet = {"manager": "kubelet", "operation": "Update", "apiVersion": "v1", "fieldsType": "FieldsV1"}
        spread[0]["metadata"]["managedFields"] = [kubelet | {"fieldsV1": {"f:metadata": {"f:labels": {}}}}]
        ballast = objects.pod("ballast", node="n3", cpu="4")
        self.populate([*spread, ballast, *(objects.deployment(name, cpu="2") for name in ("api", "web"))])
        for name in ("n2", "n3"):
            self.patch_node(name, unschedulable=None)
        token = self.install()
        for name, patch in [
            ("theirs", {"spec": {"unschedulable": None}}),
            ("theirs", {"metadata": {"annotations": {MARK: "consolidate"}}}),
            ("n0", {"metadata": {"labels": {"pool": "other"}}}),
            ("n0", {"metadata": {"annotations": {"other": "text"}}}),
            ("n0", {"spec": {"taints": [{"key": "other", "effect": "NoExecute"}]}}),
        ]:
            self.lab.wait_for(
                f"refusal of {patch}", lambda a=(name, patch): self.patch_as(token, *a) == 422, 10
            )
        steering = {"spec": {"taints": [{"key": "ebbtide/steering", "effect": "PreferNoSchedule"}]}}
        self.assertEqual(self.patch_as(token, "n0", steering), 200)
        kubeconfig = self.lab.write_kubeconfig("packer", {"token": token})
        run = ["run", "--profile=consolidate", "--state-namespace=default"]

        rehearsal = json.loads(self.operate(*run, "--dry-run", "-o", "json").stdout)
        self.assertEqual([row["outcome"] for row in rehearsal["cordons"]], ["dry-run"] * 3)
        self.assertEqual(self.writes(), [])

        report = json.loads(self.operate(*run, "-o", "json").stdout)
        self.assertEqual([row["outcome"] for row in report["cordons"]], ["cordoned"] * 3)
        edited = [request.path.split("/")[3] for request in self.writes() if request.method == "PATCH"]
        self.assertEqual(edited[:4], ["nodes", "nodes", "nodes", "namespaces"])
        self.lab.settle()
        ours = dict.fromkeys(["n0", "n1", "n2"], "consolidate")
        self.assertEqual(self.cordons(), ours | {"theirs": None})
        self.assertEqual({pod["spec"]["nodeName"] for pod in self.lab.pods()}, {"n3"})
        self.assertEqual(self.kubelet.most_down({"app": "web"}), 0)
        events = self.lab.items("/api/v1/namespaces/default/events?fieldSelector=reason=Cordoned")
        self.assertEqual({event["involvedObject"]["name"] for event in events}, set(ours))
        status = json.loads(self.operate("status", "--state-namespace=default", "-o", "json").stdout)
        self.assertEqual({row["node"]: row["rule"] for row in status["cordoned"]}, ours)
        saved = json.loads(self.operate("snapshot", "--profile=consolidate").stdout)
        self.assertEqual(json.dumps(saved).count(f'"{MARK}": "consolidate"'), 3)

        daemon = Daemon(self, *run, "--interval=1h", "--kubeconfig", kubeconfig)
        daemon.await_line("cycle 1 took .*: no evictions")
        self.assertEqual((daemon.lines("cordon"), daemon.metric("ebbtide_cordoned_nodes")), ([], 3))
        self.operate("pause", "--state-namespace=default")
        self.lab.kubectl("uncordon", "n0")
        self.lab.kubectl("cordon", "n0")
        began = time.monotonic()
        self.lab.create(objects.deployment("big", cpu="12"))
        daemon.await_line(r"uncordoned n1 \(consolidate: default/big-\S+ is Pending", seconds=15)
        self.assertLess(time.monotonic() - began, 10)
        self.lab.settle()
        self.assertEqual(self.cordons(), {"n0": None, "n2": "consolidate", "theirs": None})
        self.assertIn(LIFTED, self.lab.api("GET", "/api/v1/nodes/n1")[1]["metadata"]["annotations"])
        self.lab.create(objects.pod("rest", node="n3", cpu="7"), objects.pod("more", node="n1", cpu="4"))
        daemon.await_line(r"uncordoned n2 \(consolidate: .* to spare", seconds=15)
        self.assertEqual(daemon.metric("ebbtide_cordons_total", action="uncordon", outcome="uncordoned"), 2)
        self.assertEqual((daemon.lines("warning|error"), daemon.stop()), ([], 0))

    def test_a_person_gives_back_our_nodes_and_no_others(self):
        self.populate(
            [*map(held, ["n0", "n1", "n2"]), objects.node("open"), objects.node("theirs", unschedulable=True)]
        )
        self.assertIn("Drained n2", self.operate("drain", "n2", "--state-namespace=default").stdout)
        self.operate("pause", "--state-namespace=default")
        shown = self.operate("status", "--state-namespace=default").stdout
        self.assertRegex(shown, r"Cordoned nodes \(2\)\n +NODE +RULE\n +n0 +consolidate\n +n1 +consolidate\n")
        before = {"n0": "consolidate", "n1": "consolidate", "n2": None, "theirs": None}
        self.assertEqual(
            self.operate("uncordon", "--dry-run").stdout, "Would uncordon n0.\nWould uncordon n1.\n"
        )
        self.assertIn('did you mean "theirs"', self.operate("uncordon", "n0", "their", status=2).stderr)
        self.assertEqual(
            self.operate("uncordon", "open", "theirs", status=1).stdout,
            "open is not cordoned.\ntheirs stays cordoned: the cordon is someone else's\n",
        )
        reader = self.lab.kubeconfig_for("reader", [READ, EVICT, KEEP_STATE])
        self.assertIn(
            'allows "patch" on "nodes"', self.operate("uncordon", kubeconfig=reader, status=1).stdout
        )
        self.assertEqual(self.cordons(), before)
        self.assertEqual(self.operate("uncordon").stdout, "Uncordoned n0.\nUncordoned n1.\n")
        self.assertEqual(self.cordons(), {"n2": None, "theirs": None})
        self.assertEqual(self.operate("uncordon").stdout, "ebbtide holds no node cordoned.\n")

    def test_a_damaged_state_keeps_no_pod_pending(self):
        state = objects.resource("v1", "ConfigMap", "ebbtide-state", "default", data={"state.json": "{"})
        self.populate([held("n0"), state, objects.pod("new", node=None, phase="Pending", ready=False)])
        done = self.operate("run", "--profile=default", "--state-namespace=default", "-o", "json", status=1)
        self.assertIn("nothing is evicted", done.stderr)
        self.assertEqual([row["outcome"] for row in json.loads(done.stdout)["uncordons"]], ["uncordoned"])
        self.assertEqual(self.cordons(), {})


if __name__ == "__main__":
    unittest.main()
