"""What the Helm chart and the kustomize folders render, without a cluster."""

import itertools
import json
import re
import shutil

from support import objects
from support.installing import (
    CHART,
    DEFAULT,
    EVICTING,
    IMAGE,
    KINDS,
    RULE,
    STAGES,
    arguments_of,
    grants,
    kustomize,
    only,
    parse_yaml,
    render,
    template_of,
    tool,
)
from support.moving import EVEN
from support.program import ROOT, ProgramTest

SETTINGS = {"steering": {"steer": True}, "surge": {"method": "surge"}, "webhook": {"steer": "exact"}}
SETTINGS["cordon"] = {"profiles": ["consolidate"], "override": {"consolidate": {"method": "evict"}}}
INSTALLS = [pair for pair in itertools.product(KINDS, STAGES) if pair != ("CronJob", "webhook")]
HOOK, CONFINEMENT = "MutatingWebhookConfiguration", "ValidatingAdmissionPolicy"
METRICS = {
    "use": "low-node-utilization",
    "with": {"source": "metrics", "thresholds": {"cpu": 20}, "target_thresholds": {"cpu": 70}},
}


def using(rule, **more):
    """The text of a policy with one entry."""
    return json.dumps(objects.policy({"use": rule, **more}))


def as_data(policy):
    (item,) = parse_yaml(
        policy + "\nmetadata: {name: a}\n"
        if policy[0] != "{"
        else json.dumps(json.loads(policy) | {"metadata": {"name": "a"}})
    )
    return item


