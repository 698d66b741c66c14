"""`ebbtide eval`: which pods it lists, with what values, and how it fails."""

import json

from support import objects
from support.lab import Lab
from support.program import ProgramTest, names

EXAMPLE = "pod.restarts > 5 and pod.node.labels.pool"
EVERY_POD = ["kube-system/dns", "shop/done", "shop/waiting", "shop/web-0", "shop/web-1"]


def restarted(pod, count):
    status = {"name": "main", "restartCount": count, "ready": True, "image": "example/app", "imageID": ""}
    pod["status"]["containerStatuses"] = [status]
    return pod


def cluster():
    owner, first, second = objects.with_pods(objects.replica_set("web", "shop", 2))
    return [
        objects.node("n1", {"pool": "spot"}),
        objects.namespace("shop"),
        objects.namespace("kube-system"),
        owner,
        first,
        restarted(second, 9),
        restarted(objects.pod("waiting", "shop", node=None, phase="Pending", ready=False), 6),
        objects.pod("done", "shop", phase="Succeeded"),
        objects.pod("dns", "kube-system"),
        objects.budget("web", "shop", minAvailable=2),
        objects.resource("v1", "ConfigMap", "limits", "shop", data={"most": "3"}),
    ]


class FileTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.source = ["--snapshot", self.write("cluster.json", objects.listing(cluster()))]

    def eval(self, expression, *flags, **options):
        return self.report("eval", expression, *self.source, *flags, **options)

    def test_no_guard_budget_or_phase_hides_a_pod(self):
        self.assertEqual(names(self.eval("true")["matches"]), EVERY_POD)
        (row,) = self.eval("not pod.node")["matches"]
        self.assertEqual(
            row, {"namespace": "shop", "name": "waiting", "node": None, "workload": None, "value": True}
        )

    def test_looking_into_the_node_of_an_unscheduled_pod_skips_that_pod(self):
        result = self.eval(EXAMPLE, "--now=2026-01-15T12:00:00Z")
        match = {"namespace": "shop", "name": "web-1", "node": "n1", "value": "spot"}
        match["workload"] = {"kind": "ReplicaSet", "name": "web"}
        self.assertEqual(
            result, {"now": "2026-01-15T12:00:00Z", "pods": 5, "skipped": 1, "matches": [match], "errors": []}
        )
        self.assertEqual(
            self.ebbtide("eval", EXAMPLE, *self.source).stdout,
            "Matches (1)\n  POD         NODE  VALUE\n  shop/web-1  n1    spot\n\n"
            "It holds for 1 of 5 pods.\nSkipped 1 unscheduled pod, for which pod.node is nil.\n",
        )

    def test_any_other_mistake_about_an_unscheduled_pod_is_an_error(self):
        result = self.eval("not pod.node and pod.owner.kind", status=1)
        self.assertEqual((result["skipped"], result["errors"][0]["pod"]), (0, "shop/waiting"))

    def test_values_keep_their_types(self):
        for expression, expected in [
            ("0", 0),
            ("''", ""),
            ("'9'", "9"),
            ("pod.restarts", 9),
            ("pod.requests.cpu", 0.1),
            ("pod.ready -- a comment", True),
            ("pod.labels", {"app": "web"}),
            ("pod.annotations", {}),
            ("pod.requests", {"cpu": 0.1, "memory": 128 << 20, "pods": 1}),
            ("pod.workload.pods", ["shop/web-0", "shop/web-1"]),
            ("cluster:list('v1/Pod', 'absent')", []),
            ("{ pod.labels.absent, pod.node, pod.workload }", [None, "n1", "ReplicaSet shop/web"]),
            (
                "{ up = pod.terminating, far = { 1/0, -1/0, 0/0 } }",
                {"up": False, "far": ["inf", "-inf", "nan"]},
            ),
            ("ebbtide.duration('1m')", 60),
        ]:
            with self.subTest(expression):
                (row,) = self.eval(f"pod.name == 'web-1' and {expression}")["matches"]
                self.assertEqual(json.dumps(row["value"]), json.dumps(expected, sort_keys=True))

    def test_a_relative_tzdir_is_not_taken_for_utc(self):
        (self.dir / "zones").symlink_to("/usr/share/zoneinfo")
        result = self.eval("ebbtide.local_time(0, 'Asia/Tokyo').hour", env={"TZDIR": "zones"})
        self.assertEqual(result["matches"][0]["value"], 9)

    def test_a_long_list_is_not_cut(self):
        pods = json.dumps(objects.listing(objects.pod(f"p-{i}") for i in range(300)))
        done = self.ebbtide("eval", "pod.age > 0", "--snapshot=-", stdin=pods)
        self.assertEqual((done.stdout.count("default/p-"), done.stderr), (300, ""))

    def test_a_missing_kind_is_warned_of_if_the_expression_reads_it(self):
        pods = json.dumps(objects.listing([objects.pod("a")]))
        for expression, kind in [
            ("pod.node.ready", "v1/Node"),
            ("#cluster:list('v1/Node') == 0", "v1/Node"),
            ("#cluster:list('apps/v1/Deployment') == 0", "apps/v1/Deployment"),
        ]:
            with self.subTest(expression):
                self.assertIn(kind, self.ebbtide("eval", expression, "--snapshot=-", stdin=pods).stderr)

    def test_a_slimmed_pod_is_not_judged_by_what_it_lost(self):
        cut = self.ebbtide("snapshot", "--pod=shop/web-1", *self.source).stdout
        done = self.ebbtide("eval", "not pod.spec.containers[1].image", "--snapshot=-", stdin=cut)
        self.assertEqual(done.stdout, "It holds for 0 of 4 pods.\n")
        self.assertIn("left out 1 slimmed pod", done.stderr)

    def test_bad_input_is_refused_before_the_cluster_is_looked_for(self):
        for argv, expected in [
            (["pod.age >"], "expression:1: unexpected symbol near <eof>"),
            (["pod.name = 'a'"], "write == to compare"),
            (["pod.name != 'a'"], "write ~= for !="),
            (["pod.name, pod.age"], "write { a, b }"),
            ([""], "exactly one expression"),
            (["1) or (2"], "near ')'"),
            (
                ["true", "--needs", "services"],
                '--needs: the value must be a kind such as "apps/v1/Deployment"',
            ),
        ]:
            with self.subTest(argv):
                done = self.ebbtide("eval", *argv, "--kubeconfig=absent", status=2)
                self.assertIn(expected, done.stderr)
                self.assertEqual((done.stdout, done.stderr.count("\n")), ("", 1))

    def test_each_message_is_reported_once_with_a_count_beside_the_matches(self):
        expression = "pod.finished and error('over') or pod.owner.kind"
        result = self.eval(expression, status=1)
        self.assertEqual(names(result["matches"]), ["shop/web-0", "shop/web-1"])
        nil_owner = "expression:1: attempt to index a nil value (field 'owner')"
        self.assertEqual(
            [(e["count"], e["pod"]) for e in result["errors"]], [(2, EVERY_POD[0]), (1, "shop/done")]
        )
        self.assertIn(nil_owner, result["errors"][0]["message"])
        self.assertEqual(result["errors"][1]["message"], "expression:1: over")
        done = self.ebbtide("eval", expression, *self.source, status=1)
        self.assertRegex(done.stdout, r"2 pods +kube-system/dns +expression:1: attempt to index")
        self.assertIn("failed for 3 pods", done.stderr)

    def test_it_runs_in_the_sandbox_of_a_rule(self):
        for expression, expected in [
            ("os.time()", "the time is cluster.now"),
            ("pod.restart", 'expression:1: a pod has no field "restart"; did you mean "restarts"?'),
            ("cluster:list('v1/ConfigMap')", "add --needs v1/ConfigMap"),
            ("cluster.list", "is a function"),
            ("(function() local t = {} t[1] = t return t end)()", "holds itself"),
        ]:
            with self.subTest(expression):
                (error,) = self.eval(expression, status=1)["errors"]
                self.assertIn(expected, error["message"])
                self.assertEqual(error["count"], 5)

    def test_a_loop_a_hang_and_a_glutton_are_stopped_and_nothing_is_listed(self):
        for work, expected in [
            ("(function() while true do end end)()", "took over 2s of time"),
            ("('a'):rep(100):find(('a*'):rep(20) .. 'b')", "hung in one call"),
            ("('a'):rep(1e9)", "of memory"),
        ]:
            with self.subTest(work):
                result = self.eval(f"pod.name == 'dns' or {work}", status=1)
                self.assertEqual(result["matches"], [])
                (error,) = result["errors"]
                self.assertIn(expected, error["message"])

    def test_prints_go_to_standard_error_and_control_characters_stay_text(self):
        done = self.ebbtide("eval", r"pod.name == 'dns' and (print('\27[2J') or '\27[1m\n')", *self.source)
        self.assertIn(r"kube-system/dns: \x1b[2J", done.stderr)
        self.assertIn(r"n1    \x1b[1m\n", done.stdout)


