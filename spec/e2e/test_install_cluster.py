"""The Helm chart, the kustomize folders and the descheduler's own manifests, on the real API server."""

import itertools
import json
import re
import shutil
import ssl

from support import objects
from support.account import pod_environment
from support.daemon import Daemon
from support.installing import CHART, IMAGE, grants, only, parse_yaml, render, tool, wait_until_in_force
from support.moving import EVEN, MovingTest, crowded, shunned
from support.program import ROOT, ProgramTest

KINDS = ("Deployment", "CronJob")
DEFAULT = "apiVersion: ebbtide/v1\nkind: Policy\nprofiles: [default]\n"
EVICTING = {"dryRun": False, "policy": DEFAULT}
STAGES = {
    "dry": {},
    "evict": EVICTING,
    "steering": EVICTING | {"steering": True},
    "cordon": EVICTING | {"cordon": True},
    "surge": EVICTING | {"surge": True},
    "webhook": EVICTING | {"webhook": {"enabled": True}},
}
COMPONENTS = {"dry": [], "evict": ["evict"]} | {
    name: ["evict", name] for name in ("steering", "cordon", "surge", "webhook")
}
SETTINGS = {"steering": {"steer": True}, "surge": {"method": "surge"}, "webhook": {"steer": "exact"}}
SETTINGS["cordon"] = {"profiles": ["consolidate"], "override": {"consolidate": {"method": "evict"}}}
INSTALLS = [pair for pair in itertools.product(KINDS, STAGES) if pair != ("CronJob", "webhook")]
HOOK, CONFINEMENT = "MutatingWebhookConfiguration", "ValidatingAdmissionPolicy"
RESTRICTED = {"pod-security.kubernetes.io/enforce": "restricted"}
RULE = """-- Neither {{ .Release.Name }} nor "quotes" are expanded: é
local words = require("words")
return {
  summary = "Evicts one pod.",
  evict = function(pod)
    return pod.name == "db-0" and words.reason
  end,
}
"""
METRICS = {
    "use": "low-node-utilization",
    "with": {"source": "metrics", "thresholds": {"cpu": 20}, "target_thresholds": {"cpu": 70}},
}


def using(rule, **more):
    """The text of a policy with one entry."""
    return json.dumps(objects.policy({"use": rule, **more}))


def template_of(items):
    spec = only(items, *KINDS)["spec"]
    return spec.get("jobTemplate", {"spec": spec})["spec"]["template"]


def kustomize(test, kind, stage, namespace="ops", **more):
    """What an overlay in the test's folder builds."""
    shutil.copytree(ROOT / "contrib/kustomize", test.dir / "ebbtide", dirs_exist_ok=True)
    overlay = {
        "namespace": namespace,
        "resources": [f"ebbtide/{kind.lower()}"],
        "components": [f"ebbtide/{name}" for name in COMPONENTS[stage]],
        "images": [{"name": "EBBTIDE_IMAGE", "newName": IMAGE}],
    }
    if stage != "dry":
        test.write("policy.yaml", DEFAULT)
        overlay["configMapGenerator"] = [{"name": "ebbtide", "behavior": "replace", "files": ["policy.yaml"]}]
    test.write("kustomization.yaml", overlay | more)
    return parse_yaml(tool("kustomize", "build", test.dir))


def arguments_of(items):
    """As the kubelet expands them."""
    namespace = only(items, *KINDS)["metadata"]["namespace"]
    container = template_of(items)["spec"]["containers"][0]
    words = container["args"]
    for variable in container.get("env", []):
        if variable["valueFrom"]["fieldRef"]["fieldPath"] == "metadata.namespace":
            words = [word.replace(f"$({variable['name']})", namespace) for word in words]
    return words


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
        overlay = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/operations.md").read_text(), re.DOTALL)[1]
        shutil.copytree(ROOT / "contrib/kustomize", self.dir / "ebbtide/contrib/kustomize")
        self.write("mine/kustomization.yaml", overlay.replace("# components", "components"))
        self.write("mine/policy.yaml", "mine")
        self.write("mine/stale-debug.lua", RULE)
        items = parse_yaml(tool("kustomize", "build", self.dir / "mine"))
        self.assertEqual(only(items, "ConfigMap")["data"], {"policy.yaml": "mine", "stale-debug.lua": RULE})
        self.assertEqual(only(items, "ConfigMap")["metadata"]["name"], "ebbtide")
        self.assertNotIn("EBBTIDE_IMAGE", json.dumps(items))
        self.assertNotIn("--dry-run", arguments_of(items))


