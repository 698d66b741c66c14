"""The command line: usage, exit statuses, and what each command prints."""

import json
import os
import pty
import re
import signal
import unicodedata

from support import objects
from support.lab import Lab
from support.moving import KEEP_STATE, READ
from support.program import ROOT, ProgramTest, names, start

LIFETIME = {"use": "pod-lifetime", "with": {"max_age": "1h"}}
EVICTION_KEYS = ["namespace", "name", "uid", "node", "workload", "wave", "rule", "reason", "method"]
FILES = ["--policy", "policy.json", "--snapshot", "cluster.json"]


def shop(replicas=2, ownerless=1):
    return [
        objects.node("n1"),
        objects.namespace("shop"),
        *objects.with_pods(objects.replica_set("web", "shop", replicas)),
        *(objects.pod(f"debug-{i}", "shop") for i in range(ownerless)),
    ]


class CommandTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("policy.json", objects.policy(LIFETIME))
        self.write("cluster.json", objects.listing(shop()))

    def use_rule(self, body, *entries, needs=""):
        self.write(
            "mine.lua",
            f'return {{name = "mine", summary = "Mine.", {needs}\nevict = function(pod) {body} end}}',
        )
        self.write("policy.json", objects.policy({"use": "./mine.lua"}, *entries))


class UsageTest(CommandTest):
    def test_bad_usage_gets_one_line_that_names_the_mend(self):
        cases = [
            (["paln"], 'did you mean "plan"?'),
            (["help", "explian"], 'did you mean "explain"?'),
            (["plan", "--polcy=x"], "no flag --polcy; did you mean --policy?"),
            (["plan", "-policy", "x"], "did you mean --policy?"),
            (["plan", "--zzz"], '"ebbtide help plan" lists them'),
            (["plan", "--policy"], "--policy needs a value"),
            (["plan", "--policy", ""], "--policy needs a value"),
            (["run", "--context", "--dry-run"], "--context needs a value"),
            (["plan", "--policy", "a", "--policy=b"], "--policy is given twice"),
            (["plan", "-o", "yaml"], 'takes table|json|html, not "yaml"'),
            (["check", "-o", "html"], 'takes table|json, not "html"'),
            (["plan", "-o", "table|json"], "takes table|json"),
            (["plan", "policy.yaml"], "put --policy before"),
            (["plan", "--", "--all"], 'only flags, not "--all"'),
            (["plan", "--now", "noon"], "--now: "),
            (["plan", "--snapshot", "-", "--snapshot=-"], "only once"),
            (["plan", "--snapshot", "absent.json"], "absent.json"),
            (["check", "--rate", "1"], "check does not take --rate"),
            (["snapshot", "-o", "yaml"], "snapshot does not take --output: it always writes JSON"),
            (["-oyaml", "snapshot"], "snapshot does not take --output"),
            (["run", "--now"], "run does not take --now"),
            *((["run", x], "match.namespaces") for x in ["-n", "-nshop", "--namespace=shop", "--namespaces"]),
            (["plan", "--namespaces"], "did you mean --namespace?"),
            (["plan", "-n", "Shop/web"], "--namespace takes a namespace's name"),
            (["plan", "-now"], "did you mean --now?"),
            (["plan", "-l", "a=b"], "match.selector"),
            (["plan", "-A"], "every namespace is read"),
            (["explain", "-n", "shop", "web-0"], "as NAMESPACE/POD"),
            (["rules", "./absent.lua"], "absent.lua: No such file"),
            (["explain"], "explain needs NAMESPACE/POD"),
            (["explain", "shop", "web-0"], '"web-0" is one argument too many'),
            (["run"], "needs --policy FILE or --profile NAME"),
            (["run", *FILES], "run does not take --snapshot: "),
            (["run", "--profile=default", "--now=2026-01-15T12:00:00Z"], "run does not take --now: "),
            (["run", "--leader-elect", "false"], "write --leader-elect=false"),
            (["--policy-config-file=a", "--dry-run", "True"], "write --dry-run=True"),
            (["run", "--profile=default", "--interval", "-5m"], '"-5m" is negative'),
            (["run", "--profile=default", "-v", "-1"], "takes a level from 0 up"),
            *(
                (["run", "--profile=default", "--interval=1m", "--leader-elect", f"--leader-elect-{x}"], both)
                for x, both in [("lease-duration=15s", "15s and 107s"), ("retry-period=2m", "2m and 107s")]
            ),
            (["run", "--profile=default", "--dry-run=client"], "takes true|false"),
            *(
                (["run", "--profile=default", f"--rate={x}"], "--rate takes")
                for x in ["0", "-1", "nan", "inf", "2/s"]
            ),
            (["rules", "pod-lifetme"], 'did you mean "pod-lifetime"?'),
            (["test", "absent"], "absent: No such file"),
            (["\x1b[2Jx\ny"], r"\x1b[2Jx\ny"),
        ]
        for argv, expected in cases:
            with self.subTest(argv):
                done = self.ebbtide(*argv, status=2)
                self.assertIn(expected, done.stderr)
                self.assertEqual((done.stdout, done.stderr.count("\n")), ("", 1))

    def test_flags_mean_the_same_in_every_place_and_spelling(self):
        common = [*FILES, "--now=2099-01-01T00:00:00Z"]
        expected = self.report("explain", "shop/web-0", *common)
        for argv in [
            ["-ojson", "explain", "shop/web-0"],
            ["explain", "--output=json", "shop/web-0"],
            ["explain", "shop/web-0", "--output", "json"],
            ["explain", "-o=json", "--", "shop/web-0"],
        ]:
            with self.subTest(argv):
                self.assertEqual(json.loads(self.ebbtide(*common, *argv).stdout), expected)

    def test_a_flag_of_the_lease_is_warned_of_unless_electing_is_switched_on_or_off(self):
        warning = "warning: --leader-elect-resource-name has no effect without --leader-elect\n"
        for switch, said in [([], warning), (["--leader-elect"], ""), (["--leader-elect=false"], "")]:
            with self.subTest(switch):
                self.assertEqual(self.ebbtide("rbac", "--leader-elect-resource-name=a", *switch).stderr, said)

    def test_no_command_is_bad_usage_and_shows_help(self):
        done = self.ebbtide(status=2)
        self.assertEqual(done.stdout, "")
        self.assertIn(self.ebbtide("--help").stdout, done.stderr)

    def test_prints_its_version(self):
        self.assertRegex(self.ebbtide("--version").stdout, r"\Aebbtide \d+\.\d+\.\d+\n\Z")

    def test_help_and_the_manual_agree_on_every_command_and_flag(self):
        manual = (ROOT / "docs/commands.md").read_text()
        rows = re.findall(r"^\| `(--[a-z-]+)[^|]*\| ([a-z, ]+) \|", manual, re.MULTILINE)
        commands = re.findall(r"^  ([a-z]+) ", self.ebbtide("help").stdout, re.MULTILINE)
        self.assertEqual(commands, re.findall(r"^\| \[?`([a-z]+)", manual.split("## ")[0], re.MULTILINE))
        for command in commands:
            with self.subTest(command):
                text = self.ebbtide(command, "--help").stdout
                self.assertEqual(text, self.ebbtide("help", command).stdout)
                documented = [flag for flag, takers in rows if {command, "all"} & set(takers.split(", "))]
                self.assertEqual(re.findall(r"^  (?:-\w,|   ) (--[a-z-]+)", text, re.MULTILINE), documented)

    def test_new_starts_one_sort_of_thing_at_a_time(self):
        for flags in [("--guard", "--balance"), ("--guard", "--spec"), ("--balance", "--spec")]:
            with self.subTest(flags):
                self.assertIn("exclude each other", self.ebbtide("new", "mine", *flags, status=2).stderr)
                self.assertEqual(list(self.dir.glob("mine*")), [])

    def test_a_broken_policy_is_found_before_the_cluster_is_looked_for(self):
        self.write("policy.json", objects.policy({"use": "pod-lifetme"}))
        for command in [["plan"], ["run"], ["snapshot"], ["explain", "a/b"]]:
            with self.subTest(command):
                done = self.ebbtide(*command, "--policy=policy.json", "--kubeconfig=absent", status=2)
                self.assertRegex(done.stderr, r"policy.json:\d+: .*pod-lifetime")

    def test_a_failed_write_is_a_failure(self):
        for argv in [["--version"], ["plan", *FILES], ["snapshot", *FILES]]:
            with self.subTest(argv), open("/dev/full", "w") as full:
                process = start(*argv, cwd=self.dir, stdout=full)
                self.assertIn("cannot write to standard output: No space", process.communicate()[1])
                self.assertEqual(process.returncode, 1)