class ClusterTest(ProgramTest):
    @classmethod
    def setUpClass(cls):
        cls.lab = Lab(cluster()).__enter__()
        cls.addClassCleanup(cls.lab.__exit__)

    def values(self, *argv, kubeconfig=None):
        result = self.report("eval", *argv, "--kubeconfig", kubeconfig or self.lab.kubeconfig)
        return {row["name"]: row["value"] for row in result["matches"]}

    def test_reads_pods_nodes_and_workloads(self):
        self.assertEqual(self.values(EXAMPLE), {"web-1": "spot"})
        self.assertEqual(self.values("pod.workload and pod.workload.replicas"), {"web-0": 2, "web-1": 2})

    def test_needs_fetches_another_kind_which_must_exist(self):
        expression = "pod.finished and cluster:get('v1/ConfigMap', 'limits', pod.namespace).data.most"
        self.assertEqual(self.values(expression, "--needs=v1/ConfigMap"), {"done": "3"})
        done = self.ebbtide("eval", "1", "--needs=v1/Absent", "--kubeconfig", self.lab.kubeconfig, status=1)
        self.assertIn("Absent", done.stderr)

    def test_leave_to_list_pods_is_enough_unless_the_expression_reads_more(self):
        config = self.lab.kubeconfig_for(
            "pods", [{"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}]
        )
        self.assertEqual(self.values("pod.finished", kubeconfig=config), {"done": True})
        self.assertIn("nodes", self.ebbtide("eval", EXAMPLE, "--kubeconfig", config, status=1).stderr)
        jobless = "#cluster:list('batch/v1/Job') == 0"
        self.assertIn("jobs", self.ebbtide("eval", jobless, "--kubeconfig", config, status=1).stderr)
