"""The Makefile, the set-up script, the checks of layers and circles, and the test runner."""

import re
import shutil
import subprocess
import sys

from support.program import ROOT, ProgramTest, environment


def run(*argv, cwd=ROOT, **variables):
    return subprocess.run(
        list(map(str, argv)),
        cwd=cwd,
        env=environment(**variables),
        text=True,
        check=False,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )


class ToolingTest(ProgramTest):
    def script(self, name, body):
        path = self.write(name, f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return path

    def copy(self, *names):
        for name in names:
            self.write(name, (ROOT / name).read_bytes())
            shutil.copymode(ROOT / name, self.dir / name)


class MakeTest(ToolingTest):
    def make(self, *argv, **options):
        done = run("make", *argv, **options)
        self.assertEqual(done.returncode, 0, done.stdout)

    def test_plain_make_names_missing_packages_and_builds_nothing(self):
        done = run("make", f"BUILD={self.dir}/build", PKG_CONFIG_LIBDIR=self.dir)
        self.assertNotEqual(done.returncode, 0)
        self.assertRegex(done.stdout, "apt-get install .*liblua5.4-dev")
        self.assertFalse((self.dir / "build").exists())

    def test_the_embedded_files_follow_additions_and_removals(self):
        def embedded():
            self.make("build/embedded_files.c", cwd=self.dir)
            return re.findall(r'^{"(.+)",$', (self.dir / "build/embedded_files.c").read_text(), re.MULTILINE)

        self.copy("Makefile", "contrib/setup.sh", "contrib/embed.sh")
        for name in ("lua/a.lua", "lua/meta/types.lua", "older.lua"):
            self.write(name, "return 1")
        self.assertEqual(embedded(), ["lua/a.lua"])
        (self.dir / "older.lua").rename(self.dir / "lua/older.lua")
        self.assertEqual(embedded(), ["lua/a.lua", "lua/older.lua"])
        (self.dir / "lua/a.lua").unlink()
        self.assertEqual(embedded(), ["lua/older.lua"])

    def test_setup_says_how_to_get_micromamba(self):
        self.script("ebbtide/etcd/usr/bin/etcd", "")
        done = run("contrib/setup.sh", "test", XDG_CACHE_HOME=self.dir, MAMBA_EXE=self.dir / "absent")
        self.assertEqual(done.returncode, 1)
        self.assertRegex(done.stdout, "(?s)micromamba is missing.*https://")


class LayerTest(ToolingTest):
    def test_an_include_across_the_layers_is_named(self):
        self.write("engine/script/state.h", "#include <lua.h>\n")
        cases = [
            ("plan", '"base/value.h"', None),
            ("kube", "<curl/curl.h>", None),
            ("base", '"plan/plan.h"', "base may not use plan"),
            ("plan", "<lauxlib.h>", "only script may use"),
            ("plan", '"script/state.h"', "only script may use"),
            ("moves", "<curl/curl.h>", "only kube may use"),
            ("cli", "<cjson/cJSON.h>", "only base may use"),
            ("base", '"../cli/cli.h"', "LAYER/NAME.h"),
        ]
        for layer, header, fault in cases:
            with self.subTest(layer=layer, header=header):
                source = self.write(f"engine/{layer}/a.c", f"\n#include {header}\n")
                done = run(sys.executable, "contrib/check_layers.py", self.dir / "engine")
                source.unlink()
                self.assertEqual(done.returncode, 1 if fault else 0)
                self.assertRegex(done.stdout, f"a.c:2: .*{fault}" if fault else "^$")

    def test_a_comment_may_name_only_files_that_exist(self):
        for name in ("engine/base/near.h", "engine/plan/far.c", "docs/page.md"):
            self.write(name, "")
        cases = [
            ("/* See near.h, plan/far.c and docs/page.md. */", None),
            ('const char *example = "/* lua/absent.lua */";', None),
            ("/* See\n * far.c. */", "2: there is no file far.c"),
            ("/* See plan/near.h */", "1: there is no file plan/near.h"),
            ("char quote = '\"'; /* docs/gone.md */ char other = '\"';", "1: there is no file docs/gone.md"),
        ]
        for text, fault in cases:
            with self.subTest(text):
                source = self.write("engine/base/a.c", text)
                done = run(sys.executable, "contrib/check_layers.py", self.dir / "engine")
                self.assertEqual(done.returncode, 1 if fault else 0)
                self.assertEqual(done.stdout, f"{source}:{fault}\n" if fault else "")


class CircleTest(ToolingTest):
    def lint(self, **calls):
        """Each keyword is a file with one function, and its value is the function that this calls."""
        for name, called in calls.items():
            body = f"int {name}(void), {called}(void);\nint {name}(void) {{ return {called}() + 1; }}\n"
            self.write(f"engine/base/{name}.c", body)
        return run("make", "lint-layers", cwd=self.dir)

    def test_the_lint_refuses_a_circle_among_the_current_files(self):
        self.copy("Makefile", "contrib/setup.sh", "contrib/check_layers.py", "contrib/check_circles.py")
        done = self.lint(a="b", b="c", c="elsewhere", d="a")
        self.assertEqual(done.returncode, 0, done.stdout)

        done = self.lint(c="a")
        self.assertNotEqual(done.returncode, 0)
        steps = re.findall(r"/(\w)\.o uses (\w) of \S+/(\w)\.o", done.stdout)
        self.assertCountEqual(steps, [("a", "b", "b"), ("b", "c", "c"), ("c", "a", "a")])

        (self.dir / "engine/base/c.c").unlink()
        done = self.lint()
        self.assertEqual(done.returncode, 0, done.stdout)


class RunnerTest(ToolingTest):
    def assert_tally(self, done, passed, failed):
        self.assertEqual(done.stdout.splitlines()[-1], f"{passed} passed, {failed} failed", done.stdout)
        self.assertEqual(done.returncode, 1 if failed else 0)

    def test_a_suite_that_crashes_or_is_empty_fails(self):
        began, ended = "echo '[ RUN      ] a';", "echo '[       OK ] a';"
        cases = [
            ("--unit", began + ended, 1, 0),
            ("--unit", began + ended + began + "exit 1", 1, 1),
            ("--unit", began + ended + "exit 23", 1, 1),
            ("--unit", "", 0, 1),
            ("--lua", "echo '5 passed, 0 failed'", 5, 0),
            ("--lua", "echo '3 passed, 2 failed'; exit 1", 3, 2),
            ("--lua", "echo '0 passed, 0 failed'", 0, 1),
        ]
        for flag, body, passed, failed in cases:
            with self.subTest(body):
                self.assert_tally(
                    run(sys.executable, "spec/run.py", flag, self.script("suite", body)), passed, failed
                )

    def test_python_tests_count_once_each(self):
        self.copy("spec/run.py", "spec/e2e/support/program.py")
        head = "import unittest\nclass T(unittest.TestCase):\n def test_a(self): pass\n"
        cases = [
            (head, 1, 0),
            (head + " def test_b(self):\n  for n in range(3):\n   with self.subTest(n): self.fail()", 1, 1),
            (head + " def test_b(self): self.skipTest('')", 1, 1),
            (head + " @classmethod\n def setUpClass(cls): raise OSError", 0, 1),
            ("import absent", 0, 1),
            ("", 0, 1),
        ]
        for source, passed, failed in cases:
            with self.subTest(source):
                self.write("spec/e2e/test_a.py", source)
                done = run(sys.executable, "spec/run.py", "--e2e", cwd=self.dir, PYTHONDONTWRITEBYTECODE=1)
                self.assert_tally(done, passed, failed)

    def test_ci_counts_a_failed_build_or_lint(self):
        self.copy(".ci/run")
        cases = [
            ("echo 7 passed, 0 failed", "true", 7, 0),
            ("echo 5 passed, 2 failed; false", "true", 5, 2),
            ("echo 7 passed, 0 failed", "false", 7, 1),
            ("false", "true", 0, 1),
        ]
        for test, lint, passed, failed in cases:
            with self.subTest(test=test, lint=lint):
                self.write("Makefile", f"test:\n\t@{test}\nlint:\n\t@{lint}\n")
                self.assert_tally(run("bash", self.dir / ".ci/run"), passed, failed)