class InstalledTest(MovingTest):
    """No container runs, so the test plays the pod: its arguments, its files and its account's token."""

    def enter(self, namespace):
        self.namespace = namespace
        self.lab.create(objects.namespace(namespace, RESTRICTED))
        self.env = pod_environment(self.lab, self.dir / "account")
        self.write("account/namespace", namespace)

    def helm(self, *flags, release="ebbtide", **values):
        """Installs or upgrades, and returns the release's objects."""
        where = ["--kubeconfig", self.lab.kubeconfig, "--namespace", self.namespace]
        given = json.dumps({"image": IMAGE, **values})
        tool("helm", "upgrade", "--install", release, CHART, *where, "--values=-", *flags, stdin=given)
        return parse_yaml(tool("helm", "get", "manifest", release, *where))

    def admit(self, template):
        pod = {"metadata": {"name": "trial"}, "spec": template["spec"]}
        return self.lab.api("POST", f"/api/v1/namespaces/{self.namespace}/pods?dryRun=All", pod)

    def log_in(self, account, roles):
        token = self.lab.kubectl("create", "token", account, "--namespace", self.namespace).strip()
        self.write("account/token", token)
        wait_until_in_force(self.lab, token, roles)

    def become_pod(self, items):
        """Returns the arguments, with the mount moved to the test's folder and the port to loopback."""
        spec = template_of(items)["spec"]
        status, answer = self.admit(template_of(items))
        self.assertEqual(status, 201, answer)
        self.log_in(spec["serviceAccountName"], items)
        name = spec["volumes"][0]["configMap"]["name"]
        files = self.lab.api("GET", f"/api/v1/namespaces/{self.namespace}/configmaps/{name}")[1]["data"]
        # The kubelet's layout, in which every file is reached through two links.
        shutil.rmtree(self.dir / "mount", ignore_errors=True)
        for file, text in files.items():
            self.write(f"mount/..version/{file}", text)
            (self.dir / "mount" / file).symlink_to(f"..data/{file}")
        (self.dir / "mount/..data").symlink_to("..version")
        mount = spec["containers"][0]["volumeMounts"][0]["mountPath"]
        words = [word.replace(mount, str(self.dir / "mount")) for word in arguments_of(items)]
        return ["--listen=127.0.0.1:0" if word.startswith("--listen") else word for word in words]

    def first_cycle(self, items):
        """Returns the daemon, which has passed its probes."""
        daemon = Daemon(self, *self.become_pod(items), listen=None, env=self.env)
        daemon.await_line(r"cycle 1 took")
        container = template_of(items)["spec"]["containers"][0]
        for probe in ("livenessProbe", "readinessProbe"):
            self.assertEqual(daemon.get(container[probe]["httpGet"]["path"])[0], 200)
        self.assertEqual(daemon.lines("warning|error"), [])
        return daemon

    def holders(self):
        leases = self.lab.items(f"/apis/coordination.k8s.io/v1/namespaces/{self.namespace}/leases")
        return [bool(lease["spec"].get("holderIdentity")) for lease in leases]

    def test_a_release_rehearses_with_its_own_rule_and_evicts_after_an_upgrade(self):
        self.populate(crowded(replicas=2))
        self.enter("rehearsing")
        policy = self.write("policy.json", objects.policy({"use": "./mine.lua"}))
        files = [f"--set-file=policy={policy}", f"--set-file=rules.mine={self.write('mine.lua', RULE)}"]
        rules, before = {"words": 'return { reason = "it is chosen" }'}, self.lab.evictions()
        items = self.helm(*files, rules=rules)
        daemon = self.first_cycle(items)
        self.assertEqual((self.dir / "mount/mine.lua").read_text(), RULE)
        self.assertRegex(daemon.log, "default/db-0.*it is chosen")
        self.assertEqual((self.lab.evictions() - before, self.holders(), daemon.stop()), (0, [], 0))
        self.lab.wait_for("its pod", lambda: self.lab.items("/api/v1/namespaces/rehearsing/pods"))
        lax = template_of(items)
        del lax["spec"]["securityContext"]
        self.assertEqual(self.admit(lax)[0], 403)

        with self.assertRaisesRegex(AssertionError, "needs a policy; add --reuse-values"):
            self.helm(dryRun=False)
        daemon = self.first_cycle(self.helm("--reuse-values", dryRun=False))
        self.assertEqual((self.lab.evictions() - before, self.holders()), (1, [True]))
        self.assertEqual((daemon.stop(), self.holders()), (0, [False]))

    def test_a_cron_job_with_the_longest_name_steers(self):
        self.populate(shunned())
        self.enter("steering")
        policy = json.dumps(objects.policy(EVEN, steer=True))
        items = self.helm(release="r" * 53, kind="CronJob", **STAGES["steering"] | {"policy": policy})
        done = self.ebbtide(*self.become_pod(items), env=self.env)
        self.assertNotIn("warning", done.stderr)
        self.assertEqual(self.layout()["n2"], 1)

    def test_what_kustomize_builds_evicts_by_the_default_profile(self):
        self.populate([objects.node("n1"), *objects.with_pods(objects.stateful_set("db", replicas=2))])
        self.lab.age_pods(40 * objects.DAY)
        self.enter("overlaid")
        items, before = kustomize(self, "Deployment", "evict", "overlaid"), self.lab.evictions()
        self.lab.kubectl("apply", "-f", "-", stdin=json.dumps(objects.listing(items)))
        self.first_cycle(items)
        self.assertEqual((self.lab.evictions() - before, self.holders()), (2, [True]))

    def test_an_upgrade_keeps_the_generated_certificate(self):
        self.enter("certified")
        first, second = (only(self.helm(webhook={"enabled": True}), "Secret")["data"] for _ in range(2))
        self.assertEqual(first, second)

    def test_applying_an_overlay_again_changes_nothing(self):
        self.enter("reapplied")
        items = kustomize(self, "Deployment", "dry", "reapplied", nameSuffix="-again")
        apply = ("apply", "-f", "-")
        self.lab.kubectl(*apply, stdin=json.dumps(objects.listing(items)))
        printed = self.lab.kubectl(*apply, stdin=json.dumps(objects.listing(items)))
        self.assertEqual({line.split()[-1] for line in printed.splitlines()}, {"unchanged"}, printed)

    def test_a_deschedulers_policy_evicts_every_old_pod_but_the_one_that_runs_it(self):
        self.populate([objects.node("n1"), objects.node("n2")])
        self.enter("translated")
        policy = objects.descheduler_policy("PodLifeTime", {"maxPodLifeTimeSeconds": 3600})
        items = self.helm(policy=json.dumps(policy), dryRun=False, replicas=2)
        self.lab.settle()
        self.lab.age_pods(objects.DAY)
        self.kubelet.mark()
        own, other = (pod["metadata"]["name"] for pod in self.lab.pods())
        self.env["POD_NAME"] = own
        self.first_cycle(items).await_line(r"1 evicted, 1 held")
        self.assertEqual(self.kubelet.removed(), [f"translated/{other}"])

    def test_the_deschedulers_deployment_and_role_need_only_the_image(self):
        self.populate(crowded(objects.replica_set))
        self.enter("inherited")
        allowed = [
            ("", "nodes namespaces pods persistentvolumeclaims", "get list watch"),
            ("", "pods/eviction", "create"),
            ("events.k8s.io", "events", "create update"),
            ("scheduling.k8s.io", "priorityclasses", "get list watch"),
            ("policy", "poddisruptionbudgets", "get list watch"),
            ("coordination.k8s.io", "leases", "create update"),
            ("metrics.k8s.io", "nodes pods", "get list"),
        ]
        rules = [{"apiGroups": [g], "resources": r.split(), "verbs": v.split()} for g, r, v in allowed]
        lease = {"resourceNames": ["descheduler"], "verbs": ["get", "patch", "delete"]}
        rules.append(rules[5] | lease)
        token = self.lab.token_for("descheduler-sa", rules)
        self.write("account/token", token)
        wait_until_in_force(self.lab, token, [{"kind": "ClusterRole", "rules": rules}])
        bounds = {
            name: dict.fromkeys(("cpu", "memory", "pods"), percent)
            for name, percent in (("thresholds", 20), ("targetThresholds", 50))
        }
        policy = objects.descheduler_policy("LowNodeUtilization", bounds, "balance")
        (profile,) = policy["profiles"]
        profile["pluginConfig"] += [
            {"name": "RemoveDuplicates"},
            {"name": "RemovePodsViolatingInterPodAntiAffinity"},
        ]
        profile["plugins"]["balance"]["enabled"].append("RemoveDuplicates")
        profile["plugins"]["deschedule"] = {"enabled": ["RemovePodsViolatingInterPodAntiAffinity"]}
        shipped = [
            "--policy-config-file",
            self.write("policy.yaml", policy),
            "--descheduling-interval",
            "5m",
            "--v",
            "3",
        ]
        loopback = ["--bind-address=127.0.0.1", "--secure-port", self.lab.closed_url().rpartition(":")[2]]
        # Like the kubelet's probe, it trusts any certificate.
        probe = ssl.create_default_context()
        probe.check_hostname, probe.verify_mode = False, ssl.CERT_NONE
        before = self.lab.evictions()
        daemon = Daemon(self, *shipped, *loopback, "--leader-elect", listen=None, trust=probe, env=self.env)
        daemon.await_line(r"cycle 1 took")
        self.assertEqual((daemon.get("/healthz")[0], daemon.lines("warning|error")), (200, []))
        self.assertEqual(self.lab.evictions() - before, 2)
        self.assertEqual(daemon.metric("descheduler_pods_evicted_total", strategy="RemoveDuplicates"), 2)
        self.assertEqual(daemon.stop(), 0)
