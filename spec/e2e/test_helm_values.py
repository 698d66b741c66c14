"""Policies in Helm values, and in the manifests that hand values to Helm."""

import json
import re
import textwrap

from support.program import ProgramTest

VALUES = """\
kind: Deployment
deschedulerPolicy:
  maxNoOfPodsToEvictTotal: 3
  profiles:
  - name: mine
    pluginConfig:
    - name: PodLifeTime
      args: {maxPodLifeTimeSeconds: 60}
    plugins:
      deschedule: {enabled: [PodLifeTime]}
"""
POLICY = "apiVersion: descheduler/v1alpha2\n" + textwrap.dedent(VALUES.split("\n", 2)[2])
FAULTY = VALUES.replace("EvictTotal", "EvictTotl")
NAMESPACE = "apiVersion: v1\nkind: Namespace\nmetadata: {name: a}\n---\n"
UMBRELLA = "dependencies: [{name: descheduler, alias: mover, version: 0.24.1}]\n"
OLD_FIVE = {"Duplicates", "InterPodAntiAffinity", "LowNodeUtilization", "NodeAffinity", "NodeTaints"}
SEVEN = OLD_FIVE | {"HavingTooManyRestarts", "TopologySpreadConstraint"}


def under(key, text, depth=0):
    return textwrap.indent(f"{key}\n{textwrap.indent(text, '  ')}", " " * depth)


def manifest(kind, spec):
    return f"apiVersion: a.example/v1\nkind: {kind}\nmetadata: {{name: a}}\n" + under("spec:", spec)


def flux(values="{}\n", version="0.33.0", more="", chart="descheduler"):
    spec = f"chart: {{spec: {{chart: {chart}, version: '{version}'}}}}\n{more}"
    return manifest("HelmRelease", spec + under("values:", values))


def source(helm):
    return "chart: descheduler\ntargetRevision: 0.33.0\n" + under("helm:", helm)


def argo(helm):
    return manifest("Application", under("source:", source(helm)))


def kustomization(more):
    return under("helmCharts:\n- name: descheduler", "version: 0.33.0\n" + more)


def config_map(values):
    return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: v}\ndata:\n" + under(
        "values.yaml: |", values, 2
    )


def strategies(text):
    return f"deschedulerPolicy: {{strategies: {{{text}}}}}\n"


def forms(values):
    text, from_map = under("values: |", values), "valuesFrom: [{kind: ConfigMap, name: v}]\n"
    return [
        values,
        "USER-SUPPLIED VALUES:\n" + values,
        "other: {replicas: 1}\n" + under("descheduler:", values),
        under("addons:", under("alias:", values)),
        flux(values),
        NAMESPACE + flux("a: b\n", chart="other") + "---\n" + flux(values, "*"),
        config_map(values) + "---\n" + flux(more=from_map),
        argo(text),
        argo(under("valuesObject:", values)),
        manifest("Application", "sources:\n- {ref: values, path: descheduler}\n" + under("-", source(text))),
        manifest("ApplicationSet", under("template:", under("spec:", under("source:", source(text))))),
        kustomization(under("valuesInline:", values)),
    ]


