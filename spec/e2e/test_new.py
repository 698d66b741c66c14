"""Starting a rule: `ebbtide new` and `ebbtide rules NAME --source`."""

import re
import textwrap

from support.program import ROOT, ProgramTest


class NewTest(ProgramTest):
    def listing(self):
        return sorted(path.name for path in self.dir.iterdir())

    def test_the_spec_passes_until_the_rule_is_gutted(self):
        for name, flags, kind in [("stale", [], "evict"), ("keep-db.v2", ["--guard"], "protect")]:
            with self.subTest(kind):
                self.ebbtide("new", name, *flags)
                described = self.report("rules", f"{name}.lua")
                self.assertEqual((described["name"], described["kind"]), (name, kind))
                self.assertIn("2 passed, 0 failed", self.ebbtide("test", f"{name}_spec.lua").stdout)
                text = (self.dir / f"{name}.lua").read_text()
                for body in ["", "return true"]:
                    self.write(f"{name}.lua", re.sub(r"(?s)    if pod.*\n    end", body, text))
                    done = self.ebbtide("test", f"{name}_spec.lua", status=1)
                    self.assertIn("0 passed, 2 failed", done.stdout)

    def test_a_balance_rules_spec_passes_until_it_stops_moving_or_accepts_any_node(self):
        self.ebbtide("new", "thin", "--balance")
        self.assertEqual(self.report("rules", "thin.lua")["kind"], "balance")
        self.assertIn("2 passed, 0 failed", self.ebbtide("test").stdout)
        text = (self.dir / "thin.lua").read_text()
        for cut, failed in [(r"plan:move\(.*\)", 2), (", accept = is_within_limit", 1)]:
            self.write("thin.lua", re.sub(cut, "", text))
            self.assertIn(f"{failed} failed", self.ebbtide("test", status=1).stdout)

    def test_a_spec_for_a_rule_that_exists_runs_it_with_the_parameters_that_it_needs(self):
        rule = """return { name = "other", params = {
          ["end"] = { type = "integer", min = 3 },
          days = { type = "list", of = "weekday" },
          limit = { type = "record", fields = { age = { type = "duration" } } },
        }, protect = function(pod, params) return pod.name == "web-1" and params.days[1] end }"""
        self.write("mine.lua", rule)
        self.ebbtide("new", "mine.lua", "--spec")
        self.assertEqual((self.dir / "mine.lua").read_text(), rule)
        self.assertIn("1 pending\n1 passed, 0 failed", self.ebbtide("test").stdout)
        self.write("mine_spec.lua", (self.dir / "mine_spec.lua").read_text().replace("pending(", "it("))
        self.assertIn("2 passed, 0 failed", self.ebbtide("test").stdout)
        self.write("mine.lua", rule.replace("pod.name", "pod.nmae"))
        self.assertIn("0 passed, 2 failed", self.ebbtide("test", status=1).stdout)

    def test_a_spec_for_any_built_in_rule_passes(self):
        for path in (ROOT / "rules").glob("*/*.lua"):
            self.ebbtide("new", path.stem, "--spec")
        self.assertRegex(self.ebbtide("test").stdout, r"[1-9]\d* passed, 0 failed")

    def test_a_spec_says_so_if_no_parameters_were_found(self):
        self.write("mine.lua", 'return { check = function() return "no" end, evict = function() end }')
        self.ebbtide("new", "mine", "--spec")
        self.assertIn("The rule refuses these", (self.dir / "mine_spec.lua").read_text())
        self.assertIn("2 pending", self.ebbtide("test").stdout)

    def test_a_spec_needs_its_rule(self):
        self.assertIn("mine.lua", self.ebbtide("new", "mine", "--spec", status=2).stderr)
        self.assertEqual(self.listing(), [])

    def test_the_entry_in_the_rules_comment_is_a_valid_policy(self):
        for name, flags in [("a", []), ("b", ["--guard"]), ("c", ["--balance"])]:
            self.ebbtide("new", name, *flags)
            entry = "".join(re.findall(r"(?m)^--(   .*\n)", (self.dir / f"{name}.lua").read_text()))
            self.write("policy.yaml", "apiVersion: ebbtide/v1\nkind: Policy\n" + textwrap.dedent(entry))
            self.assertEqual(self.report("check", "--policy", "policy.yaml")["entries"][-1]["name"], name)

    def test_a_files_name_means_the_rules(self):
        self.ebbtide("new", "./mine.lua")
        self.assertEqual(self.listing(), ["mine.lua", "mine_spec.lua"])

    def test_writes_nothing_if_either_file_exists(self):
        for name in ["mine.lua", "mine_spec.lua"]:
            with self.subTest(name):
                path = self.write(name, "precious")
                self.assertIn(f"{name} exists already", self.ebbtide("new", "mine", status=2).stderr)
                self.assertEqual((self.listing(), path.read_text()), ([name], "precious"))
                path.unlink()

    def test_refuses_a_name_that_would_not_work(self):
        for name, message in [
            ("rules/mine", "has a folder"),
            ("my rule", "cannot name a rule"),
            ('a"b', "cannot name a rule"),
            ("", "cannot name a rule"),
            ("mine_spec", "taken for a spec"),
            ("pacing", "choose another"),
            ("proposer", "choose another"),
            ("pause", "choose another"),
            ("every-pod", "choose another"),
        ]:
            with self.subTest(name):
                self.assertIn(message, self.ebbtide("new", name, status=2).stderr)
                self.assertEqual(self.listing(), [])


