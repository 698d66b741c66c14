"""The guards that depend on what lies outside the program: tzdata, and the real controllers."""

import json

from support import objects
from support.lab import Lab, wait_for
from support.program import ProgramTest

WINDOW = """\
apiVersion: ebbtide/v1
kind: Policy
profiles: [default]
rules:
  - use: maintenance-window
    with:
      from: {}
      to: 05:00
      time_zone: {}
"""


class WindowTest(ProgramTest):
    def policy(self, start="22:00", zone="Europe/Berlin"):
        return self.write("policy.yaml", WINDOW.format(start, zone)).name

    def test_bare_times_are_times_and_the_machines_zone_does_not_count(self):
        cluster = [objects.node("n1"), *objects.with_pods(objects.replica_set("web"))]
        snapshot = self.write("cluster.json", objects.listing(cluster))
        argv = ("plan", "--policy", self.policy(), "--snapshot", snapshot, "--now", "2099-01-15T13:00:00Z")
        (held,) = self.report(*argv, env={"TZ": "Asia/Tokyo"})["held"]
        self.assertEqual(held["reason"], "the window opens Thu 22:00 Europe/Berlin, in 8h")

    def test_check_names_the_line_of_a_bad_time_or_zone(self):
        cases = [
            ({"start": "1320"}, r"policy.yaml:7: .*from must be a time of day in quotes"),
            ({"start": "25:00"}, r'policy.yaml:7: .*not "25:00"'),
            ({"zone": "europe/berlin"}, r'policy.yaml:9: .*did you mean "Europe/Berlin"'),
        ]
        for fields, message in cases:
            with self.subTest(fields):
                self.assertRegex(
                    self.ebbtide("check", "--policy", self.policy(**fields), status=2).stderr, message
                )

    def test_without_tzdata_only_utc_works(self):
        bare = {"TZDIR": self.dir}
        self.assertIn(
            "install tzdata", self.ebbtide("check", "--policy", self.policy(), env=bare, status=2).stderr
        )
        self.ebbtide("check", "--policy", self.policy(zone="UTC"), env=bare)


class RolloutTest(ProgramTest):
    def test_pods_are_held_during_a_rollout_and_go_after_it(self):
        rules = ({"use": "rollout-in-progress"}, {"use": "pod-lifetime", "with": {"max_age": "1h"}})
        policy = self.write("policy.json", objects.policy(*rules))
        with Lab([objects.node("n1")], controllers=True) as lab:
            flags = ("--policy", policy, "--kubeconfig", lab.kubeconfig)

            def change_template(release):
                patch = json.dumps({"spec": {"template": {"metadata": {"labels": {"release": release}}}}})
                lab.kubectl("patch", "deployment/web", "statefulset/db", "--patch", patch)

            def plan():
                return self.report("plan", *flags, "--now", objects.ago(-objects.DAY))

            def rolling():
                reasons = {held["reason"] for held in plan()["held"] if held["by"] == "rollout-in-progress"}
                return {reason.partition(" is rolling out")[0] for reason in reasons}

            database = objects.stateful_set("db", replicas=2)
            database["spec"]["updateStrategy"] = {"type": "RollingUpdate"}
            lab.create(objects.deployment("web", replicas=2), database)
            lab.settle()
            wait_for("the first rollout to end", lambda: not rolling())

            lab.kubelet.never_ready = lambda pod: "release" in pod["metadata"]["labels"]
            change_template("broken")
            wait_for("both rollouts", lambda: rolling() == {"Deployment web", "StatefulSet db"})
            self.assertEqual(plan()["evictions"], [])

            wait_for(
                "both new pods",
                lambda: lab.kubectl("get", "pods", "-l", "release", "-o", "name").count("pod/") == 2,
            )
            lab.kubelet.never_ready = lambda _pod: False
            lab.kubectl("delete", "pods", "-l", "release", "--wait=false")
            lab.kubectl("rollout", "status", "deployment/web", "statefulset/db", "--timeout=60s")
            lab.settle()
            lab.age_pods(objects.DAY)
            outcomes = [eviction["outcome"] for eviction in self.report("run", *flags)["evictions"]]
            self.assertEqual(outcomes, ["evicted"] * 4, "an eviction was taken for a rollout")