class HelmValues(ProgramTest):
    def convert(self, text, status=0, name="policy.yaml"):
        self.write(name, text)
        return self.ebbtide("convert", name, status=status)

    def plugins(self, text, name="policy.yaml"):
        printed = self.convert(text, name=name).stdout
        return set(re.findall(r"name: \S+/(?:Remove)?(?:Pods)?(?:Violating)?(\w+)", printed))

    def test_each_form_comes_to_the_policy_that_it_holds(self):
        expected = self.convert(POLICY).stdout
        self.write("mine.yaml", VALUES)
        for text in [*forms(VALUES), config_map(VALUES), kustomization("valuesFile: mine.yaml\n")]:
            with self.subTest(text):
                done = self.convert(text)
                self.assertEqual((done.stdout, done.stderr), (expected, ""))

    def test_a_fault_is_named_at_its_line(self):
        for text in forms(FAULTY) + forms(VALUES.replace("3", "3: 4"))[6:8]:
            with self.subTest(text):
                line = text[: text.index("maxNoOf")].count("\n") + 1
                self.assertIn(f"policy.yaml:{line}:", self.convert(text, 2).stderr)
        self.write("mine.yaml", FAULTY)
        self.assertIn("mine.yaml:3: ", self.convert(kustomization("valuesFile: mine.yaml\n"), 2).stderr)
        quoted = argo(f"values: {json.dumps(FAULTY)}\n")
        self.assertIn("policy.yaml[values]:3: ", self.convert(quoted, 2).stderr)

    def test_the_defaults_are_those_of_the_charts_version(self):
        off = strategies("RemoveDuplicates: {enabled: false}, LowNodeUtilization: null")
        for text, expected in [
            (flux(version="0.24.1"), OLD_FIVE),
            (flux(version="0.25.x"), SEVEN),
            (flux(off, "~0.29.0"), SEVEN - {"Duplicates", "LowNodeUtilization"}),
            (flux("deschedulerPolicy: {strategies: null}\n", "0.29.0"), set()),
            (flux("deschedulerPolicy: {}\n", "v0.36.0"), SEVEN),
            (flux(VALUES + "deschedulerPolicyAPIVersion: descheduler/v1alpha2\n", "0.28.0"), {"PodLifeTime"}),
            (
                strategies("RemoveDuplicates: {}, RemovePodsViolatingTopologySpreadConstraint: {}"),
                {"Duplicates"},
            ),
        ]:
            with self.subTest(text):
                self.assertEqual(self.plugins(text), expected)

    def test_thresholds_are_merged_with_the_charts(self):
        bounds = "thresholds: {cpu: 7, memory: null}, targetThresholds: {memory: null}"
        text = strategies(
            f"LowNodeUtilization: {{params: {{nodeResourceUtilizationThresholds: {{{bounds}}}}}}}"
        )
        done = self.convert(text)
        self.assertEqual(re.findall(r"(?:cpu|memory|pods): (\d+)", done.stdout), ["7", "20", "50", "50"])
        self.assertRegex(done.stderr, "version is not known.*left out: RemoveDuplicates")

    def test_an_umbrella_chart_gives_the_version_and_the_values_below(self):
        self.write("Chart.yaml", UMBRELLA)
        base = under("mover:", strategies("RemoveDuplicates: {enabled: false}"))
        self.assertEqual(self.plugins(base, "values.yaml"), OLD_FIVE - {"Duplicates"})
        self.assertEqual(self.plugins("mover: {replicas: 1}\n", "prod.yaml"), OLD_FIVE - {"Duplicates"})
        self.assertIn("belong under mover", self.convert(VALUES, 2, "values.yaml").stderr)

    def test_later_values_win(self):
        self.write("mine.yaml", VALUES)
        self.write("more.yaml", "deschedulerPolicy: {maxNoOfPodsToEvictTotal: 1}\n")
        both = "valuesFile: mine.yaml\nvaluesInline: {deschedulerPolicy: {maxNoOfPodsToEvictTotal: 2}}\n"
        age = "deschedulerPolicy.profiles[0].pluginConfig[0].args.maxPodLifeTimeSeconds"
        for text, expected in [
            (kustomization(both), "total: 2"),
            (kustomization(both + "valuesMerge: merge\n"), "total: 3"),
            (kustomization(both + "valuesMerge: replace\n"), "default/RemoveDuplicates"),
            (kustomization(both + "additionalValuesFiles: [more.yaml]\n"), "total: 1"),
            (
                argo(under("values: |", VALUES) + f"parameters: [{{name: '{age}', value: '7200'}}]\n"),
                "age: 2h",
            ),
            (
                argo(under("values: |", VALUES) + "valuesObject: {kind: CronJob}\n"),
                "default/RemoveDuplicates",
            ),
            (flux("cmdOptions: {max-pods-to-evict-per-node: 4}\n", "0.21.0"), "per_node: 4"),
        ]:
            with self.subTest(text):
                self.assertIn(expected, self.convert(text).stdout)

    def test_what_evicts_nothing_there_or_is_in_doubt_is_a_dry_run(self):
        inline = under("values: |", VALUES)
        for text, is_dry, warning in [
            (VALUES + "cmdOptions: {dry-run: true}\n", True, ""),
            (VALUES + "cmdOptions: {dry-run: }\n", True, ""),
            (VALUES + "cmdOptions: {dry-run: false}\n", False, ""),
            (VALUES + "command: [/bin/descheduler, --dry-run]\n", True, ""),
            (VALUES + "suspend: true\n", False, ""),
            (flux("suspend: true\n"), True, "suspended"),
            (flux("deschedulerPolicyAPIVersion: descheduler/v1alpha1\n"), False, "has not been evicting"),
            (flux("cmdOptions: {dry-run: false}\n", "0.29.0"), True, "even for false"),
            (argo(inline + "parameters: [{name: cmdOptions.dry-run, value: 'true'}]\n"), True, ""),
            (under("descheduler:", VALUES + "enabled: false\n"), True, "not enabled"),
            (argo(inline + "valueFiles: [$values/a.yaml]\n"), True, '"$values/a.yaml" is not read'),
            (
                flux(VALUES, more="valuesFrom: [{kind: Secret, name: s}]\n"),
                True,
                'valuesFrom "s" is not read',
            ),
            (flux(under("descheduler:", VALUES), chart="platform"), True, "umbrella chart's values.yaml"),
            (
                kustomization(under("valuesInline:", VALUES)) + "patches: [{patch: 'value: --dry-run'}]\n",
                True,
                "the patch",
            ),
            (kustomization("") + "patches: [{patch: 'value: 2'}]\n", False, "default policy applies"),
        ]:
            with self.subTest(text):
                done = self.convert(text)
                self.assertEqual("\ndry_run: true\n" in done.stdout, is_dry)
                self.assertIn(warning, done.stderr)

    def test_what_cannot_be_known_or_was_not_meant_is_refused(self):
        old = strategies("RemoveDuplicates: {enabled: true}")
        for text, message in [
            ("kind: CronJob\nschedule: '* * * * *'\n", "none is pinned"),
            (flux(version=">=0.29.0"), "none is pinned"),
            (flux(version="0.99.0"), "known only up to"),
            (flux(version="0.30.0"), "does not load"),
            (flux(old), "ignores strategies; write profiles, or pin"),
            (flux(VALUES, "0.29.0"), "ignores profiles; write strategies, or change"),
            (VALUES + "  strategies: {RemoveDuplicates: {}}\n", "set deschedulerPolicyAPIVersion"),
            (flux("deschedulerPolicy: null\n"), "give the ConfigMap"),
            (flux(VALUES.replace("deschedulerPolicy", "deschedulerPolcy")), 'mean "deschedulerPolicy"?'),
            (VALUES + "maxNoOfPodsToEvictPerNode: 1\n", "put it under deschedulerPolicy"),
            (VALUES + "dryRun: true\n", "under cmdOptions"),
            (VALUES + "cmdOptions: {policy-config-file: /other.yaml}\n", "another file"),
            (VALUES + "cmdOptions: {dry-run: '${DRY}'}\n", "is filled in"),
            (VALUES + "  nodeSelector: 'pool!={{ .Values.pool }}'\n", "is filled in"),
            (flux(more="valuesFrom: [{kind: ConfigMap, name: v}]\n"), "may hold the policy"),
            (kustomization("valuesFile: absent.yaml\n"), "cannot read absent.yaml"),
            (kustomization("valuesMerge: merge\nvaluesInline: {a: b}\n"), "defaults win"),
            (argo("parameters: [{name: 'deschedulerPolicy.profiles[1].name', value: a}]\n"), "skips an item"),
            (flux(VALUES) + "---\n" + flux(VALUES), "holds one policy"),
            (under("a:", VALUES) + under("b:", VALUES), "holds one policy"),
            (flux(chart="other"), "does not name the descheduler's chart"),
            (under("releases:\n-", VALUES), "in a form that is not read"),
            ("image: a\ndryRun: false\n", "--set-file policy"),
            (under("files:", under("a: |", "kind: DeschedulerPolicy\n" + POLICY)), "values of another chart"),
            (
                manifest("Application", "source: {chart: descheduler, valueFiles: [a]}\n"),
                "belongs under helm",
            ),
            (flux(more="cmdOptions: {dry-run: true}\n"), "belongs under values"),
            (kustomization(under("values:", VALUES)), "belongs under valuesInline"),
            ("existingConfigMap: own\n", "in this ConfigMap"),
        ]:
            with self.subTest(text):
                self.assertIn(message, self.convert(text, 2).stderr)

    def test_the_values_of_ebbtides_own_chart_give_their_policy_rules_and_dry_run(self):
        policy = "apiVersion: ebbtide/v1\nkind: Policy\nrules: [{use: ./mine.lua}]\n"
        rule = 'return { summary = "Evicts none.", evict = function() end }\n'
        values = under("policy: |", policy) + under("rules:", under("mine: |", rule))
        self.assertEqual(self.convert(values + "dryRun: false\n").stdout, policy)
        self.assertIn("dry_run: true", self.convert(flux(values, chart="ebbtide")).stdout)
        self.assertIn("policy.yaml:4: ", self.convert(values.replace("rules: [", "rulez: ["), 2).stderr)

    def test_a_policy_that_is_a_map_is_read_in_each_form_and_its_faults_named_at_their_lines(self):
        rule = 'return { summary = "Evicts none.", evict = function() end }\n'
        policy = "limits: {total: 3}\nrules:\n- use: ./mine.lua\n"
        values = under("policy:", policy) + under("rules:", under("mine: |", rule))
        headed = values.replace("policy:", "policy:\n  apiVersion: ebbtide/v1\n  kind: Policy")
        for text in (
            values,
            headed,
            under("ebbtide:", values),
            under("alias:", headed),
            flux(values, chart="ebbtide"),
        ):
            with self.subTest(text):
                self.assertRegex(
                    self.convert(text).stdout, r"(?s)(?=.*total: 3)(?=.*dry_run: true).*mine.lua"
                )
                line = text[: text.index("total")].count("\n") + 1
                self.assertIn(f"policy.yaml:{line}: ", self.convert(text.replace("total", "totl"), 2).stderr)
        self.assertIn("lack a policy", self.convert("image: a\npolicy: {}\n", 2).stderr)
        self.assertIn("is filled in", self.convert(values.replace("3", "'${MOST}'"), 2).stderr)
