"""What `ebbtide check` says of broken policies and rules: the file, the line and the mend."""

import json
import re

from support.program import ROOT, ProgramTest

HEADER = "apiVersion: ebbtide/v1\nkind: Policy\n"
LIFETIME = "rules:\n  - use: pod-lifetime\n    with: {max_age: 1h}\n"
GUARD = "rules:\n  - use: priority-threshold\n    with: {value: 1}\n"

# What follows the two lines of the header, the line that is named, and a part of the message.
BROKEN_POLICIES = [
    ("rule: []\n", 3, 'did you mean "rules"?'),
    ("rules:\n  - use: pod-lifetim\n", 4, 'did you mean "pod-lifetime"?'),
    ("rules:\n  - pod-lifetime\n", 4, '"use: pod-lifetime"'),
    ("rules:\n  use: pod-lifetime\n", 3, "must be a list"),
    ("rules:\n  - use: pod-lifetime\n", 4, 'needs the parameter "max_age"'),
    ("rules:\n  - use: pod-lifetime\n    with:\n      maxage: 1h\n", 6, 'did you mean "max_age"?'),
    ("rules:\n  - use: pod-lifetime\n    with:\n      max_age: 24\n", 6, "unit"),
    ("rules:\n  - use: pod-lifetime\n    with:\n      max_age:\n", 6, "has no value"),
    ("rules:\n  - use: ./absent.lua\n", 4, "absent.lua"),
    (LIFETIME + "  - use: pod-lifetime\n    with: {max_age: 2h}\n", 6, "give this one another name"),
    ("rules:\n  - use: ownerless\n", 4, "edit that one under override"),
    (LIFETIME + "    name: limits\n", 6, "give the entry another name"),
    (LIFETIME + "    match:\n      namespace: [a]\n", 7, 'did you mean "namespaces"?'),
    (LIFETIME + "    match:\n      namespaces: []\n", 7, "name at least one"),
    (LIFETIME + "    match:\n", 6, "has no value"),
    (LIFETIME + '    match: {selector: ""}\n', 6, "a label selector"),
    (LIFETIME + '    match: {selector: "a in (b"}\n', 6, "selector"),
    (LIFETIME + "    mode: watch\n", 6, "observe"),
    (LIFETIME + "    when: [{use: ownerless}]\n", 6, "when takes evict rules"),
    (LIFETIME + "    disable: [ownerles]\n", 6, 'did you mean "ownerless"?'),
    (LIFETIME + "    fit: unmatched\n", 6, "outside match.node_selector"),
    (LIFETIME + "    match: {rule_kind: balance}\n", 6, "only for guards"),
    (GUARD + "    predict: false\n", 6, "not for guards"),
    (GUARD + "    mode: observe\n", 6, "not for guards"),
    (GUARD + "    match: {rules: [absent]}\n", 6, 'no evicting entry named "absent"'),
    ("scheduler: {scoring: MostAlocated}\n", 3, "MostAllocated"),
    ("profiles: [defualt]\n", 3, 'did you mean "default"?'),
    ("disable:\n  - ownerless\n  - localstorage\n", 5, 'did you mean "local-storage"?'),
    ("override:\n  optout: {}\n", 4, 'did you mean "opt-out"?'),
    ("profiles: [default]\noverride:\n  pod-lifetime:\n    with: {max_age: soon}\n", 6, "soon"),
    ("limits:\n  total: -1\n", 4, "at least 0"),
    ('limits:\n  total: "2"\n', 4, "without quotes"),
    ('pacing: "false"\n', 3, "without quotes"),
    (LIFETIME + "    match: {namespaces: [2024]}\n", 6, "put it in quotes"),
    (LIFETIME + "    name: été\n", 6, "ASCII letters"),
    ("limits:\n  total: 1.5\n", 4, "a whole number"),
    ("limits: {total: 1}\nlimits: {total: 2}\n", 4, "limits"),
    ("limits:\n  windows: {max: 1, within: 1h}\n", 4, "must be a list such as"),
    ("limits:\n  windows:\n", 4, "has no value"),
    ("limits:\n  windows: [100]\n", 4, "{max: 100, within: 24h}"),
    ("limits:\n  windows:\n    - {max: 1}\n", 5, 'needs the key "within"'),
    ("limits:\n  windows:\n    - {within: 1h}\n", 5, 'needs the key "max"'),
    ("limits:\n  windows:\n    - {max: -1, within: 1h}\n", 5, "at least 0"),
    ("limits:\n  windows:\n    - {max: 10001, within: 1h}\n", 5, "at most 10000"),
    ("limits:\n  windows:\n    - {max: 1, within: 59s}\n", 5, 'from 1m to 30d, not "59s"'),
    ("limits:\n  windows:\n    - {max: 1, within: 30d1s}\n", 5, "from 1m to 30d"),
    ("limits:\n  windows:\n    - {max: 1, within: 24}\n", 5, "unit"),
    ("limits:\n  windows:\n    - {max: 1, within: 1h, per: nodes}\n", 5, 'did you mean "node"?'),
    (LIFETIME + "    limits: {windows: [{max: 1, within: 0}]}\n", 6, "from 1m to 30d"),
    (LIFETIME + "    windows: [{max: 1, within: 1h}]\n", 6, "put it under limits"),
    ("breaker: {max_waiting: 0}\n", 3, "at least 1"),
    ("breaker: {maxWaiting: 5}\n", 3, 'did you mean "max_waiting"?'),
    ("breaker: 5\n", 3, "{max_waiting: 50}"),
    ('breaker: "false"\n', 3, "without quotes"),
    ("pacing:\n  max_unavailable: 0%\n", 4, "above 0%"),
    (LIFETIME + GUARD, 6, "merge the two"),
    (LIFETIME + HEADER, 6, "put --- between"),
    ("rules:\n  - use: pod-lifetime\n    max_age: 1h\n", 5, "put it under with"),
    (LIFETIME + "    when: [{use: pod-lifetime, max_age: 2h}]\n", 6, "put it under with"),
    ("override:\n  system-namespaces:\n    namespaces: [a]\n", 5, "put it under with"),
    (LIFETIME + "    namespaces: [a]\n", 6, "put it under match"),
    (LIFETIME + "    total: 1\n", 6, "put it under limits"),
    ("rules:\n  -\n", 4, "must be a map"),
    ("dry_run:\n", 3, "has no value"),
    (LIFETIME + "---\n" + HEADER, 7, "a second document"),
]