class PlanTest(CommandTest):
    def test_json_has_the_public_keys_in_order(self):
        self.write("policy.json", objects.policy({**LIFETIME, "name": "watch", "mode": "observe"}, LIFETIME))
        plan = self.report("plan", *FILES)
        of_nodes = ["cordons", "uncordons", "savings", "staying", "nodes"]
        self.assertEqual(list(plan), ["now", "evictions", "held", "observed", "errors", *of_nodes])
        self.assertEqual([list(row) for row in plan["evictions"] + plan["observed"]], [EVICTION_KEYS] * 4)
        self.assertEqual(list(plan["held"][0]), ["namespace", "name", "workload", "rule", "by", "reason"])

    def test_the_table_shows_waves_holds_and_a_total(self):
        text = self.ebbtide("plan", *FILES).stdout
        self.assertRegex(text, r"\n  1 +shop/web-\d +n1 +pod-lifetime +24h old.*\n  2 +shop/web-\d ")
        self.assertRegex(text, r"Held by ownerless \(1\)\n.*\n  shop/debug-0 ")
        self.assertTrue(text.endswith("\nPlan: 2 evictions in 2 waves, 1 held.\n"), text)

    def test_reads_several_files_and_standard_input_and_warns_once_of_missing_kinds(self):
        self.use_rule("return true", needs='needs = {"v1/Service", "v1/ConfigMap"},')
        self.write("cluster.json", objects.listing(shop()[:2]))
        done = self.ebbtide(
            "plan", *FILES, "--snapshot", "-", "-ojson", stdin=json.dumps(objects.listing(shop()[2:]))
        )
        self.assertEqual(names(json.loads(done.stdout)["evictions"]), ["shop/web-0", "shop/web-1"])
        (warning,) = re.findall(".*lacks these kinds.*", done.stderr)
        self.assertEqual(
            set(re.findall(r"v1/(Service|ConfigMap|Pod|Node)\b", warning)), {"Service", "ConfigMap"}
        )

    def test_a_missing_kind_that_protects_pods_has_a_warning_to_itself(self):
        pod, budget = objects.pod("a", "shop"), objects.budget("a", "shop", minAvailable=1)
        for items, expected in [
            ([pod], ["namespace labels", "a budget would refuse"]),
            ([pod, budget], ["namespace labels"]),
            ([pod, objects.namespace("shop")], ["a budget would refuse"]),
            ([objects.node("n1")], []),
        ]:
            with self.subTest(expected):
                self.write("cluster.json", objects.listing(items))
                log = self.ebbtide("plan", *FILES).stderr
                self.assertEqual(re.findall("namespace labels|a budget would refuse", log), expected)

    def test_the_kubectl_examples_fetch_every_kind_that_a_plan_needs(self):
        self.write("cluster.json", objects.listing([objects.resource("v1", "ConfigMap", "a", "shop")]))
        needed = re.findall(r"v1/(\w+)", self.ebbtide("plan", *FILES[2:]).stderr)
        plurals = sorted(kind.lower() + ("es" if kind.endswith("s") else "s") for kind in needed)
        self.assertIn("pods", plurals)
        for text in [self.ebbtide("plan", "--help").stdout, (ROOT / "docs/snapshots.md").read_text()]:
            lists = re.search(r"kinds=(\S+)\s+owners=(\S+)\s+kubectl get \$kinds,\$owners -A", text).groups()
            self.assertEqual(sorted(",".join(lists).split(",")), plurals)

    def test_disable_is_repeatable(self):
        plan = self.report("plan", *FILES, "--disable", "ownerless", "--disable", "local-storage")
        self.assertIn("shop/debug-0", names(plan["evictions"]))

    def test_a_failed_rule_gives_status_1_and_still_a_plan(self):
        self.use_rule('error("boom")', LIFETIME)
        plan = self.report("plan", *FILES, status=1)
        self.assertEqual(len(plan["evictions"]), 2)
        self.assertEqual(list(plan["errors"][0]), ["rule", "message", "pod"])
        self.assertRegex(
            self.ebbtide("plan", *FILES, status=1).stdout, r"Errors \(\d\)\n  mine  .*mine.lua:2: boom"
        )

    def test_plans_under_a_parent_that_ignores_its_children(self):
        program = start(
            "plan", *FILES, cwd=self.dir, preexec_fn=lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        )
        _, log = program.communicate(timeout=60)
        self.assertEqual(program.returncode, 0, log)

    def test_what_a_rule_prints_goes_to_standard_error_with_its_name(self):
        self.use_rule('print("seen", pod.name)')
        done = self.ebbtide("plan", *FILES)
        self.assertRegex(done.stderr, "mine: shop/web-0: seen.*web-0")
        self.assertNotIn("seen", done.stdout)

    def test_a_long_plan_is_summarised_unless_all_is_asked_for(self):
        self.write("policy.json", objects.policy({**LIFETIME, "fit": "none"}, pacing=False))
        self.write("cluster.json", objects.listing(shop(10_000, ownerless=60)))
        text = self.ebbtide("plan", *FILES).stdout
        self.assertLess(text.count("\n"), 50)
        for expected in [
            "and 9980 more; --all",
            "and 55 more",
            r"pod-lifetime +10000 +60 +0\n",
            r"ownerless +60\n",
        ]:
            self.assertRegex(text, expected)
        self.assertEqual(self.ebbtide("plan", *FILES, "--all").stdout.count(" shop/"), 10_060)

    def test_control_characters_stay_text(self):
        self.use_rule(r'print("\27[2J") return "a\27[31m\nb\255"')
        for command in [["plan"], ["explain", "shop/web-0"]]:
            with self.subTest(command):
                done = self.ebbtide(*command, *FILES)
                self.assertIn(r"a\x1b[31m\nb", done.stdout)
                self.assertNotIn("\x1b", done.stdout + done.stderr)

    def test_columns_align_by_display_width(self):
        nodes = ["节点一二三", "ne\u0301", "plain"]
        pods = objects.with_pods(objects.replica_set("web", "shop", 3), nodes)
        self.write("cluster.json", objects.listing([*map(objects.node, nodes), *pods]))
        text = self.ebbtide("plan", *FILES, env={"LANG": "C"}).stdout
        starts = [
            sum(
                0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) == "W")
                for c in before
            )
            for before in re.findall(r"^(.*)(?:RULE|pod-lifetime)", text, re.MULTILINE)
        ]
        self.assertEqual(starts, [starts[0]] * 4)

    def test_colour_is_for_a_terminal_that_wants_it(self):
        for env, coloured in [
            ({}, True),
            ({"NO_COLOR": ""}, True),
            ({"NO_COLOR": 1}, False),
            ({"TERM": "dumb"}, False),
        ]:
            with self.subTest(env):
                screen, terminal = pty.openpty()
                self.addCleanup(os.close, screen)
                self.addCleanup(os.close, terminal)
                start("plan", *FILES, cwd=self.dir, env=env, stdout=terminal).communicate()
                self.assertEqual(b"\x1b[" in os.read(screen, 4096), coloured)