class RenderingTest(ProgramTest):
    def test_the_chart_passes_lint_and_has_the_programs_version(self):
        for kind in KINDS:
            tool("helm", "lint", "--strict", CHART, "--set", f"image={IMAGE},kind={kind}")
        version = re.search(r"^appVersion: (\S+)", tool("helm", "show", "chart", CHART), re.MULTILINE)[1]
        self.assertIn(version, self.ebbtide("version").stdout.split())

    def needed(self, arguments, settings):
        """What `ebbtide rbac` grants for these arguments of run, over all that ships."""
        profiles = [
            profile["name"] for profile in self.report("profiles") if profile["name"] != "consolidate"
        ]
        kinds = sorted({kind for rule in self.report("rules") for kind in rule["needs"]})
        listed = ", ".join(map(json.dumps, kinds))
        self.write(
            "all.lua", f'return {{ summary = "Reads.", needs = {{ {listed} }}, evict = function() end }}'
        )
        policy = self.write("policy.json", objects.policy(EVEN, METRICS, {"use": "./all.lua"}, **settings))
        flags = [word for word in arguments if word.startswith(("--dry-run", "--leader-elect"))]
        flags += ["--service-account=ops/ebbtide", "--prometheus-url=http://127.0.0.1"]
        sources = [f"--policy={policy}", *(f"--profile={name}" for name in profiles)]
        return set().union(*(grants(self.report("rbac", source, *flags)["items"]) for source in sources))

    def test_chart_and_kustomize_agree_and_grant_exactly_what_rbac_prints(self):
        for kind, stage in INSTALLS:
            with self.subTest(kind=kind, stage=stage):
                chart, built = render(kind=kind, **STAGES[stage]), kustomize(self, kind, stage)
                arguments = arguments_of(chart)
                self.assertEqual("--dry-run" in arguments, stage == "dry")
                self.assertEqual("--leader-elect" in arguments, kind == "Deployment")
                self.assertEqual(grants(chart), self.needed(arguments, SETTINGS.get(stage, {})))
                self.assertEqual(grants(built), grants(chart))
                self.assertEqual(only(built, "ConfigMap")["data"], only(chart, "ConfigMap")["data"])
                container = template_of(built)["spec"]["containers"][0]
                container["args"] = arguments_of(built)
                container.pop("env", None)
                for items in (chart, built):
                    del template_of(items)["metadata"]["labels"]
                    only(items, kind)["spec"].pop("selector", None)
                    only(items, kind)["spec"].get("jobTemplate", {}).pop("metadata", None)
                self.assertEqual(only(built, kind)["spec"], only(chart, kind)["spec"])

    def test_the_pod_names_no_user_writes_nowhere_and_mounts_its_policy_whole(self):
        spec = template_of(render())["spec"]
        self.assertNotRegex(json.dumps(spec), "runAsUser|runAsGroup|fsGroup|subPath")
        self.assertTrue(spec["containers"][0]["securityContext"]["readOnlyRootFilesystem"])

    def test_a_dry_run_may_write_nothing_even_with_steering(self):
        items = render(steering=True, cordon=True, surge=True, webhook={"enabled": True})
        self.assertEqual({grant[-1] for grant in grants(items)}, {"get", "list", "watch"})
        self.assertFalse({item["kind"] for item in items} & {HOOK, CONFINEMENT})

    def test_whoever_may_patch_is_confined_alike_by_chart_and_kustomize(self):
        for stage in ("cordon", "surge", "webhook"):
            chart = render(rbac={"create": False}, **STAGES[stage])
            built = kustomize(self, "Deployment", stage)
            spec = only(chart, CONFINEMENT)["spec"]
            self.assertIn("'system:serviceaccount:ops:ebbtide'", spec["matchConditions"][0]["expression"])
            self.assertEqual(only(built, CONFINEMENT)["spec"], spec)
            for items in (chart, built):
                binding = only(items, CONFINEMENT + "Binding")["spec"]
                self.assertEqual(binding["policyName"], only(items, CONFINEMENT)["metadata"]["name"])

    def test_cert_manager_issues_for_the_service_that_the_webhook_calls(self):
        components = [f"ebbtide/{name}" for name in ("evict", "surge", "webhook", "cert-manager")]
        built = kustomize(self, "Deployment", "webhook", components=components, namePrefix="a-")
        chart = render(release="a", **EVICTING, webhook={"enabled": True, "certManager": True})
        self.assertEqual(only(built, HOOK)["webhooks"], only(chart, HOOK)["webhooks"])
        for items in (chart, built):
            hook, certificate = only(items, HOOK), only(items, "Certificate")
            service = hook["webhooks"][0]["clientConfig"]["service"]
            self.assertEqual((service["name"], service["namespace"]), ("a-ebbtide", "ops"))
            self.assertEqual(
                hook["metadata"]["annotations"]["cert-manager.io/inject-ca-from"], "ops/a-ebbtide"
            )
            names = {only(items, kind)["metadata"]["name"] for kind in ("Service", "Certificate", "Issuer")}
            self.assertEqual(names | {certificate["spec"]["issuerRef"]["name"]}, {"a-ebbtide"})
            self.assertEqual(certificate["spec"]["dnsNames"], ["a-ebbtide.ops.svc"])
            mounted = template_of(items)["spec"]["volumes"][1]["secret"]["secretName"]
            self.assertEqual(certificate["spec"]["secretName"], mounted)

    def test_the_manuals_own_certificate_reaches_the_pod_and_the_webhook(self):
        manual = (ROOT / "docs/operations.md").read_text()
        text = re.search(r"```yaml\n(secretGenerator.*?)```", manual, re.DOTALL)[1]
        (added,) = parse_yaml(text + "apiVersion: v1\nkind: A\nmetadata: {name: a}\n")
        self.write("tls.crt", "certificate")
        self.write("tls.key", "key")
        items = kustomize(
            self, "Deployment", "webhook", **{k: added[k] for k in ("secretGenerator", "replacements")}
        )
        secret = only(items, "Secret")
        self.assertEqual(
            only(items, HOOK)["webhooks"][0]["clientConfig"]["caBundle"], secret["data"]["tls.crt"]
        )
        self.assertEqual(
            template_of(items)["spec"]["volumes"][1]["secret"]["secretName"], secret["metadata"]["name"]
        )

    def test_no_installation_owns_the_state(self):
        for kind, stage in INSTALLS:
            for items in (render(kind=kind, **STAGES[stage]), kustomize(self, kind, stage)):
                self.assertEqual(only(items, "ConfigMap")["metadata"]["name"], "ebbtide")
        self.assertIn("another name", render(release="ebbtide-state", status=1))
        self.assertIn("another name", render(existingConfigMap="ebbtide-state", status=1))

    def test_the_right_to_the_state_follows_its_namespace(self):
        spellings = (
            ["--state-namespace=kept"],
            ["--v", "3", "--state-namespace", "kept", "--log-format=json"],
        )
        for kind, words in itertools.product(KINDS, spellings):
            with self.subTest(kind=kind, words=words):
                usual = grants(render(kind=kind, **EVICTING))
                moved = {("kept", *grant[1:]) if grant[2] == "configmaps" else grant for grant in usual}
                self.assertEqual(grants(render(kind=kind, extraArgs=words, **EVICTING)), moved)

    def test_service_and_monitor_find_the_pod_and_its_port(self):
        chart = render(serviceMonitor={"enabled": True, "labels": {"team": "a"}})
        for items in (chart, kustomize(self, "Deployment", "dry")):
            service, pod = only(items, "Service")["spec"], template_of(items)
            self.assertLessEqual(service["selector"].items(), pod["metadata"]["labels"].items())
            (port,) = pod["spec"]["containers"][0]["ports"]
            self.assertEqual(service["ports"][0]["targetPort"], port["name"])
            self.assertIn(f"--listen=:{port['containerPort']}", arguments_of(items))
        monitor, service = only(chart, "ServiceMonitor"), only(chart, "Service")
        self.assertLessEqual(
            monitor["spec"]["selector"]["matchLabels"].items(), service["metadata"]["labels"].items()
        )
        self.assertEqual(monitor["spec"]["endpoints"][0]["port"], service["spec"]["ports"][0]["name"])
        self.assertEqual(monitor["metadata"]["labels"]["team"], "a")

    def test_values_reach_the_roles_and_the_pod(self):
        rule = {"apiGroups": ["a.example"], "resources": ["things"], "verbs": ["list"]}
        placing = {
            "nodeSelector": {"pool": "infra"},
            "tolerations": [{"operator": "Exists"}],
            "affinity": {"podAntiAffinity": {}},
            "priorityClassName": "high",
            "imagePullSecrets": [{"name": "pull"}],
        }
        items = render(
            rbac={"extraRules": [rule], "extraRoles": {"other": [rule]}},
            serviceAccount={"create": False, "name": "mine"},
            existingConfigMap="own",
            extraArgs=["--log-format=json"],
            podLabels={"team": "a"},
            **placing,
        )
        extra = {(namespace, "a.example", "things", "*", "list") for namespace in ("*", "other")}
        self.assertEqual(grants(items) - grants(render()), extra)
        self.assertEqual([item["subjects"][0]["name"] for item in items if "subjects" in item], ["mine"] * 3)
        self.assertFalse({item["kind"] for item in items} & {"ConfigMap", "ServiceAccount"})
        pod = template_of(items)
        self.assertEqual({key: pod["spec"][key] for key in placing}, placing)
        self.assertEqual(pod["spec"]["volumes"][0]["configMap"], {"name": "own"})
        self.assertEqual(
            (pod["metadata"]["labels"]["team"], arguments_of(items)[-1]), ("a", "--log-format=json")
        )
        self.assertEqual(grants(render(rbac={"create": False})), set())

    def test_bad_values_are_refused_by_name(self):
        cases = [
            ({"image": ""}, "set image"),
            ({"dryrun": False}, "dryrun"),
            ({"dryRun": "false"}, "dryRun"),
            ({"dryRun": None}, "dryRun"),
            ({"dryRun": False}, "needs a policy; add --reuse-values"),
            ({"dryRun": False, "rules": {"a": RULE}}, "needs a policy"),
            ({"dryRun": False, "policy": {}}, "needs a policy"),
            ({"policy": [{"use": "duplicates"}]}, "policy"),
            ({"policy": {"rules": [{"use": "./a.lua"}]}}, "--set-file rules.a=a.lua"),
            (EVICTING | {"policy": {"rules": [EVEN], "steer": True}}, "steering=true"),
            (
                EVICTING
                | {"policy": {"profiles": ["default"], "override": {"pod-lifetime": {"method": "surge"}}}},
                "surge=true",
            ),
            ({"policy": {"limits": {"total": 3}}}, "neither rules nor profiles"),
            ({"existingConfigMap": "own", "policy": {"profiles": ["rebalance"]}}, "one or the other"),
            ({"extraEnv": {"TZ": "UTC"}}, "extraEnv"),
            ({"extraVolumes": [{"name": "policy"}]}, "choose another"),
            ({"extraVolumeMounts": [{"name": "a"}]}, "mountPath"),
            ({"kind": "Job"}, "kind"),
            ({"interval": "0s"}, "interval"),
            ({"rules": {"a.lua": ""}}, "a.lua"),
            ({"serviceAccount": {"create": False}}, "serviceAccount.name"),
            ({"kind": "CronJob", "serviceMonitor": {"enabled": True}}, "serves no metrics"),
            ({"dryRun": False, "policy": json.dumps(objects.policy(EVEN, steer=True))}, "steering=true"),
            (EVICTING | {"policy": json.dumps(objects.policy(EVEN, steer="exact"))}, "webhook.enabled=true"),
            (EVICTING | {"policy": json.dumps(objects.policy(EVEN, method="surge"))}, "surge=true"),
            (EVICTING | {"policy": using("duplicates", method="surge")}, "surge=true"),
            (EVICTING | {"policy": using("consolidate")}, "cordon=true"),
            (
                STAGES["cordon"] | {"policy": json.dumps(objects.policy(profiles=["consolidate"]))},
                "surge=true",
            ),
            (STAGES["webhook"] | {"kind": "CronJob"}, "needs kind=Deployment"),
            (STAGES["webhook"] | {"extraArgs": ["--tls-cert-file=a"]}, "webhook.enabled sets itself"),
            ({"policy": "my files/policy.yaml"}, "--set-file policy=my files/policy.yaml"),
            ({"rules": {"a": "a.lua"}}, "--set-file rules.a=a.lua"),
            ({"policy": "k\0i\0n\0d\0"}, "policy is UTF-16"),
            ({"policy": using("./a.lua")}, "--set-file rules.a=a.lua"),
            ({"policy": using("duplicates", when=[{"use": "a.lua"}])}, "--set-file rules.a=a.lua"),
            ({"policy": using("./rules/a.lua"), "rules": {"a": RULE}}, "no folders; write ./a.lua"),
            ({"existingConfigMap": "own", "policy": using("duplicates")}, "one or the other"),
            ({"existingConfigMap": "own", "rules": {"a": RULE}}, "one or the other"),
            ({"extraArgs": ["--interval", "1m"]}, "set the value interval"),
            ({"extraArgs": ["--dry-run=false"]}, "set the value dryRun"),
            ({"extraArgs": ["--leader-elect-resource-name=a"]}, "the chart sets itself"),
        ]
        for values, complaint in cases:
            with self.subTest(values):
                self.assertIn(complaint, render(status=1, **values))

    def test_the_charts_checks_let_other_policies_through_unchanged(self):
        cases = [
            "\ufeffkind: Policy\r\nrules:\r\n  - use: ./a.lua\r\n",
            "kind: Policy\nrules:\n  - use: ./a.lua",
            using("/usr/share/in-the-image.lua"),
            json.dumps(objects.descheduler_policy("RemoveDuplicates", {}, "balance")),
            "rules: [a, {use: 1, when: b}]",
        ]
        for policy in cases:
            with self.subTest(policy):
                items = render(policy=policy, rules={"a": RULE}, extraArgs=["--leader-elect-retry-period=5s"])
                self.assertEqual(only(items, "ConfigMap")["data"]["policy.yaml"], policy)

    def test_a_renamed_overlay_keeps_its_rights_and_shares_no_cluster_role(self):
        plain = kustomize(self, "Deployment", "steering")
        renamed = kustomize(self, "Deployment", "steering", namePrefix="a-", nameSuffix="-b")
        self.assertEqual((grants(renamed), arguments_of(renamed)), (grants(plain), arguments_of(plain)))
        self.assertRegex(self.cluster_role_of(renamed), "^a-ebbtide-b-")

    def cluster_role_of(self, items):
        """The name that the role and its binding share."""
        role, binding = only(items, "ClusterRole"), only(items, "ClusterRoleBinding")
        (name,) = {role["metadata"]["name"], binding["metadata"]["name"], binding["roleRef"]["name"]}
        return name

    def test_each_namespace_has_a_cluster_role_of_its_own_that_keeps_its_name(self):
        first = self.cluster_role_of(kustomize(self, "Deployment", "dry", "one"))
        self.assertNotEqual(self.cluster_role_of(kustomize(self, "Deployment", "dry", "two")), first)
        changed = kustomize(self, "CronJob", "steering", "one", labels=[{"pairs": {"team": "a"}}])
        self.assertEqual(self.cluster_role_of(changed), first)
        self.assertEqual(self.cluster_role_of(parse_yaml(tool("kubectl", "kustomize", self.dir))), first)
        self.assertNotIn("Secret", [item["kind"] for item in changed])
        self.assertNotEqual(*(self.cluster_role_of(render(namespace=name)) for name in ("one", "two")))

    def test_the_policy_that_stands_in_for_a_missing_one_is_a_dry_run(self):
        for items in (render(), kustomize(self, "Deployment", "evict", configMapGenerator=[])):
            policy = self.write("built.yaml", only(items, "ConfigMap")["data"]["policy.yaml"])
            self.assertIn("\ndry_run: true\n", self.ebbtide("convert", policy).stdout)

    def test_the_manuals_rbac_command_grants_the_lease_that_the_chart_takes(self):
        manual = (ROOT / "docs/operations.md").read_text()
        words = re.search(r"^ebbtide (rbac [^|]*)", manual, re.MULTILINE)[1].replace("\\", "").split()
        self.write("policy.yaml", objects.policy(EVEN))
        printed, chart = grants(self.report(*words)["items"]), render(namespace="ebbtide", **EVICTING)
        self.assertLessEqual(printed, grants(chart))
        self.assertEqual({grant[2] for grant in grants(chart) - printed} & {"leases", "configmaps"}, set())

    def test_the_manuals_overlay_builds(self):
        overlay = re.search(
            r"```yaml\n(namespace:.*?)```", (ROOT / "docs/operations.md").read_text(), re.DOTALL
        )[1]
        shutil.copytree(ROOT / "contrib/kustomize", self.dir / "ebbtide/contrib/kustomize")
        self.write("mine/kustomization.yaml", overlay.replace("# components", "components"))
        self.write("mine/policy.yaml", "mine")
        self.write("mine/stale-debug.lua", RULE)
        items = parse_yaml(tool("kustomize", "build", self.dir / "mine"))
        self.assertEqual(only(items, "ConfigMap")["data"], {"policy.yaml": "mine", "stale-debug.lua": RULE})
        self.assertEqual(only(items, "ConfigMap")["metadata"]["name"], "ebbtide")
        self.assertNotIn("EBBTIDE_IMAGE", json.dumps(items))
        self.assertNotIn("--dry-run", arguments_of(items))


