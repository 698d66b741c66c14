"""The manual's examples, taken from its pages: the walk-throughs step by step, and other Lua and policies."""

import re
import shutil
import subprocess
from typing import NamedTuple

from support.program import EBBTIDE, ROOT, ProgramTest, environment, tied

TUTORIAL = ROOT / "docs/tutorial.md"
PLACEMENT = ROOT / "docs/placement.md"
CONSOLIDATING = ROOT / "docs/consolidating.md"
SIMULATING = ROOT / "docs/simulating.md"
README = ROOT / "README.md"
OTHER_PAGES = [README, *sorted(set(ROOT.glob("docs/*.md")) - {TUTORIAL})]
DEMO = ROOT / "contrib/demo/snapshot.yaml"
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```$", re.MULTILINE | re.DOTALL)

BUILDERS_SPEC = """
it("builds", function()
  assert.equal(0, #plan({{ policy = {{ profiles = {{ "default" }} }}, cluster = {{ {} }} }}).errors)
end)
"""


class Block(NamedTuple):
    place: str
    language: str
    text: str
    lead: str  # the paragraph before it

    @property
    def file(self):
        """The file that it is to be saved as, if the paragraph ends with "`NAME`:"."""
        named = re.search(r"`([\w./-]+\.(?:lua|yaml))`:$", self.lead)
        return named and named[1]


def blocks(page):
    text = page.read_text()
    for fence in FENCE.finditer(text):
        before = text[: fence.start()]
        line, lead = before.count("\n") + 1, before.rstrip().rpartition("\n\n")[2]
        yield Block(f"{page.name}:{line}", fence[2], fence[3], " ".join(lead.split()))


class TutorialTest(ProgramTest):
    def type_in(self, block):
        """Runs each command, and expects the very output that the page shows after it."""
        for step in re.split(r"^\$ ", block.text, flags=re.MULTILINE)[1:]:
            command, _, shown = step.partition("\n")
            done = subprocess.run(
                tied("bash", "-c", f'ebbtide() {{ "$0" "$@"; }}; {command}', EBBTIDE),
                cwd=self.dir,
                env=environment(),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                timeout=60,
                check=False,
            )
            said = re.sub(r"(?m)^simulating \[.*\n", "", done.stdout)
            self.assertEqual(said, shown, f"{block.place}: {command}")
            shows_failure = re.search(r"^\d+ passed, [1-9]\d* failed$", shown, re.MULTILINE)
            self.assertEqual(done.returncode, 1 if shows_failure else 0, f"{block.place}: {command}")
            yield command

    def save(self, block):
        self.assertTrue(block.file, f"{block.place}: the paragraph before it names no file")
        kept = (self.dir / block.file).read_text() if "at the end of" in block.lead else ""
        self.write(block.file, kept + block.text)

    def follow(self, page):
        """Returns the commands of ebbtide that the page used."""
        typed = []
        for block in blocks(page):
            if block.language == "console":
                typed += self.type_in(block)
            else:
                self.save(block)
        return {command.split()[1] for command in typed}

    def test_every_step_gives_what_the_page_shows(self):
        self.assertLessEqual({"new", "test", "eval", "plan", "diff"}, self.follow(TUTORIAL))

    def test_the_placement_examples_give_what_the_page_shows(self):
        shutil.copytree(DEMO.parent, self.dir, dirs_exist_ok=True)
        self.assertEqual({"plan", "explain"}, self.follow(PLACEMENT))

    def test_the_simulations_give_what_the_page_shows(self):
        shutil.copytree(DEMO.parent, self.dir, dirs_exist_ok=True)
        shown = [block for block in blocks(SIMULATING) if block.language in ("console", "yaml")]
        self.save(shown[0])
        self.assertEqual(len([command for block in shown[1:] for command in self.type_in(block)]), 3)

    def test_the_plans_that_free_nodes_give_what_the_pages_show(self):
        for page, folder in ((README, "contrib/demo"), (CONSOLIDATING, ".")):
            shutil.copytree(DEMO.parent, self.dir / folder, dirs_exist_ok=True)
            shown = [block for block in blocks(page) if block.text.startswith("$ ebbtide plan")]
            self.assertTrue([command for block in shown for command in self.type_in(block)])

    def test_the_rule_in_the_readme_finds_its_pod_in_the_demo(self):
        examples = list(blocks(README))
        (commands,) = (block for block in examples if block.text.startswith("ebbtide plan"))
        for block in filter(lambda block: block.file, examples):
            self.save(block)
        for line in commands.text.splitlines()[:2]:
            done = self.ebbtide(*line.partition("#")[0].split()[1:], "--snapshot", DEMO)
            self.assertIn("debug pod left running", done.stdout)
            self.assertEqual(done.stderr, "")


class ExamplesTest(ProgramTest):
    def run_policy(self, text):
        self.ebbtide("plan", "--policy", self.write("policy.yaml", text), "--snapshot", DEMO)

    def run_rule(self, block):
        name = self.write(block.file or "example.lua", block.text).name
        self.run_policy(
            f"apiVersion: ebbtide/v1\nkind: Policy\nprofiles: [default]\nrules: [use: ./{name}]\n"
        )

    def run_spec(self, text):
        self.ebbtide("test", self.write("example_spec.lua", text))

    def run_example(self, block):
        """Returns what kind of example it was."""
        if block.language == "yaml":
            self.run_policy(block.text)
            return "policy"
        if re.search(r"^return \{", block.text, re.MULTILINE):
            self.run_rule(block)
            return "rule"
        if re.search(r"^(describe|it)\(", block.text, re.MULTILINE):
            self.run_spec(block.text)
            return "spec"
        calls = [line.partition(" --")[0] for line in block.text.splitlines()]
        self.run_spec(BUILDERS_SPEC.format(",\n".join(calls)))
        return "builders"

    def test_every_rule_spec_and_policy_runs(self):
        # Other pages may use the rule that the tutorial writes.
        for block in blocks(TUTORIAL):
            if block.file == "crashing.lua":
                self.write(block.file, block.text)
        kinds = set()
        for block in (block for page in OTHER_PAGES for block in blocks(page)):
            if block.language == "lua" or (block.language == "yaml" and "ebbtide/v1" in block.text):
                with self.subTest(block.place):
                    kinds.add(self.run_example(block))
        self.assertEqual(kinds, {"policy", "rule", "spec", "builders"})