class ExplainTest(CommandTest):
    def test_ends_with_the_pods_fate(self):
        others = [
            objects.pod("young", "shop", age=5),
            objects.pod("waiting", "shop", node=None, phase="Pending"),
        ]
        self.write("cluster.json", objects.listing(shop(1) + others))
        cases = [
            (
                "web-0",
                r"pod-lifetime +evict +proposes",
                r"It would be evicted in wave 1 by pod-lifetime: 24h old.*\n\Z",
            ),
            ("debug-0", r"ownerless +protect +keeps", r"but held by ownerless: .*\nIt stays.\n\Z"),
            ("young", r"pod-lifetime +evict +no-opinion", r"It stays: no rule proposes it.\n\Z"),
            ("waiting", "on no node", r"no rule proposes it.\n\Z"),
        ]
        for pod, verdict, fate in cases:
            with self.subTest(pod):
                text = self.ebbtide("explain", f"shop/{pod}", *FILES).stdout
                self.assertRegex(text, verdict)
                self.assertRegex(text, fate)

    def test_says_what_the_rules_look_for_only_if_none_proposes_the_pod(self):
        self.write("cluster.json", objects.listing([*shop(1), objects.pod("young", "shop", age=5)]))
        purpose = r"Rules that pass it over\n  pod-lifetime +Evicts .*\n +max_age: 1h\n"
        self.assertRegex(self.ebbtide("explain", "shop/young", *FILES).stdout, purpose)
        self.assertNotIn("pass it over", self.ebbtide("explain", "shop/web-0", *FILES).stdout)

    def test_says_why_a_pod_is_out_of_scope(self):
        self.write("cluster.json", objects.listing([*shop(1), objects.pod("waiting", "shop", node=None)]))
        for pod, match, reason in [
            ("waiting", {"node_selector": "!pool"}, "it has no node for match.node_selector"),
            ("web-0", {"exclude_namespaces": ["shop"]}, "match leaves out its namespace"),
            ("web-0", {"namespaces": ["shop"], "selector": "app=db"}, "match.selector leaves it out"),
            ("web-0", {"node_selector": "pool=old"}, "match.node_selector leaves out its node"),
        ]:
            with self.subTest(reason):
                self.write("policy.json", objects.policy({**LIFETIME, "match": match}))
                last = self.report("explain", f"shop/{pod}", *FILES)["verdicts"][-1]
                self.assertEqual((last["verdict"], last["reason"]), ("out-of-scope", reason))

    def test_shows_only_what_concerns_the_pod(self):
        self.use_rule('print("saw " .. pod.name) return true')
        report = self.report("explain", "shop/web-1", *FILES)
        self.assertEqual((names(report["evictions"]), report["held"]), (["shop/web-1"], []))
        self.assertEqual(report["prints"], [{"rule": "mine", "text": "saw web-1"}])
        self.assertEqual(
            re.findall("saw .*", self.ebbtide("explain", "shop/web-1", *FILES).stdout), ["saw web-1"]
        )

    def test_agrees_with_plan_on_a_rule_that_remembers_the_pods_before(self):
        self.use_rule('local second = rawget(_ENV, "seen") seen = true return second')
        self.write("cluster.json", objects.listing(shop(2, ownerless=0)))
        for command in (["plan"], ["explain", "shop/web-1"]):
            self.assertEqual(names(self.report(*command, *FILES)["evictions"]), ["shop/web-1"], command)

    def test_an_unknown_pod_gets_the_nearest_name(self):
        for typed in ["shop/wbe-1", "shoop/web-1", "web-1"]:
            with self.subTest(typed):
                self.assertIn(
                    'did you mean "shop/web-1"?', self.ebbtide("explain", typed, *FILES, status=2).stderr
                )