class SourceTest(ProgramTest):
    def test_prints_each_built_in_rule_as_a_file_that_loads(self):
        for path in (ROOT / "rules").glob("*/*.lua"):
            with self.subTest(path.stem):
                copy = self.write("mine.lua", self.ebbtide("rules", path.stem, "--source").stdout)
                self.assertEqual(copy.read_text(), path.read_text())
                self.assertEqual(self.report("rules", "mine.lua")["name"], path.stem)

    def test_a_copy_of_a_guard_or_an_evict_rule_passes_its_spec(self):
        for path in [*ROOT.glob("rules/evict/*.lua"), *ROOT.glob("rules/protect/*.lua")]:
            self.write(path.name, self.ebbtide("rules", path.stem, "--source").stdout)
            spec = (ROOT / f"spec/rules/{path.stem}_spec.lua").read_text()
            of_copy = re.sub(rf'(?<!, \{{ )\b(rule|use) = "{path.stem}"', rf'\1 = "{path.name}"', spec)
            self.assertNotEqual(of_copy, spec, path.stem)
            self.write(f"{path.stem}_spec.lua", of_copy)
        self.assertIn(" 0 failed", self.ebbtide("test").stdout)

    def test_needs_a_built_in_rules_name(self):
        for argv, message in [
            ([], "needs the name"),
            (["mine.lua"], "needs the name"),
            (["pod-lifetme"], 'did you mean "pod-lifetime"?'),
            (["pod-lifetime", "-ojson"], "leave out -o json"),
        ]:
            with self.subTest(argv):
                done = self.ebbtide("rules", "--source", *argv, status=2)
                self.assertIn(message, done.stderr)
                self.assertEqual(done.stdout, "")


class ImitationTest(ProgramTest):
    def check(self, parameter, status):
        entry = f"{{use: ownerless, name: again, with: {{{parameter}: true}}}}"
        self.write("policy.yaml", f"apiVersion: ebbtide/v1\nkind: Policy\nrules: [{entry}]\n")
        return self.ebbtide("check", "--policy", "policy.yaml", status=status).stderr

    def test_a_switch_of_the_translation_is_accepted_but_neither_listed_nor_suggested(self):
        self.check("any_owner", 0)
        self.assertIn("use allow_failed", self.check("any_ownr", 2))
        self.assertEqual(
            [each["name"] for each in self.report("rules", "ownerless")["params"]], ["allow_failed"]
        )

    def test_each_is_in_the_manual_of_the_translation_alone(self):
        sources = "".join(path.read_text() for path in ROOT.glob("rules/*/*.lua"))
        switches = set(re.findall(r"(\w+) = \{[^{}]*imitates = true", sources))
        self.assertIn("like_descheduler", switches)
        for switch in switches:
            self.assertIn(f"`{switch}", (ROOT / "docs/migrating.md").read_text())
            self.assertNotIn(switch, (ROOT / "docs/built-in-rules.md").read_text())
