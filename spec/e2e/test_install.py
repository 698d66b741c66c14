"""What `make install` and the Debian package put on a machine, used from there with the real programs."""

import contextlib
import json
import os
import pty
import re
import select
import shutil
import subprocess
import tempfile
from pathlib import Path

from support import objects
from support.lab import KUBE_BIN, Lab, wait_for
from support.program import EBBTIDE, ROOT, ProgramTest, environment, names, tied

BUILT = [f"BUILD={EBBTIDE.parent}", f"--old-file={EBBTIDE}"]
CONTAINERFILE = (ROOT / "contrib/Containerfile").read_text()
OLD_PODS = objects.policy({"use": "./old.lua"})
OLD = 'return { summary = "Evicts old pods.", evict = function(pod) return pod.age > 3600 end }'

# What is typed before Tab, and the word that results. The folder holds only the files named here.
COMPLETIONS = [
    ("expl", "explain"),
    ("help conv", "convert"),
    ("--context plan expl", "explain"),
    ("plan --kubec", "--kubeconfig"),
    ("run --dry", "--dry-run"),
    ("plan --dry", "--dry"),
    ("plan --policy x --po", "--po"),
    ("plan --profile default --prof", "--profile"),
    ("plan -o j", "json"),
    ("test --output ju", "junit"),
    ("plan --output ju", "ju"),
    ("plan --output=j", "--output=json"),
    ("run --listen 127.0.0.1:80 --log-format j", "json"),
    ("run --dry-run=f", "--dry-run=false"),
    ("definitions pol", "policy"),
    ("plan --profile reb", "rebalance"),
    ("profiles long", "long-lifecycle"),
    ("check --disable ownerl", "ownerless"),
    ("rules --source pod-lifet", "pod-lifetime"),
    ("rules ./mi", "./mine.lua"),
    ("plan --policy pol", "policy.yaml"),
    ("plan --policy=pol", "--policy=policy.yaml"),
    (r"plan --policy a\ b", "a b.yaml"),
    ("diff old.yaml pol", "policy.yaml"),
    ("test mi", "mine.lua"),
    ("plan --context pol", "pol"),
    ("plan pol", "pol"),
    ("paln --pol", "--pol"),
]


def run(*argv, cwd=ROOT, **variables):
    """Returns standard output, and fails unless the program succeeds."""
    done = subprocess.run(
        tied(*argv), cwd=cwd, env=environment(**variables), text=True, capture_output=True, check=False
    )
    assert done.returncode == 0, f"{argv}: {done.stdout}{done.stderr}"
    return done.stdout