class OfflineTest(CommandTest):
    def test_check_lists_the_entries(self):
        self.assertIn("policy.json is valid: 1 rule and 17 guards.", self.ebbtide("check", *FILES[:2]).stdout)
        last = self.report("check", *FILES[:2])["entries"][-1]
        self.assertEqual(
            last, {"name": "pod-lifetime", "kind": "evict", "use": "pod-lifetime", "observe": False}
        )

    def test_rules_lists_every_built_in_rule_once(self):
        built_in = sorted(path.stem for path in (ROOT / "rules").glob("*/*.lua"))
        self.assertEqual([rule["name"] for rule in self.report("rules")], built_in)
        self.assertEqual(
            sorted(re.findall(r"^  (\S+)", self.ebbtide("rules").stdout, re.MULTILINE)), built_in
        )

    def test_rules_shows_one_rules_parameters(self):
        self.assertRegex(self.ebbtide("rules", "pod-lifetime").stdout, r"\n  max_age +duration ")
        self.assertEqual(self.report("rules", "pod-lifetime")["kind"], "evict")

    def test_rules_describes_the_rule_in_a_file(self):
        params = 'params = {kind = {type = "string", doc = "Which."}},'
        self.use_rule("", needs=params + 'needs = {"v1/Service"},')
        text = self.ebbtide("rules", "./mine.lua").stdout
        self.assertRegex(text, r"(?s)\Amine \(evict\)\n  Mine.*kind +string +\(required\) +Which.*v1/Service")
        self.use_rule("", needs=params + 'needs = function(params) return {"v1/" .. params.kind} end,')
        self.assertEqual(self.report("rules", self.dir / "mine.lua")["params"][0]["name"], "kind")
        self.use_rule("(")
        self.assertIn("mine.lua:2:", self.ebbtide("rules", "mine.lua", status=2).stderr)

    def test_rules_shows_the_needs_of_a_rule_whose_check_wants_a_required_parameter(self):
        params = 'params = {most = {type = "integer"}}, needs = function() return {"v1/Service"} end,'
        self.use_rule("", needs=params + 'check = function(params) return params.most > 9 and "no" end,')
        self.assertEqual(self.report("rules", "./mine.lua")["needs"], ["v1/Service"])

    def test_a_snapshot_of_files_keeps_secrets_only_on_request(self):
        pod = objects.pod("db", "shop")
        pod["spec"]["containers"][0]["env"] = [{"name": "PASSWORD", "value": "hunter2"}]
        self.write("cluster.json", objects.listing([*shop(), pod]))
        for flags, kept in [([], False), (["--with-secrets=false"], False), (["--with-secrets"], True)]:
            with self.subTest(flags):
                self.assertEqual("hunter2" in self.ebbtide("snapshot", *FILES[2:], *flags).stdout, kept)


