"""`ebbtide definitions`, judged by a real language server and a real schema validator."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from support import objects
from support.program import ROOT, ProgramTest

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
LANGUAGE_SERVER = CACHE / "ebbtide/linters/bin/lua-language-server"

RULE = """---@type ebbtide.Rule
return {
  params = { most = { type = "duration", default = "1h" } },
  evict = function(pod, params, cluster)
    local old = pod.age > params.most and ebbtide.glob("web-*", pod.name)
    return old and pod.node.ready and #cluster:list("v1/Pod") > pod.requests.cpu, 1
  end,
}
"""
SPEC = """describe("mine", function()
  it("works", function()
    local result = plan({ rule = "mine.lua", cluster = { pod({ name = "web-1", age = "3h" }) } })
    assert.evicted(result, "web-1", { wave = 1 })
    assert(#result.held == 0)
  end)
end)
"""


class LuaTest(ProgramTest):
    def findings(self, rule, spec):
        self.write("rules/ebbtide.d.lua", self.ebbtide("definitions", "lua").stdout)
        self.write("rules/mine.lua", rule)
        self.write("rules/mine_spec.lua", spec)
        paths = [f"--logpath={self.dir}/log", f"--metapath={self.dir}/meta"]
        argv = [LANGUAGE_SERVER, f"--check={self.dir}/rules", "--checklevel=Warning", *paths]
        return subprocess.run(argv, capture_output=True, text=True, check=False).stdout

    def test_a_sound_rule_and_its_spec_have_no_findings(self):
        self.assertIn("no problems found", self.findings(RULE, SPEC))
        self.ebbtide("test", "rules")

    def test_misspelt_names_are_found(self):
        rule = RULE.replace("pod.age", "pod.aeg").replace("node.ready", "node.raedy").replace("glob", "glbo")
        found = self.findings(rule.replace("duration", "durtion"), SPEC.replace("evicted", "evcted"))
        for name in ("aeg", "raedy", "glbo", "durtion", "evcted"):
            self.assertRegex(found, f'`{name}`|`"{name}"`')

    def test_the_library_is_covered(self):
        rule = '---@type ebbtide.owners\nlocal owners = require("ebbtide.owners")\n' + RULE.replace(
            "return old and", "return old and owners.chain(pod, cluster)[1].name and owners.needs and"
        )
        self.assertIn("no problems found", self.findings(rule, SPEC))
        self.assertIn("`chian`", self.findings(rule.replace("chain", "chian"), SPEC))
        definitions = self.ebbtide("definitions", "lua").stdout
        for path in (ROOT / "lua/ebbtide").glob("*.lua"):
            for signature in re.findall(rf"(?m)^function {path.stem}\.\w+\(", path.read_text()):
                self.assertIn(signature, definitions)

    def test_the_manual_has_the_present_tables(self):
        page = shutil.copy(ROOT / "docs/lua-api.md", self.dir)
        definitions = self.ebbtide("definitions", "lua").stdout
        subprocess.run(
            ["python3", ROOT / "contrib/reference.py", page], input=definitions, text=True, check=True
        )
        self.assertEqual(Path(page).read_text(), (ROOT / "docs/lua-api.md").read_text(), "run make reference")
        self.assertIn("| `restarts` | `integer` |", Path(page).read_text())


class PolicyTest(ProgramTest):
    def test_the_schema_and_check_agree(self):
        schema = self.write("schema.json", self.ebbtide("definitions", "policy").stdout)
        self.write("mine.lua", RULE)
        old = {"use": "pod-lifetime", "with": {"max_age": "1h30m"}}
        window = {"max": 10000, "within": "30d", "per": "workload"}
        cases = [
            (True, objects.policy(old, limits={"total": 0}, pacing=False, disable=None)),
            (True, objects.policy({"use": "./mine.lua", "when": [old]}, pacing={"max_unavailable": "5%"})),
            (True, objects.policy(profiles=["default"], override={"pod-lifetime": {"mode": "observe"}})),
            (True, objects.policy({"use": "ownerless", "name": "again", "with": None})),
            (True, objects.policy({**old, "fit": "other"}, steer=True)),
            (True, objects.policy(old, breaker=False, limits={"windows": [{"max": 0, "within": "1m"}]})),
            (True, objects.policy({**old, "limits": {"windows": [window]}}, breaker={"max_waiting": 1})),
            (False, objects.policy(old, breaker={"max_waiting": 0})),
            (False, objects.policy(old, limits={"windows": [{**window, "max": 10001}]})),
            (False, objects.policy(old, limits={"windows": [{**window, "per": "pod"}]})),
            (False, objects.policy(old, steer="yes")),
            (False, objects.policy(old, scheduler={"scoring": "Packed"})),
            (False, objects.policy({**old, "fit": "anywhere"})),
            (False, objects.policy({"use": "pod-lifetim"})),
            (False, objects.policy({"use": "pod-lifetime", "with": {"maxage": "1h"}})),
            (False, objects.policy({"use": "pod-lifetime", "with": {"max_age": 60}})),
            (False, objects.policy({**old, "when": [{"use": "pod-lifetime", "with": {"max_age": "60"}}]})),
            (False, objects.policy({**old, "match": {"namespaces": []}})),
            (False, objects.policy(old, limits={"total": -1})),
            (False, objects.policy(old, limit={"total": 1})),
            (False, objects.policy(profiles=["none"])),
        ]
        for valid, policy in cases:
            with self.subTest(policy=policy):
                path = self.write("policy.json", policy)
                self.ebbtide("check", "--policy", path, status=0 if valid else 2)
                done = subprocess.run(["jsonschema", "-i", path, schema], capture_output=True, check=False)
                self.assertEqual(done.returncode == 0, valid, done.stderr)

    def test_another_subject_is_refused(self):
        self.assertIn("lua or policy", self.ebbtide("definitions", "yaml", status=2).stderr)
