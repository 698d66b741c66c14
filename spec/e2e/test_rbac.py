"""`ebbtide rbac`: what it prints, and that the real API server finds it enough and none of it spare."""

import json
import re

from support import objects
from support.installing import SECRET_POLICY, grants, parse_yaml, tool, wait_until_in_force
from support.moving import EVEN, MovingTest, crowded, fates, shunned
from support.program import ROOT, ProgramTest, ebbtide

OLD = {"use": "pod-lifetime", "with": {"max_age": "1h"}}
EVICTING = {
    ("*", "", "pods/eviction", "*", "create"),
    ("*", "events.k8s.io", "events", "*", "create"),
    *(("*", "", "events", "*", verb) for verb in ("get", "patch")),
}
PATCHING = {("*", "", "nodes", "*", "patch")}
GATING = {("*", "", resource, "*", "patch") for resource in ("pods", "pods/status")}
SURGING = {("*", "", "pods", "*", verb) for verb in ("patch", "delete")} | {
    ("*", "apps", "replicasets/finalizers", "*", "update")
}


def keeping(namespace, group, resource, name):
    verbs = {"get": name, "update": name, "create": "*"}
    return {(namespace, group, resource, limit, verb) for verb, limit in verbs.items()}


def state(namespace):
    names = ("ebbtide-state", "ebbtide-history")
    return {grant for name in names for grant in keeping(namespace, "", "configmaps", name)}


def needing(test, kinds):
    """The path of a policy whose rule reads those kinds."""
    listed = ", ".join(map(json.dumps, kinds))
    test.write("mine.lua", f'return {{ summary = "Reads.", needs = {{ {listed} }}, evict = function() end }}')
    return test.write("needing.json", objects.policy({"use": "./mine.lua"}))