class SpecTest(ProgramTest):
    PASSING = 'it("adds", function() assert(1 + 1 == 2) end)'

    def test_runs_each_spec_once_in_order_and_passes_over_hidden_folders(self):
        for path in ["b_spec.lua", "a/z_spec.lua", ".git/c_spec.lua", "helper.lua"]:
            self.write(path, self.PASSING)
        for paths in [[], ["b_spec.lua", "a/", "."]]:
            with self.subTest(paths):
                lines = self.ebbtide("test", *paths).stdout.splitlines()
                self.assertEqual(
                    lines, ["a/z_spec.lua (1 case)", "b_spec.lua (1 case)", "", "2 passed, 0 failed"]
                )

    def test_a_spec_that_fails_cannot_load_or_is_empty_is_one_failure(self):
        self.write("good_spec.lua", self.PASSING)
        cases = [
            ('it("breaks", function() error("boom") end)', "boom"),
            ("it(", "bad_spec.lua:1"),
            ("", "no"),
        ]
        for text, expected in cases:
            with self.subTest(text):
                self.write("bad_spec.lua", text)
                done = self.ebbtide("test", status=1)
                self.assertRegex(done.stdout, rf"(?s)FAILED.*{expected}.*\n1 passed, 1 failed\n\Z")
                self.assertEqual(done.stderr, "")

    def test_a_folder_without_specs_fails_even_beside_one_with(self):
        self.write("full/a_spec.lua", self.PASSING)
        self.write("empty/notes.txt", "")
        self.assertIn(
            'no *_spec.lua file under "empty"', self.ebbtide("test", "full", "empty", status=1).stderr
        )


