"""`ebbtide test`: a spec that should fail does, and says where and why."""

import re

from support.program import ROOT, ProgramTest

# Three lines, so that a spec's own text starts on the fourth.
PRELUDE = (
    'local old, young = pod({ name = "old", age = "3d" }), pod({ name = "young" })\n'
    'local function run(...) return plan({ rule = "pod-lifetime", with = { max_age = "1d" }, '
    "cluster = { old, young, ... } }) end\n"
    'local function own(body) return plan({ rule = "r.lua", cluster = { old, young }, '
    'files = { ["r.lua"] = "return { evict = function(pod) " .. body .. " end }" } }) end\n'
)
OLDER = 'pod({ name = "older", age = "9d" })'
RENEWING = 'simulate({ rule = "pod-lifetime", with = { max_age = "90m" }, cluster = { old }, period = "4h" })'
CHASING = (
    'simulate({ rule = "r.lua", cluster = { old }, '
    'files = { ["r.lua"] = "return { evict = function() return true end }" } })'
)
ZONES = (
    'node({ name = "node-1", zone = "a" }), node({ name = "n2", zone = "a" }), '
    'node({ name = "n3", zone = "b" }), pod({ name = "far", node = "n2" })'
)

# The body of a case, and a part of its failure.
FAILING = [
    ('assert.evicted(run(), "young")', "expected default/young to be evicted"),
    ('assert.evicted(run(), "old", { reason = "4d" })', "3d old, the limit is 24h"),
    ('assert.evicted(run(), "old", { rule = "pod" })', 'with { rule = "pod" }'),
    ('assert.evicted(run(), "old", { wave = 2 })', "in wave 1"),
    ('assert.evicted(run(), "old", { reson = "3d" })', 'did you mean "reason"?'),
    ('assert.evicted(run(), "old", { reason = "" })', "some text"),
    ('assert.evicted(run(), "old", "young")', "must be a table"),
    ('assert.kept(run(), "old")', "pod-lifetime  proposes: 3d old"),
    ('assert.kept(run(), "yuong")', 'did you mean "young"?'),
    ('assert.kept(run(), "young", "old")', "assert.kept(plan, pod)"),
    ('assert.kept(run(pod({ name = "young", namespace = "b" })), "young")', "b/young or default/young"),
    ('assert.held(run(), "young")', "no rule proposed it"),
    ('assert.moved(run(), "old")', "expected default/old to be moved"),
    ("assert.layout(run(), { 1, 1 })", "but the plan has { 2 }"),
    ("assert.layout(run(), { 2, 0 })", "but the plan has { 2 }"),
    ('assert.layout(run(), { ["node-1"] = 1 })', "but the plan has { node-1 = 2 }"),
    ('assert.layout(run(pod({ name = "a", node = "b" })), { b = 1 })', "node-1 = 0"),
    ("assert.layout(run(), { node1 = 2 })", 'did you mean "node-1"?'),
    (f'assert.layout(run({ZONES}), {{ a = 1, b = 2 }}, {{ by = "zone" }})', "has { a = 3, b = 0 }"),
    (f'assert.layout(run({ZONES}), {{ 2, 1 }}, {{ by = "zone" }})', "but the plan has { 3, 0 }"),
    (f'assert.layout(run({ZONES}), {{ c = 3 }}, {{ by = "zone" }})', 'has no zone "c"'),
    ('assert.layout(run(), {}, { by = "rack" })', 'no node of the cluster has the label "rack"'),
    ('plan({ rule = "unready", cluster = {}, state = { backoffs = {} } })', 'did you mean "back_offs"?'),
    (
        'plan({ rule = "unready", cluster = {}, state = { back_offs = { { workload = "web" } } } })',
        'such as "Deployment/web"',
    ),
    ('require("absent")', "absent.lua"),
    ('require("host")', "host.lua"),
    ('require("../up")', 'write "lib.util"'),
    ('require("helper.lua")', 'write "lib.util"'),
    ('assert.layout(run(), "2/1")', "counts of pods"),
    ('workload({ name = "a", nodes = { "n1" }, pods = { {}, {} } })', "more pods than nodes"),
    ("plan({ policy = {}, steer = true, cluster = {} })", "steer key of its own"),
    ("plan({ policy = {}, match = {}, cluster = {} })", "in the rule's entry"),
    ("assert.settles(run(), 1)", "takes what simulate returns"),
    (f'assert.evicted({RENEWING}, "old")', "is for a plan"),
    (f"assert.settles({RENEWING}, 1)", "run 3: default/"),
    (f"assert.settles({RENEWING}, 4)", "make the period longer"),
    (f'assert.stays_ready({RENEWING}, "old", 1)', "but it fell to 0"),
    (f'assert.stays_ready({RENEWING}, "olt", 1)', 'did you mean "old"?'),
    (f"assert.never_loops({CHASING})", "is moved again and again, by r"),
    ('assert.observed(run(), "old")', "to be observed"),
    ("assert.evicts_exactly(run(), {})", "default/old was evicted"),
    ('assert.evicts_exactly(run(), { "old", "young" })', "default/young was kept"),
    (f'assert.order(run({OLDER}), {{ "old", "older" }})', 'has { "default/older", "default/old" }'),
    ('assert.order(run(), { "old", "young" })', "default/young was kept"),
    ("assert.order(run(), {})", "two pods or more"),
    (f'assert.waves(run({OLDER}), {{ {{ "older" }}, {{ "old" }} }})', "expected the waves"),
    ("assert.raised(run())", "but none did"),
    ('assert.raised(own("error(1 .. 2)"), { message = "other" })', "r.lua:1: 12"),
    ('assert.refused(run, "unit")', "nothing was refused"),
    ('assert.refused(function() error("unit") end, "unit")', "unit"),
    ("assert.equal({ a = 1 }, { a = 2 })", "but got  { a = 2 }"),
    ("assert.equal(nil)", "assert.equal(expected, actual)"),
    ("assert.equal(nil, run().eviction)", 'did you mean "evictions"?'),
    ('assert(false, "my words")', "my words"),
    ("assert(run())", "a plan is always true"),
    ('assert.evict(run(), "old")', 'did you mean "evicted"?'),
    ("assert.equal(nil, reslut)", '"reslut" is not defined'),
    ("run()", "asserts nothing"),
    ('pcall(assert.kept, run(), "old") assert(true)', "to be kept"),
    ('it("inner", function() end)', "inside a case"),
    ('assert.kept(own("print(pod.name .. 1) return true"), "old")', "r printed: old1"),
    ('pod({ name = "a", restart = 1 })', 'did you mean "restarts"?'),
    ('pod({ name = "a", age = 3 })', "unit"),
    ('pod({ name = "a", spec = { nodename = "n" } })', 'did you mean "nodeName"?'),
    ('workload({ name = "a", template = { agee = "1h" } })', 'did you mean "age"?'),
    ('object({ apiVersion = "v1", kind = "ConfigMap", name = "a", lables = {} })', 'did you mean "labels"?'),
    ('old.age = "1h"', "cannot be read or changed"),
    ('run(pod({ name = "old" }))', "already has the Pod default/old"),
    ('plan({ rule = "terminating", cluster = { { name = "a" } } })', "cluster holds a map"),
    ('plan({ rule = "terminating", clutser = {} })', 'did you mean "cluster"?'),
    ("local missing; missing.field = 1", "attempt to index"),
]