class PrintingTest(ProgramTest):
    def roles(self, policy, *flags):
        return self.report("rbac", "--policy", self.write("policy.json", policy), *flags)["items"]

    def test_beyond_reading_it_grants_only_what_policy_and_flags_call_for(self):
        old, steering = objects.policy(OLD), objects.policy(EVEN, steer=True)
        lease = ["--leader-elect-resource-namespace=ops", "--leader-elect-resource-name=turn"]
        reading_state = {(None, "", "configmaps", "ebbtide-state", "get")}
        secret = {("watching", "", "secrets", "reader", "get")}
        route = {("watching", "route.openshift.io", "routes", "front", "get")}
        leases = ("coordination.k8s.io", "leases")
        usual = EVICTING | state(None)
        cases = [
            (old, [], usual),
            (old, lease, usual),
            (old, ["--dry-run", "--leader-elect"], reading_state),
            (old, ["--leader-elect"], usual | keeping("kube-system", *leases, "descheduler")),
            (old, ["--leader-elect", *lease], usual | keeping("ops", *leases, "turn")),
            ({**old, "breaker": False}, [], usual),
            (objects.descheduler_policy("PodLifeTime", {"maxPodLifeTimeSeconds": 60}), [], usual),
            (steering, [], EVICTING | PATCHING | state(None)),
            (steering, ["--service-account=ops/a"], EVICTING | PATCHING | state("ops")),
            (steering, ["--service-account=ops/a", "--state-namespace=b"], EVICTING | PATCHING | state("b")),
            ({**old, "method": "surge"}, [], usual | SURGING),
            (objects.policy(OLD | {"method": "surge"}), [], usual | SURGING),
            ({**steering, "steer": "exact"}, [], usual | GATING),
            ({**steering, "steer": "exact", "method": "surge"}, ["--dry-run"], reading_state),
            (steering, ["--dry-run"], reading_state),
            ({**steering, "dry_run": True}, ["--leader-elect"], reading_state),
            (SECRET_POLICY, ["--dry-run"], reading_state | secret | route),
            (SECRET_POLICY, ["--dry-run", "--prometheus-url=http://127.0.0.1"], reading_state | secret),
            ({**SECRET_POLICY, "rules": [OLD]}, ["--dry-run"], reading_state),
            (objects.kube_descheduler("LifecycleAndUtilization"), [], reading_state),
        ]
        for policy, flags, expected in cases:
            with self.subTest(policy=policy, flags=flags):
                granted = grants(self.roles(policy, *flags))
                self.assertEqual({grant for grant in granted if grant[-1] not in {"list", "watch"}}, expected)

    def test_yaml_and_json_hold_the_same_objects_also_with_names_that_look_like_other_types(self):
        flags = ["--policy", self.write("policy.json", SECRET_POLICY), "--service-account", "no/123"]
        printed = parse_yaml(self.ebbtide("rbac", *flags).stdout)
        self.assertEqual(printed, self.report("rbac", *flags)["items"])
        self.assertEqual(
            printed[1]["subjects"], [{"kind": "ServiceAccount", "namespace": "no", "name": "123"}]
        )
        self.assertEqual(len({(item["kind"], item["metadata"]["name"]) for item in printed}), 8)

    def test_the_breaker_reads_workloads_and_a_snapshot_may_lack_them(self):
        foreign = objects.descheduler_policy("PodLifeTime", {"maxPodLifeTimeSeconds": 60})
        text = self.ebbtide("convert", self.write("old.json", foreign)).stdout
        self.assertIn("ebbtide-state", text)
        (converted,) = parse_yaml(text + "metadata: {name: a}\n")
        del converted["metadata"]
        without = grants(self.roles(converted | {"breaker": False}))
        workloads = {"deployments", "replicasets", "statefulsets", "jobs", "replicationcontrollers"}
        for policy in (foreign, converted, converted | {"breaker": True}):
            self.assertEqual({grant[2] for grant in grants(self.roles(policy)) - without}, workloads)
        snapshot = self.write("snapshot.json", objects.listing([objects.node("n1"), objects.node("n2")]))
        done = self.ebbtide("plan", "--policy", "old.json", "--snapshot", snapshot)
        self.assertIn("the snapshot lacks these kinds", done.stderr)
        self.assertNotIn("apps/v1", done.stderr)

    def test_only_an_account_brings_bindings(self):
        self.assertEqual([item["kind"] for item in self.roles(objects.policy(EVEN))], ["ClusterRole", "Role"])

    def test_a_custom_kind_gets_the_regular_plural_and_a_warning(self):
        plurals = {"Cluster": "clusters", "Policy": "policies", "Gateway": "gateways", "Mesh": "meshes"}
        done = self.ebbtide("rbac", "--policy", needing(self, [f"a.example/v1/{kind}" for kind in plurals]))
        granted = grants(parse_yaml(done.stdout))
        for kind, plural in plurals.items():
            self.assertIn(("*", "a.example", plural, "*", "list"), granted)
            self.assertIn(f'a.example/v1/{kind} is taken to be "{plural}"', done.stderr)

    def test_a_kind_cannot_smuggle_in_a_wildcard(self):
        for kind in ("*/v1/Pod", "v1/*"):
            self.assertEqual(self.ebbtide("rbac", "--policy", needing(self, [kind]), status=2).stdout, "")

    def test_bad_flags_are_named_and_nothing_is_printed(self):
        accounts = ["a", "a/", "/a", "a/b/c", "A/b", "a.b/c", "a/b:c", "a/b-", "a/b..c", "a" * 64 + "/b"]
        cases = [
            *(("--service-account", account) for account in accounts),
            ("--state-namespace", "*"),
            ("--leader-elect-resource-namespace", "A"),
            ("--leader-elect-resource-name", "a b"),
            ("--output", "table"),
        ]
        for flag, value in cases:
            with self.subTest(flag=flag, value=value):
                done = self.ebbtide("rbac", flag, value, status=2)
                self.assertEqual(done.stdout, "")
                self.assertIn(flag, done.stderr)