class ClusterTest(CommandTest):
    @classmethod
    def setUpClass(cls):
        cls.lab = Lab(shop()).__enter__()
        cls.addClassCleanup(cls.lab.__exit__)
        cls.live = ["--policy", "policy.json", "--kubeconfig", cls.lab.kubeconfig]

    def pods(self):
        return self.lab.kubectl("get", "pods", "-n", "shop", "-o", "json")

    def test_a_saved_snapshot_plans_as_its_cluster_did_at_that_time(self):
        self.use_rule("return true", needs='needs = {"v1/Service"},')
        saved = self.ebbtide("snapshot", *self.live).stdout
        self.assertIn("Service", {item["kind"] for item in json.loads(saved)["items"]})
        self.write("cluster.json", saved)
        plan = self.report("plan", *FILES)
        self.assertEqual(len(plan["evictions"]), 2)
        self.assertEqual(plan, self.report("plan", *self.live, "--now", plan["now"]))

        self.write("cluster.json", saved.replace(plan["now"], "2099-01-01T00:00:00Z"))
        self.assertEqual(self.report("plan", *FILES)["now"], "2099-01-01T00:00:00Z")
        self.assertEqual(self.report("plan", *FILES, "--now", plan["now"])["now"], plan["now"])

    def test_the_flag_or_the_policy_makes_a_dry_run(self):
        before = self.pods()
        for flags, dry_run in [(["--dry-run"], False), ([], True), (["--dry-run=false"], True)]:
            with self.subTest(flags):
                self.write("policy.json", objects.policy(LIFETIME, dry_run=dry_run))
                rows = self.report("run", *self.live, *flags)["evictions"]
                self.assertEqual(
                    [(list(row)[:10], row["outcome"]) for row in rows],
                    [([*EVICTION_KEYS, "outcome"], "dry-run")] * 2,
                )
                self.assertIn(
                    "Dry run: 2 would be evicted, 1 held.", self.ebbtide("run", *self.live, *flags).stdout
                )
        self.assertEqual(self.pods(), before)

    def test_a_run_that_may_not_evict_still_reports(self):
        config = self.lab.kubeconfig_for("reader", [READ, KEEP_STATE])
        done = self.ebbtide("run", *FILES[:2], "--kubeconfig", config, status=1)
        self.assertIn("Run: 1 failed, 1 not tried, 1 held.", done.stdout)


class BrokenPipeTest(CommandTest):
    def test_a_run_finishes_though_nobody_reads_its_output(self):
        self.write("policy.json", objects.policy(LIFETIME, pacing=False))
        reader, writer = os.pipe()
        os.close(reader)
        self.addCleanup(os.close, writer)
        with Lab(shop(3)) as lab:
            process = start(
                "run", *FILES[:2], "--kubeconfig", lab.kubeconfig, cwd=self.dir, stdout=writer, stderr=writer
            )
            self.assertEqual(process.wait(60), 1)
            left = [
                pod["metadata"]["name"] for pod in lab.pods() if "deletionTimestamp" not in pod["metadata"]
            ]
        self.assertEqual(left, ["debug-0"])