BROKEN_RULES = [
    ("return {\n  evict = function(pod)\n    if pod then\n  end,\n}\n", 4, "near"),
    ("\nif 1 != 2 then end\n", 2, "write ~= for !="),
    ("\nreturn (1 != 2)\n", 2, "write ~= for !="),
    ("\nreturn 1 && 2\n", 2, 'write "and"'),
    ("\nreturn 1 || 2\n", 2, 'write "or"'),
    ("local rule = {}\n", 1, "must return a table"),
    ("return {\n  name = 'mine',\n  evicts = function() end,\n}\n", 3, 'did you mean "evict"?'),
    ("return {\n  name = 'mine',\n}\n", 1, "needs one of protect, evict or balance"),
    ("return {\n  protect = function() end,\n  evict = function() end,\n}\n", 3, "keep only one"),
    ("return {\n  evict = true,\n}\n", 2, "must be a function"),
    (
        "return {\n  evict = function() end,\n  params = {\n    a = { type = 'duraton' },\n  },\n}\n",
        4,
        '"duration"?',
    ),
    (
        "return {\n  evict = function() end,\n  params = { a = { type = 'duration', default = 5 } },\n}\n",
        3,
        "unit",
    ),
    ("return {\n  evict = function() end,\n  needs = { 'Deployment' },\n}\n", 3, "apps/v1/Deployment"),
    ("\nlocal now = os.time()\n", 2, "os"),
]