class PolicyMapTest(ProgramTest):
    def assert_comes_to(self, items, policy):
        """Both the pod's file and the whole of the manifests."""
        expected = self.ebbtide("convert", self.write("expected.json", policy)).stdout
        mounted = self.write("mounted.yaml", only(items, "ConfigMap")["data"]["policy.yaml"])
        manifests = self.write("manifests.json", objects.listing(items))
        for file in (mounted, manifests):
            self.assertEqual(as_data(self.ebbtide("convert", file).stdout), as_data(expected))

    def test_a_map_reaches_the_pod_as_it_was_written(self):
        entry = {"use": "pod-lifetime", "with": {"max_age": "6h"}, "predict": False}
        entry["match"] = {"selector": {}, "namespaces": ["no", "010", "1e3"]}
        metrics = METRICS | {"with": METRICS["with"] | {"thresholds": {"cpu": 12.5}}}
        native = objects.policy(entry, metrics, steer=False, limits={"total": 10_000_000, "per_node": 0})
        bare = {key: value for key, value in native.items() if key not in ("apiVersion", "kind")}
        foreign = objects.descheduler_policy("PodLifeTime", {"maxPodLifeTimeSeconds": 2_592_000})
        for given, meant in ((native, native), (bare, native), (foreign, foreign)):
            with self.subTest(given):
                self.assert_comes_to(render(policy=given, dryRun=False), meant)
                values = self.write("values.json", {"policy": given, "dryRun": False})
                read, expected = (self.ebbtide("convert", f).stdout for f in (values, "expected.json"))
                self.assertEqual(as_data(read), as_data(expected))

    def test_set_builds_a_policy_and_edits_one_from_a_file(self):
        rule = "--set=policy.rules[0].use=duplicates"
        self.assert_comes_to(render(rule), objects.policy({"use": "duplicates"}))
        items = render(
            "--set=policy.limits.total=3", policy={"profiles": ["default"], "limits": {"per_node": 1}}
        )
        self.assertEqual(
            as_data(only(items, "ConfigMap")["data"]["policy.yaml"]),
            as_data(DEFAULT) | {"limits": {"total": 3, "per_node": 1}},
        )

    def test_the_manuals_values_load(self):
        manual = (ROOT / "docs/operations.md").read_text()
        values = self.write("values.yaml", re.search(r"```yaml\n(policy:.*?)```", manual, re.DOTALL)[1])
        mounted = self.write(
            "policy.yaml", only(render(f"--values={values}"), "ConfigMap")["data"]["policy.yaml"]
        )
        self.assertEqual(*(self.report("check", "--policy", file)["entries"] for file in (values, mounted)))

    def test_a_key_without_a_value_is_left_for_ebbtide_to_refuse(self):
        items = render(
            policy={"profiles": ["default"], "override": {"local-storage": {"match": {"namespaces": None}}}}
        )
        file = self.write("policy.yaml", only(items, "ConfigMap")["data"]["policy.yaml"])
        self.assertIn("namespaces has no value", self.ebbtide("check", "--policy", file, status=2).stderr)