class ReplacementTest(ProgramTest):
    def held(self, lab):
        policy = self.write("policy.json", objects.policy({"use": "pod-lifetime", "with": {"max_age": "1h"}}))
        flags = ("--policy", policy, "--kubeconfig", lab.kubeconfig, "--now", objects.ago(-objects.DAY))
        return {held["name"]: held["by"] for held in self.report("plan", *flags)["held"]}

    def test_a_quota_keeps_a_pod_exactly_if_the_server_would_refuse_its_replacement(self):
        best_effort, long_lived = {"scopes": ["BestEffort"]}, {"scopes": ["NotTerminating"]}
        # The key, its limit, what is used with the pod and without it, the scope, and whether it refuses.
        cases = [
            ("requests.cpu", "1", "1", "900m", {}, False),
            ("requests.cpu", "1", "1001m", "901m", {}, True),
            ("limits.memory", "1Gi", "0", "0", {}, True),
            ("limits.ephemeral-storage", "1Gi", "2Gi", "2Gi", {}, False),
            ("pods", "1", "2", "1", best_effort, False),
            ("pods", "1", "2", "1", long_lived, True),
        ]
        web, pod = objects.with_pods(objects.replica_set("web"))
        replacement = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "next"}, "spec": pod["spec"]}

        def quota(key, hard, used, scope):
            spec, status = {"hard": {key: hard}, **scope}, {"hard": {key: hard}, "used": {key: used}}
            return objects.resource("v1", "ResourceQuota", "q", "default", spec=spec, status=status)

        with Lab([objects.node("n1"), web, pod]) as lab:

            def is_refused():
                return lab.api("POST", "/api/v1/namespaces/default/pods?dryRun=All", replacement)[0] == 403

            for key, hard, before, after, scope, refuses in cases:
                with self.subTest(key=key, used=before, scope=scope):
                    # Admission lags behind etcd, so each case starts from the opposite answer.
                    lab.seed([quota("pods", "9" if refuses else "0", "0", {})])
                    wait_for("the opposite answer", lambda refuses=refuses: is_refused() != refuses)
                    lab.seed([quota(key, hard, after, scope)])
                    wait_for("the server's answer", lambda refuses=refuses: is_refused() == refuses)
                    lab.seed([quota(key, hard, before, scope)])
                    lab.await_cache("/api/v1/resourcequotas")
                    self.assertEqual(self.held(lab), {"web-0": "resource-quota"} if refuses else {})

    def test_under_on_delete_only_the_pods_of_the_old_template_are_kept(self):
        with Lab([objects.node("n1")], controllers=True) as lab:
            lab.create(objects.stateful_set("db", replicas=2))
            lab.settle()
            self.assertEqual(self.held(lab), {})

            patch = json.dumps({"spec": {"template": {"metadata": {"labels": {"release": "next"}}}}})
            lab.kubectl("patch", "statefulset/db", "--patch", patch)
            lab.kubectl("wait", "statefulset/db", "--for=jsonpath={.status.observedGeneration}=2")
            lab.kubectl("delete", "pod/db-1")
            wait_for("the new pod", lambda: lab.kubectl("get", "pods", "-l", "release", "-o", "name"))
            lab.settle()
            self.assertEqual(self.held(lab), {"db-0": "staged-update"})

    def test_one_run_renews_every_pod_of_an_ordered_set(self):
        policy = self.write("policy.json", objects.policy({"use": "pod-lifetime", "with": {"max_age": "1h"}}))
        database = objects.stateful_set("db", replicas=3)
        database["spec"]["podManagementPolicy"] = "OrderedReady"
        with Lab([objects.node("n1")], controllers=True) as lab:
            lab.create(database)
            lab.settle()
            lab.age_pods(objects.DAY)
            lab.kubelet.ready_delay = 2
            report = self.report("run", "--policy", policy, "--kubeconfig", lab.kubeconfig)
            self.assertEqual([row["name"] for row in report["evictions"]], ["db-0", "db-1", "db-2"])