class SpecTest(ProgramTest):
    def run_spec(self, text, status):
        self.write("a_spec.lua", PRELUDE + text)
        return self.ebbtide("test", "a_spec.lua", status=status).stdout

    def test_a_wrong_case_fails_at_its_line_and_says_why(self):
        for body, message in FAILING:
            with self.subTest(body):
                output = self.run_spec(f'it("case", function()\n{body}\nend)\n', 1)
                self.assertIn(message, output)
                self.assertIn("a_spec.lua:4)" if body == "run()" else "a_spec.lua:5)", output)

    def test_an_error_in_a_rule_fails_a_case_that_does_not_expect_it(self):
        for text in [
            'it("case", function() assert.kept(own("error(1 .. 2)"), "old") end)',
            'local once = own("error(1 .. 2)") it("case", function() assert.equal({}, once.evictions) end)',
        ]:
            self.assertIn("r.lua:1: 12", self.run_spec(text, 1))

    def test_a_file_that_breaks_outside_its_cases_fails(self):
        passing = 'it("fine", function() assert(true) end)\n'
        for text, message in [
            ("", "it has none"),
            (passing + "if then", "a_spec.lua:5:"),
            (passing + 'describe("group", function() error("broken") end)', "broken"),
            (passing + 'assert.kept(run(), "young")', "outside any case"),
            ('before_each(function() assert(true) end) it("case", function() end)', "asserts nothing"),
        ]:
            with self.subTest(text):
                self.assertIn(message, self.run_spec(text, 1))

    def test_hooks_run_from_the_outside_in_and_pending_cases_do_not_run(self):
        output = self.run_spec(
            """local trail
            before_each(function() trail = "outer" end)
            describe("group", function()
              it("sees both", function() assert.equal("outer inner", trail) end)
              before_each(function() trail = trail .. " inner" end)
              pending("later", function() error("ran") end)
              it("stops", function() pending("not yet") error("ran") end)
            end)
            it("sees one", function() assert.equal("outer", trail) end)""",
            0,
        )
        self.assertIn("group later", output)
        self.assertIn("2 pending\n2 passed, 0 failed", output)

    def test_paths_start_from_the_spec_and_ages_from_the_snapshots_clock(self):
        saved = {"apiVersion": "v1", "kind": "Pod", "spec": {"nodeName": "n"}}
        saved["metadata"] = {"name": "saved", "creationTimestamp": "2020-01-01T00:00:00Z"}
        node = {"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n", "labels": {"pool": "saved"}}}
        header = {"format": 1, "taken": "2020-01-04T00:00:00Z", "kinds": ["v1/Node", "v1/Pod"]}
        self.write(
            "team/cluster.json",
            {"apiVersion": "v1", "kind": "List", "ebbtide": header, "items": [node, saved]},
        )
        reason = "ebbtide.format_duration(pod.age) .. (pod.node.labels.pool or pod.node.name)"
        self.write("team/age.lua", f"return {{ evict = function(pod) return {reason} end }}")
        self.write("team/policy.yaml", "apiVersion: ebbtide/v1\nkind: Policy\nrules: [{use: age.lua}]\n")
        self.write(
            "team/age_spec.lua",
            """it("finds its files", function()
              local cluster = { pod({ name = "new", age = "3h" }), pod({ name = "beside", node = "n" }) }
              local result = plan({ rule = "age.lua", snapshot = "cluster.json", cluster = cluster })
              assert.evicted(result, "saved", { reason = "3d" })
              assert.evicted(result, "new", { reason = "3hnode-1" })
              assert.evicted(result, "beside", { reason = "1hsaved" })
              result = plan({ rule = "age.lua", snapshot = "cluster.json", now = "2020-01-06T00:00:00Z" })
              assert.evicted(result, "saved", { reason = "5d" })
              result = plan({ policy = "policy.yaml", snapshot = "cluster.json" })
              assert.held(result, "saved", { by = "ownerless" })
            end)""",
        )
        self.assertIn("1 passed, 0 failed", self.ebbtide("test").stdout)

    def test_a_helper_beside_the_spec_loads_once_and_has_its_globals(self):
        self.write("team/lib/aged.lua", 'return pod({ name = "old", age = "3d" })')
        self.write("team/all.lua", 'return { evict = function() return "any" end }')
        self.write(
            "team/lib/cases.lua",
            '\ufeffreturn function(name)\r\n it(name, function() assert.evicted(plan({ rule = "all.lua", '
            'cluster = { require("lib.aged") } }), name) end)\r\nend',
        )
        self.write(
            "team/a_spec.lua",
            """local cases = require("lib.cases")
            it("is shared", function() assert(rawequal(cases, require("lib.cases"))) end)
            it("has the library", function() assert(require("ebbtide.owners").chain) end)
            cases("old")
            cases("odl")""",
        )
        cases = self.report("test", status=1)["cases"]
        self.assertEqual([case["status"] for case in cases], ["passed"] * 3 + ["failed"])
        self.assertRegex(cases[2]["file"], r"team/a_spec\.lua$")
        self.assertEqual(cases[2]["line"], 4)
        self.assertIn('team/lib/cases.lua:2: the cluster has no pod "odl"', cases[3]["message"])

    def test_a_broken_helper_fails_the_spec_and_is_named(self):
        for text, message in [
            ("if then", "helper.lua:1:"),
            ("return pdo({})", 'helper.lua:1: "pdo" is not defined'),
            ('require("helper")', "require each other"),
        ]:
            with self.subTest(text):
                self.write("helper.lua", text)
                self.assertIn(message, self.run_spec('require("helper")', 1))

    def test_the_manuals_examples_run(self):
        spec, builders = re.findall(r"```lua\n(.*?)```", (ROOT / "docs/testing.md").read_text(), re.DOTALL)[
            :2
        ]
        self.assertIn("1 passed, 0 failed", self.run_spec(spec + builders, 0))