class CheckTest(ProgramTest):
    def test_the_check_sees_what_the_pod_will(self):
        volume, mount = (
            {"name": "more", "configMap": {"name": "more"}},
            {"name": "more", "mountPath": "/more"},
        )
        secret = {"name": "B", "valueFrom": {"secretKeyRef": {"name": "b", "key": "b"}}}
        for kind in KINDS:
            items = render(
                kind=kind,
                existingConfigMap="own",
                extraVolumes=[volume],
                extraVolumeMounts=[mount],
                extraEnv=[{"name": "A", "value": 10_000_000}, secret, {"name": "C", "value": False}],
                extraArgs=[
                    "--disable",
                    "local-storage",
                    "--disable-metrics",
                    "--rate",
                    "1",
                    "--profile=rebalance",
                ],
                serviceAccount={"create": False, "name": "mine"},
                nodeSelector={"pool": "infra"},
            )
            pod, check = template_of(items)["spec"], only(items, "Job")["spec"]["template"]["spec"]
            (runs,), (checks,) = pod["containers"], check["containers"]
            self.assertEqual((pod["volumes"][-1], runs["volumeMounts"][-1]), (volume, mount))
            self.assertEqual(
                runs["env"], [{"name": "A", "value": "10000000"}, secret, {"name": "C", "value": "false"}]
            )
            for key in ("volumes", "serviceAccountName", "nodeSelector", "securityContext"):
                self.assertEqual(check[key], pod[key])
            for key in ("image", "env", "volumeMounts", "resources", "securityContext"):
                self.assertEqual(checks[key], runs[key])
            self.assertEqual(checks["args"][2:], ["--disable", "local-storage", "--profile=rebalance"])

    def test_the_service_does_not_select_it(self):
        items = render()
        labels = only(items, "Job")["spec"]["template"]["metadata"]["labels"]
        self.assertFalse(only(items, "Service")["spec"]["selector"].items() <= labels.items())

    def test_it_can_be_left_out_and_never_holds_up_a_stop(self):
        for values, is_checked in [
            ({"checkPolicy": False}, False),
            ({"checkPolicy": None}, True),
            ({"replicas": 0}, False),
            ({"replicas": 0, "kind": "CronJob"}, True),
        ]:
            with self.subTest(values):
                self.assertEqual("Job" in [item["kind"] for item in render(**values)], is_checked)