class PolicyTest(ProgramTest):
    def assert_refused(self, where, mend, *argv):
        done = self.ebbtide("check", "--policy", "policy.yaml", *argv, status=2)
        self.assertEqual(done.stdout, "")
        self.assertEqual(len(done.stderr.splitlines()), 1, done.stderr)
        self.assertIn(where, done.stderr)
        self.assertIn(mend, done.stderr)

    def test_a_broken_policy_gets_its_line_and_the_mend(self):
        for text, line, mend in BROKEN_POLICIES:
            with self.subTest(text):
                self.write("policy.yaml", HEADER + text)
                self.assert_refused(f"policy.yaml:{line}:", mend)

    def test_a_broken_rule_gets_its_line_and_the_mend(self):
        self.write("policy.yaml", HEADER + "rules:\n  - use: ./mine.lua\n")
        for text, line, mend in BROKEN_RULES:
            with self.subTest(text):
                self.write("mine.lua", text)
                self.assert_refused(f"mine.lua:{line}:", mend)

    def test_a_glob_that_no_namespace_can_match_is_refused_wherever_it_stands(self):
        self.write("mine.lua", "return { params = { spare = { type = 'namespace' } }, protect = print }")
        places = [
            LIFETIME + "    match: {namespaces: [a, GLOB]}\n",
            LIFETIME + "    match: {exclude_namespaces: [GLOB]}\n",
            "override:\n  system-namespaces:\n    with:\n      namespaces: [GLOB]\n",
            "override:\n  cluster-priority:\n    with:\n      namespaces: [GLOB]\n",
            "rules:\n  - use: ./mine.lua\n    with:\n      spare: GLOB\n",
        ]
        mends = {
            "an item of its own": ["shop,db", "shop db", "(db|shop)", "{a,b}", "[shop,db]"],
            "remove the white space": ["db ", " db", "db\n"],
            'write "db"': ["DB"],
            "not a regular expression": ["^db.*", "db.*", "db$", "team-[0-9]+"],
            "only a-z": ["my_db", "shop/web", "!db", "db[", "db[z-a]", "db\u00a0", "a.b"],
            "start or end": ["team-", "-db"],
            "at most 63": ["a" * 64],
        }
        cases = [(place, "shop,db", "an item of its own") for place in places]
        cases += [(places[1], glob, mend) for mend, globs in mends.items() for glob in globs]
        for place, glob, mend in cases:
            with self.subTest(place=place, glob=glob):
                self.write("policy.yaml", HEADER + place.replace("GLOB", json.dumps(glob)))
                self.assert_refused("policy.yaml:6:", mend)

    def test_a_glob_that_some_namespace_can_match_is_accepted(self):
        globs = ["*", "2024", "*-db", "team-?", "t[0-9]", "[!k]*", "[^k]*", "t[[:digit:]]", "a" * 63 + "*"]
        self.write("policy.yaml", HEADER + LIFETIME + f"    match: {json.dumps({'namespaces': globs})}\n")
        self.ebbtide("check", "--policy", "policy.yaml")

    def test_a_file_of_another_kind_is_named_as_such(self):
        for text, mend in [
            ("", "the file is empty"),
            (LIFETIME, "apiVersion"),
            ("apiVersion: apps/v1\nkind: Deployment\nspec: {}\n", "ebbtide/v1"),
            ("apiVersion: descheduler/v1\nkind: DeschedulerPolicy\n", "descheduler/v1alpha2"),
        ]:
            with self.subTest(text):
                self.write("policy.yaml", text)
                self.assert_refused("policy.yaml:", mend)

    def test_a_rules_file_that_is_named_in_the_wrong_way_gets_the_right_one(self):
        self.write("mine.lua", "return { params = { age = { type = 'duration' } }, evict = print }")
        self.write("policy.yaml", HEADER + "rules:\n  - use: mine\n")
        self.assert_refused("policy.yaml:4:", 'write "./mine.lua"')
        self.write("policy.yaml", HEADER + "rules:\n  - use: ./mine.lua\n    age: 1h\n")
        self.assert_refused("policy.yaml:5:", "put it under with")
        log = self.ebbtide("check", "--policy", "mine.lua", status=2).stderr
        self.assertIn("mine.lua: this is a rule, not a policy; name it under use", log)
        self.assertNotIn("evict", log)

    def test_a_file_of_plain_text_is_not_echoed_whole(self):
        self.write("policy.yaml", "été " * 200)
        self.assert_refused("policy.yaml:1:", '"' + "été " * 25 + '..."')

    def test_a_misspelt_flag_value_gets_the_mend(self):
        self.write("policy.yaml", HEADER + LIFETIME)
        self.assert_refused("--disable", 'did you mean "ownerless"?', "--disable", "ownerles")
        self.assert_refused("--profile", 'did you mean "default"?', "--profile", "defaults")

    def test_a_policy_that_evicts_nothing_gets_a_warning(self):
        self.write("policy.yaml", HEADER)
        self.assertIn("no entry proposes evictions", self.ebbtide("check", "--policy", "policy.yaml").stderr)

    def test_an_entry_named_as_the_pause_or_the_breaker_loads_with_a_warning(self):
        for name in ("pause", "breaker"):
            self.write("policy.yaml", f"{HEADER}{LIFETIME}    name: {name}\n")
            done = self.ebbtide("check", "--policy", "policy.yaml")
            self.assertIn(f'policy.yaml:6: reports use the name "{name}"', done.stderr)

    def test_a_rule_is_found_beside_its_policy_however_both_were_saved(self):
        policy = HEADER + "rules:\n  - use: rules/mine.lua\n"
        rule = "-- Mine.\nreturn {\n  evict = function() end,\n}\n"
        for encoding, newline in [("utf-8", "\n"), ("utf-8-sig", "\r\n")]:
            with self.subTest(encoding):
                self.write("team/policy.yaml", policy.replace("\n", newline).encode(encoding))
                self.write("team/rules/mine.lua", rule.replace("\n", newline).encode(encoding))
                entries = self.report("check", "--policy", "team/policy.yaml")["entries"]
                self.assertEqual(
                    entries[-1], {"name": "mine", "kind": "evict", "use": "mine", "observe": False}
                )

    def test_the_manuals_policies_are_valid(self):
        examples = re.findall(
            r"```yaml\n(apiVersion.*?)```", (ROOT / "docs/policies.md").read_text(), re.DOTALL
        )
        self.assertTrue(examples)
        self.write("crashing.lua", "return { evict = function(pod) return pod.restarts > 5 end }")
        for example in examples:
            self.write("policy.yaml", example)
            self.assertEqual(self.ebbtide("check", "--policy", "policy.yaml").stderr, "")

    def test_every_built_in_rule_has_a_spec_and_is_in_the_manual(self):
        manual = (ROOT / "docs/built-in-rules.md").read_text()
        names = [path.stem for path in ROOT.glob("rules/*/*.lua")]
        self.assertIn("pod-lifetime", names)
        for name in names:
            self.assertRegex(manual, rf"(?m)^\| \[?`{name}`")
            self.assertTrue((ROOT / f"spec/rules/{name}_spec.lua").exists(), name)
