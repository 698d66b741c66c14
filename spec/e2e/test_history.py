"""What happened: the history, `explain` on a pod that is gone, and the Events that a team can read."""

import json

from support import objects
from support.installing import tool
from support.moving import EVICT, KEEP_STATE, READ, MovingTest

OLD = {"use": "pod-lifetime", "with": {"max_age": "1h"}}
ONE_OF_EACH = [
    OLD | {"name": f"old-{tier}", "match": {"selector": f"tier={tier}"}, "limits": {"total": 1}}
    for tier in ("web", "db")
]
COUNT_EVENTS = {"apiGroups": [""], "resources": ["events"], "verbs": ["get", "patch"]}


class HistoryTest(MovingTest):
    def history(self, *words):
        return self.ebbtide("history", *words, "--kubeconfig", self.lab.kubeconfig).stdout

    def evict_one(self, kubeconfig):
        report = self.command("run", "--state-namespace=ops", rules=ONE_OF_EACH, kubeconfig=kubeconfig)
        self.assertNotIn("warning", self.log)
        self.lab.settle()
        return {row["workload"]["name"]: row for row in report["evictions"]}

    def describe(self, workload):
        """The Events of ebbtide, as someone sees them who may read only the namespace shop."""
        team = ["--kubeconfig", self.lab.kubeconfig, "--as=team", "-n", "shop"]
        return [
            line for line in tool("kubectl", *team, "describe", workload).splitlines() if "ebbtide" in line
        ]

    def test_an_eviction_is_found_again_by_an_operator_and_by_its_team(self):
        self.lab.create(objects.namespace("ops"), objects.namespace("shop"))
        for command in (
            "create role team --verb=get,list --resource=deployments,statefulsets,replicasets,pods,events",
            "create rolebinding team --role=team --user=team",
        ):
            self.lab.kubectl("-n", "shop", *command.split())
        owners = [
            objects.deployment("web", "shop", replicas=3, labels={"tier": "web"}),
            objects.stateful_set("db", "shop", replicas=3, labels={"tier": "db"}),
        ]
        self.populate([objects.node("n0"), objects.node("n1"), *owners])
        self.lab.age_pods(objects.DAY)
        self.assertIn("There is no history", self.history())

        counting = self.lab.kubeconfig_for("counting", [READ, KEEP_STATE, EVICT, COUNT_EVENTS])
        runs = [self.evict_one(counting), self.evict_one(counting)]
        for kind, name in (("deployment", "web"), ("statefulset", "db")):
            (line,) = self.describe(f"{kind}/{name}")
            last = runs[1][name]
            self.assertRegex(line, r"Normal +Evicted .*\(x2 over ")
            self.assertIn(
                f"old-{name}: evicted pod {last['name']} from {last['node']}: {last['reason']}", line
            )
        runs.append(self.evict_one(self.lab.kubeconfig_for("creating", [READ, KEEP_STATE, EVICT])))
        self.assertEqual(len(self.describe("deployment/web")), 2)
        self.assertEqual(self.evict_one(counting), {})

        report = json.loads(self.history("shop/deploy/web", "-o", "json"))
        rows = report["evictions"]
        keys = ("namespace", "name", "node", "workload", "rule", "reason", "method", "outcome")
        self.assertEqual(
            [[row[k] for k in keys] for row in rows], [[r["web"][k] for k in keys] for r in runs]
        )
        pods = {pod["metadata"]["name"]: pod["spec"]["nodeName"] for pod in self.lab.pods()}
        self.assertEqual([row["landed"] for row in rows], [pods[row["replacement"]] for row in rows])
        self.assertTrue(all(0 <= row["ready_after"] < 20 for row in rows), rows)
        self.assertLessEqual(report["reaches_back_to"], rows[0]["time"])
        self.assertRegex(self.history("--since", "1h"), r"old-web +3 (.|\n)*6 evictions. The history reaches")
        self.assertIn('Did you mean "shop/web"?', self.history("web"))
        self.assertIn("the latest was", self.history("shop/db", "--since", "0"))
        self.assertIn(rows[0]["name"], self.history("-o", "html"))

        gone, new = (f"shop/{rows[0][key]}" for key in ("name", "replacement"))
        explained = self.command("explain", gone, rule=OLD)
        self.assertEqual((explained["gone"], explained["history"]), (True, rows[:1]))
        for pod, words in ((gone, "It was evicted from"), (new, f"It replaced {rows[0]['name']}, which was")):
            self.assertIn(words, self.ebbtide(*self.arguments("explain", pod, rule=OLD)).stdout)
        self.ebbtide(*self.arguments("explain", "shop/never", rule=OLD), status=2)