def files_under(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


def copy_into(folder, paths):
    for path in paths:
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        if (ROOT / path).is_dir():
            shutil.copytree(ROOT / path, folder / path, ignore=shutil.ignore_patterns("__pycache__"))
        else:
            shutil.copy(ROOT / path, folder / path)


class InstalledTest(ProgramTest):
    """Gives the class a folder, cls.place, that outlives each test."""

    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory(prefix="ebbtide-install-")
        cls.addClassCleanup(folder.cleanup)
        cls.place = Path(folder.name)

    def use(self, prefix, *argv, **variables):
        """Runs a program with what is installed under the prefix first on the path."""
        return run(*argv, cwd=self.dir, PATH=f"{prefix}/bin:{KUBE_BIN}:{os.environ['PATH']}", **variables)


class MakeInstallTest(InstalledTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.prefix = cls.place / "local"
        run("make", *BUILT, "install", f"PREFIX={cls.prefix}")

    def setUp(self):
        super().setUp()
        for name in ("policy.yaml", "mine.lua", "a b.yaml"):
            self.write(name, "")

    def test_uninstall_removes_what_install_staged_and_nothing_else(self):
        places = [f"DESTDIR={self.dir}/a stage", "PREFIX=/opt/tools"]
        self.write("a stage/opt/tools/bin/other", "")
        for _ in range(2):
            run("make", *BUILT, "install", *places)
        self.assertEqual(
            files_under(self.dir / "a stage/opt/tools"), files_under(self.prefix) | {"bin/other"}
        )
        version = re.search(r"^VERSION := (.+)", (ROOT / "Makefile").read_text(), re.MULTILINE)[1]
        self.assertIn(version, run(self.dir / "a stage/opt/tools/bin/kubectl-ebbtide", "--version"))
        run("make", "uninstall", *places)
        self.assertEqual(files_under(self.dir / "a stage"), {"opt/tools/bin/other"})

    def test_the_readmes_commands_work_on_the_installed_demo(self):
        readme = (self.prefix / "share/doc/ebbtide/README.md").read_text()
        for name, text in re.findall(r"`([\w.-]+)`:\n\n```\w+\n(.*?)```", readme, re.DOTALL):
            self.write(name, text)
        snapshot = self.prefix / re.search(r"`--snapshot /usr/local/(\S+)`", readme)[1]
        for command in ("plan", "explain"):
            words = re.search(rf"^ebbtide {command} [^#]+", readme, re.MULTILINE)[0].split()
            self.assertIn("debug pod left running", self.use(self.prefix, *words, "--snapshot", snapshot))

    def test_the_man_page_is_sound_and_says_all_that_help_does(self):
        page = self.prefix / "share/man/man1/ebbtide.1"
        self.assertEqual(run("mandoc", "-Tlint", "-Wwarning", page), "")
        shown = re.sub(".\b", "", run("mandoc", "-Tutf8", "-Owidth=500", page))
        sections = {part.split()[0]: " ".join(part.split()) for part in re.split(r"\n   ebbtide ", shown)[1:]}
        commands = re.findall(r"^  ([a-z]+) ", self.ebbtide("help").stdout, re.MULTILINE)
        self.assertEqual(list(sections), commands)
        for command in commands:
            for line in self.ebbtide("help", command).stdout.splitlines()[1:]:
                if line != "Flags" and not re.search("--(help|version) ", line):
                    self.assertIn(" ".join(line.split()), sections[command])

    def test_the_man_page_takes_the_date_of_a_reproducible_build(self):
        page = self.ebbtide("__man", env={"SOURCE_DATE_EPOCH": 86400}).stdout
        self.assertIn('"1970-01-02"', page.splitlines()[0])

    def test_each_command_completes_the_flags_that_its_help_lists(self):
        def offered(*words):
            return [
                line.split("\t")[0] for line in self.ebbtide("__complete", *words).stdout.splitlines()[:-1]
            ]

        self.assertEqual(offered(""), re.findall(r"^  ([a-z]+) ", self.ebbtide("help").stdout, re.MULTILINE))
        for command in offered(""):
            with self.subTest(command):
                text = self.ebbtide("help", command).stdout
                listed = re.findall(r"^  (?:-\w,|   ) (--[a-z-]+)", text, re.MULTILINE)
                self.assertEqual(offered(command, "-"), listed)

    @contextlib.contextmanager
    def terminal(self, *argv):
        """Yields a function that types a line into the shell, and returns what it wrote to $OUT."""
        keys, device = pty.openpty()
        out, screen = self.place / "out", bytearray()
        variables = {
            "PATH": f"{self.prefix}/bin:{KUBE_BIN}:{os.environ['PATH']}",
            "OUT": out,
            "TERM": "vt100",
        }
        shell = subprocess.Popen(
            tied("setsid", "--ctty", *argv),
            cwd=self.dir,
            env=environment(XDG_DATA_DIRS=self.prefix / "share", **variables),
            **dict.fromkeys(["stdin", "stdout", "stderr"], device),
        )

        def written():
            while select.select([keys], [], [], 0)[0]:
                screen.extend(os.read(keys, 65536))
            # Keys that come before the prompt would go to the terminal's own line editor.
            return b"ready:" in screen.rpartition(b"\n")[2] and out.exists() and out.read_text()

        def enter(line):
            out.unlink(missing_ok=True)
            os.write(keys, f"{line} >$OUT\n".encode())
            return wait_for(f"the shell's answer to {line!r}", written, pause=0.01)

        try:
            yield enter
        finally:
            shell.kill()
            shell.wait()
            os.close(keys)
            os.close(device)

    def assert_tab_completes(self, enter):
        for typed, expected in COMPLETIONS:
            with self.subTest(typed):
                # Control-A and Control-E go to the line's ends.
                words = enter(f"ebbtide {typed}\t\x01printf '%s\\n' \x05").splitlines()
                self.assertEqual(words[-1], expected)

    def test_tab_completes_in_bash(self):
        with self.terminal("bash", "--norc", "-i") as enter:
            enter("PS1=ready:; . /usr/share/bash-completion/bash_completion; echo")
            self.assert_tab_completes(enter)

    def test_tab_completes_in_zsh(self):
        with self.terminal("zsh", "-f", "-i") as enter:
            folder = self.prefix / "share/zsh/site-functions"
            enter(f"PS1=ready:; bindkey -e; fpath+=({folder}); autoload compinit; compinit -uD; echo")
            self.assert_tab_completes(enter)

    def test_tab_completes_in_fish(self):
        for typed, expected in COMPLETIONS:
            with self.subTest(typed):
                script = f"complete -C 'ebbtide {typed}'"
                answer = self.use(self.prefix, "fish", "-c", script, XDG_DATA_DIRS=self.prefix / "share")
                offers = [line.split("\t")[0] for line in answer.splitlines()]
                self.assertEqual(offers, [] if expected == typed.split()[-1] else [expected])

    def test_kubectl_completes_the_plugin(self):
        cases = [
            (["expl"], ["explain", ":4"]),
            (["plan", "--profile", "reb"], ["rebalance", ":4"]),
            (["plan", "--policy", ""], [":0"]),
        ]
        for words, expected in cases:
            with self.subTest(words):
                answer = self.use(self.prefix, "kubectl", "__complete", "ebbtide", *words)
                self.assertEqual([line.split("\t")[0] for line in answer.splitlines()], expected)

    def test_help_names_the_plugin_only_under_kubectl(self):
        self.assertIn("Usage: kubectl ebbtide COMMAND", self.use(self.prefix, "kubectl", "ebbtide", "--help"))
        text = self.use(self.prefix, "kubectl", "ebbtide", "help", "check")
        self.assertRegex(text, r"(?s)\AUsage: kubectl ebbtide check.*\n  kubectl ebbtide check ")
        self.assertEqual(text.replace("kubectl ", ""), self.use(self.prefix, "ebbtide", "help", "check"))


class MainJobTest(InstalledTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.lab = Lab().__enter__()
        cls.addClassCleanup(cls.lab.__exit__)

        # The package is made of what the Containerfile's builder is sent, by that file's own target.
        context, cls.root = cls.place / "context", cls.place / "root"
        ignored = (ROOT / "contrib/Containerfile.dockerignore").read_text()
        cls.sent = re.findall(r"^!(.+)", ignored, re.MULTILINE)
        copy_into(context, cls.sent)
        (context / "build").mkdir()
        shutil.copy(EBBTIDE, context / "build/ebbtide")
        target = re.search(r"^RUN make .*?(\w+)$", CONTAINERFILE, re.MULTILINE)[1]
        run("make", "--old-file=build/ebbtide", target, cwd=context)
        (cls.package,) = context.glob(re.search(r"^COPY --from=build /source/(\S+)", CONTAINERFILE, re.M)[1])

        # With a copy of this system's list of packages, dpkg checks Depends in earnest.
        (cls.root / "var/lib/dpkg").mkdir(parents=True)
        shutil.copy("/var/lib/dpkg/status", cls.root / "var/lib/dpkg")
        options = [f"--root={cls.root}", f"--log={cls.place}/log", "--force-not-root", "--force-bad-path"]
        run("dpkg", *options, "--path-include=*", "--install", cls.package)

    def assert_plans_and_evicts(self, prefix, *program, flags=(), **variables):
        """No kubelet runs, so an evicted pod stays to be seen as terminating."""
        old, young = (objects.replica_set(name) for name in ("old", "young"))
        self.lab.replace([objects.node("n1"), *objects.with_pods(old), *objects.with_pods(young, age=60)])
        self.write("old.lua", OLD)
        self.write("policy.json", OLD_PODS)
        for command, leaving in [("plan", []), ("run", ["default/old-0"])]:
            argv = [*program, command, "--policy=policy.json", "-ojson", *flags]
            self.assertEqual(
                names(json.loads(self.use(prefix, *argv, **variables))["evictions"]), ["default/old-0"]
            )
            pods = [pod["metadata"] for pod in self.lab.pods()]
            self.assertEqual(names(pod for pod in pods if "deletionTimestamp" in pod), leaving)

    def test_the_package_plans_and_evicts(self):
        usr = self.root / "usr"
        self.assert_plans_and_evicts(usr, usr / "bin/ebbtide", KUBECONFIG=self.lab.kubeconfig)

    def test_the_plugin_plans_and_evicts_in_the_context_that_is_named(self):
        config = {**json.loads(self.lab.kubeconfig.read_text()), "current-context": "absent"}
        flags = ["--kubeconfig", self.write("kubeconfig", config), "--context", "lab"]
        self.assert_plans_and_evicts(self.root / "usr", "kubectl", "ebbtide", flags=flags)

    def test_a_fresh_clone_installs_a_program_that_outlives_it(self):
        origin, clone, prefix = self.place / "origin", self.place / "clone", self.place / "prefix"
        # Only what the builder is sent, so this also shows that to be enough to compile.
        copy_into(origin, [".gitignore", *self.sent])
        run("git", "init", "--quiet", cwd=origin)
        run("git", "add", ".", cwd=origin)
        run(
            "git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "-qmAll", cwd=origin
        )
        run("git", "clone", "--quiet", f"file://{origin}", clone)
        run("make", "-j2", "CFLAGS=-O0", "install", f"PREFIX={prefix}", cwd=clone)
        shutil.rmtree(clone)
        self.assert_plans_and_evicts(prefix, prefix / "bin/ebbtide", KUBECONFIG=self.lab.kubeconfig)

    def test_the_package_holds_what_make_install_does_in_debians_places(self):
        run("make", *BUILT, "install", f"PREFIX={self.dir}")
        installed = {name.replace("site-functions", "vendor-completions") for name in files_under(self.dir)}
        packed = {name.removesuffix(".gz") for name in files_under(self.root / "usr")}
        self.assertEqual(packed, installed | {"share/doc/ebbtide/changelog"})
        self.assertIn("share/doc/ebbtide/docs/installing.md", packed)
        self.assertEqual([name for name in self.root.glob("usr/**/*") if not name.exists()], [])

    def test_the_package_depends_on_each_library_and_on_time_zones_and_certificates(self):
        field = run("dpkg-deb", "--field", self.package, "Depends")
        depends = {entry.split()[0] for entry in field.split(",")}
        self.assertLessEqual({"tzdata", "ca-certificates"}, depends)
        libraries = re.findall(r"NEEDED +(\S+)", run("objdump", "-p", self.root / "usr/bin/ebbtide"))
        self.assertIn("libc.so.6", libraries)
        for library in libraries:
            with self.subTest(library):
                owners = re.findall(r"^[^:\s]+", run("dpkg-query", "--search", f"*/{library}"), re.MULTILINE)
                self.assertTrue(depends & set(owners), owners)

    def test_the_images_entry_point_and_link_take_the_deschedulers_command_line(self):
        (entry,) = json.loads(re.search(r"^ENTRYPOINT (.+)", CONTAINERFILE, re.MULTILINE)[1])
        self.assertIn(f"\nRUN ln -s {entry} /bin/descheduler\n", CONTAINERFILE)
        self.assertRegex(CONTAINERFILE, r"\nUSER [1-9]\d*:[1-9]\d*\n")
        (self.dir / "descheduler").symlink_to(f"{self.root}{entry}")
        self.lab.replace(
            [objects.node("n1"), objects.node("n2"), *objects.with_pods(objects.replica_set("old"))]
        )
        policy = self.write(
            "policy.yaml", objects.descheduler_policy("PodLifeTime", {"maxPodLifeTimeSeconds": 60})
        )
        argv = ["--policy-config-file", policy, "--v", "3", "--dry-run", "--kubeconfig", self.lab.kubeconfig]
        self.assertIn("default/old-0", run(self.dir / "descheduler", *argv, cwd=self.dir))