class ServerTest(MovingTest):
    def account(self, name, *flags):
        """Applies what rbac prints, and returns the objects and the account's token."""
        done = self.ebbtide("rbac", *flags, "--service-account", f"default/{name}")
        self.assertRegex(done.stderr, r"^(warning: these roles can change the image of any pod.*\n)?$")
        self.lab.create(objects.resource("v1", "ServiceAccount", name, "default"))
        self.lab.kubectl("apply", "-f", "-", stdin=done.stdout)
        token = self.lab.kubectl("create", "token", name).strip()
        roles = parse_yaml(done.stdout)
        wait_until_in_force(self.lab, token, roles)
        return roles, token

    def run_as(self, token, *flags):
        """Returns the report, and how many requests the server forbade.

        Like a pod, it knows where its state is, and so does not look for it in every namespace.
        """
        kubeconfig = self.lab.write_kubeconfig("limited", {"token": token})
        before = self.forbidden()
        done = ebbtide("run", *flags, "--kubeconfig", kubeconfig, "--state-namespace=default", "-o", "json")
        self.log = done.stderr
        return json.loads(done.stdout or "null"), self.forbidden() - before

    def forbidden(self):
        lines = self.lab.api("GET", "/metrics")[1].decode().splitlines()
        counts = [line for line in lines if line.startswith("authorization_attempts_total{")]
        self.assertTrue(counts)
        return sum(float(line.split()[-1]) for line in counts if '"allowed"' not in line)

    def test_every_kind_of_the_server_gets_its_real_resource_name(self):
        versions = [
            "v1",
            *(g["preferredVersion"]["groupVersion"] for g in self.lab.api("GET", "/apis")[1]["groups"]),
        ]
        served = {
            f"{version}/{entry['kind']}": (version.rpartition("/")[0], entry["name"])
            for version in versions
            for entry in self.lab.api("GET", f"/apis/{version}" if "/" in version else "/api/v1")[1][
                "resources"
            ]
            if "list" in entry["verbs"]
        }
        done = self.ebbtide("rbac", "--dry-run", "--policy", needing(self, served))
        granted = {grant[1:3] for grant in grants(parse_yaml(done.stdout))}
        of_kubevirt = {("kubevirt.io", "kubevirts"), ("kubevirt.io", "virtualmachineinstances")}
        self.assertEqual(granted, {*served.values(), *of_kubevirt})
        self.assertEqual(done.stderr, "")

    def test_every_shipped_profile_runs_and_is_forbidden_nothing(self):
        evicted = 0
        self.lab.create(objects.namespace("openshift-monitoring"))
        self.populate([objects.node("n1"), *objects.with_pods(objects.stateful_set("db", replicas=2))])
        for name in (profile["name"] for profile in self.report("profiles")):
            with self.subTest(name):
                if name == "default":
                    self.lab.age_pods(40 * objects.DAY)
                _roles, token = self.account(name, "--profile", name)
                report, forbidden = self.run_as(token, "--profile", name)
                self.assertEqual(forbidden, 0, self.log)
                self.assertEqual([row for row in report["errors"] if "the Route" not in row["message"]], [])
                evicted += len(report["evictions"])
        self.assertGreaterEqual(evicted, 2)

    def test_a_steering_policy_needs_each_of_its_rules_and_no_other(self):
        flags = ["--policy", self.write("policy.json", objects.policy(EVEN, steer=True))]
        roles, token = self.account("steering", *flags)
        self.populate(shunned())
        report, forbidden = self.run_as(token, *flags)
        self.assertEqual((fates(report), forbidden), ([("evicted", "n2", True)], 0), self.log)

        self.populate(shunned())
        # The last rule, which creates the state, is left to the next test.
        cases = [(role, rule) for role in roles for rule in role.get("rules", [])][:-1]
        # This server has no KubeVirt, so nothing asks for its kinds.
        cases = [(role, rule) for role, rule in cases if rule["apiGroups"] != ["kubevirt.io"]]
        # Only a repeat is counted, which test_history.py shows.
        cases = [(role, rule) for role, rule in cases if rule["verbs"] != ["get", "patch"]]
        for role, rule in cases:
            with self.subTest(rule):
                if self.layout()["n2"]:
                    self.populate(shunned())
                lesser = {**role, "rules": [other for other in role["rules"] if other is not rule]}
                self.lab.kubectl("apply", "-f", "-", stdin=json.dumps(objects.listing([*roles, lesser])))
                wait_until_in_force(self.lab, token, [{**role, "rules": [rule]}], allowed=False)
                reads = {"list", "get"} & set(rule["verbs"]) and rule.get("resourceNames") != [
                    "ebbtide-history"
                ]
                dry = ["--dry-run"] if reads else []
                self.assertGreater(self.run_as(token, *flags, *dry)[1], 0, self.log)

    def test_the_state_of_a_miss_is_created_or_updated(self):
        rule = {**OLD, "fit": "unmatched", "match": {"node_selector": "pool=old"}}
        flags = ["--policy", self.write("policy.json", objects.policy(rule))]
        roles, token = self.account("missing", *flags)
        ballast = objects.pod("ballast", node="n2", cpu="8", memory="32Gi")
        items = [*crowded(replicas=2), objects.node("n2"), ballast]
        for node in items[:2]:
            node["metadata"]["labels"]["pool"] = "old"

        def miss(*more):
            self.populate([*items, *more])
            forbidden = self.run_as(token, *flags)[1]
            kept = self.state()
            return forbidden > 0, bool(kept and json.loads(kept["state.json"])["back_offs"])

        self.assertEqual(miss(), (False, True), self.log)
        self.assertEqual(miss(objects.resource("v1", "ConfigMap", "ebbtide-state", "default")), (False, True))
        role = next(item for item in roles if item["kind"] == "Role")
        creating = role["rules"].pop()
        self.lab.kubectl("apply", "-f", "-", stdin=json.dumps(role))
        wait_until_in_force(self.lab, token, [{**role, "rules": [creating]}], allowed=False)
        self.assertEqual(miss(), (True, False), self.log)
        self.assertEqual(self.kubelet.removed(), [])

    def test_the_manuals_roles_for_pausing_reach_the_state_and_no_other_config_map(self):
        text = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/installing.md").read_text(), re.DOTALL)[1]
        kept = objects.resource("v1", "ConfigMap", "ebbtide-state", "ebbtide")
        del kept["metadata"]["uid"]
        self.lab.create(objects.namespace("ebbtide"), kept)
        self.lab.create(objects.resource("v1", "ConfigMap", "other", "ebbtide"))
        self.lab.kubectl("apply", "-f", "-", stdin=text)
        for command in re.findall(r"^kubectl (create .*)", (ROOT / "docs/installing.md").read_text(), re.M):
            self.lab.kubectl(*command.split())

        def allowed(*words, stdin=""):
            person = ["--kubeconfig", self.lab.kubeconfig, "--as=someone", "--as-group=on-call"]
            try:
                tool("kubectl", *person, *words, stdin=stdin)
            except AssertionError as refusal:
                self.assertIn("Forbidden", str(refusal))
                return False
            return True

        finding = ("get", "configmaps", "-A", "--field-selector=metadata.name=ebbtide-state")
        self.lab.wait_for("the right to find it", lambda: allowed(*finding))
        self.lab.wait_for("the right to write it", lambda: allowed("replace", "-f-", stdin=json.dumps(kept)))
        self.assertFalse(allowed("get", "configmaps", "-A"))
        self.assertFalse(allowed("get", "configmap", "other", "-n", "ebbtide"))

    def test_the_token_for_prometheus_can_be_read(self):
        secret = objects.resource("v1", "Secret", "reader", "watching", stringData={"token": "open-sesame"})
        self.lab.create(objects.namespace("watching"), secret)
        self.populate(crowded())
        url = self.lab.closed_url()
        flags = ["--policy", self.write("policy.json", SECRET_POLICY), "--prometheus-url", url]
        report, forbidden = self.run_as(self.account("asking", *flags)[1], *flags)
        self.assertEqual(forbidden, 0)
        self.assertIn(url.removeprefix("http://"), report["errors"][0]["message"])
