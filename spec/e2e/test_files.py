"""Files as people save them give what clean ones give, or a message that names the cause."""

import gzip
import io
import json
import tarfile
import textwrap

from support import objects
from support.lab import Lab
from support.program import ProgramTest, names, start

HOUR = 3600
CLUSTER = [
    objects.node("n1"),
    objects.namespace("shop"),
    *objects.with_pods(objects.replica_set("old", "shop"), age=2 * HOUR),
    *objects.with_pods(objects.replica_set("new", "shop"), age=HOUR),
    objects.node("n2"),
]
JSON = json.dumps(objects.listing(CLUSTER), indent=4) + "\n"
ITEMS = "".join(f"- {json.dumps(item)}\n" for item in CLUSTER)
YAML = f"apiVersion: v1\nitems:\n{ITEMS}kind: List\n"

NATIVE = """\
apiVersion: ebbtide/v1
kind: Policy
rules:
  - use: pod-lifetime
    with: {max_age: 90m}
"""
UPSTREAM = """\
apiVersion: descheduler/v1alpha2
kind: DeschedulerPolicy
profiles:
  - name: main
    pluginConfig:
      - name: DefaultEvictor
        args: {minPodAge: 90m}
      - name: PodLifeTime
        args: {maxPodLifeTimeSeconds: 60}
    plugins: {deschedule: {enabled: [PodLifeTime]}}
"""
OPENSHIFT = """\
apiVersion: operator.openshift.io/v1
kind: KubeDescheduler
metadata: {name: cluster}
spec:
  profiles: [LifecycleAndUtilization]
  profileCustomizations: {podLifetime: 90m}
"""
CONFIG_MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: policy}\n"
WRAPPED = f"{CONFIG_MAP}data:\n  policy.yaml: |\n{textwrap.indent(UPSTREAM, '    ')}"
POLICIES = {"native": NATIVE, "upstream": UPSTREAM, "OpenShift": OPENSHIFT, "ConfigMap": WRAPPED}

RULE = """\
return {
  name = "old",
  summary = [[
Evicts old pods.]],
  evict = function(pod)
    return pod.age > 5400 and "old"
  end,
}
"""
COMMENT = "Größe, размер, 大小, حجم, 🌊\u00a0!"


def crlf(text):
    return text.replace("\n", "\r\n")


def powershell(text):
    return ("\ufeff" + crlf(text)).encode("utf-16-le")


def gzipped(text):
    return gzip.compress(text.encode())


TEXT_FORMS = {
    "clean": str,
    "CRLF": crlf,
    "byte order mark": lambda text: "\ufeff" + crlf(text),
    "no last line end": str.rstrip,
    "blank lines": lambda text: f"\n\n{text}\n\n",
}
JSON_FORMS = {
    **TEXT_FORMS,
    "UTF-16": powershell,
    "big-endian UTF-16": lambda text: ("\ufeff" + text).encode("utf-16-be"),
    "leading ---": lambda text: f"---\n{text}",
}
YAML_FORMS = {
    **JSON_FORMS,
    "comments": lambda text: f"# {COMMENT}\n{text}# {COMMENT}\n",
    "comments in UTF-16": lambda text: powershell(f"# {COMMENT}\n{text}"),
    "--- around": lambda text: f"---\n---\n{text}---\n# nothing\n",
    "directive and end mark": lambda text: f"%YAML 1.1\n---\n{text}...\n",
}


class FilesTest(ProgramTest):
    def setUp(self):
        super().setUp()
        self.write("policy", NATIVE)
        self.write("cluster", JSON)

    def plans_alike(self, policy="policy", snapshot="cluster"):
        """Asserts that the old pod alone goes, and returns the warnings."""
        done = self.ebbtide("plan", "--policy", policy, "--snapshot", snapshot, "-o", "json")
        self.assertEqual(names(json.loads(done.stdout)["evictions"]), ["shop/old-0"])
        return done.stderr

    def refuses(self, pattern, policy="policy", snapshot="cluster"):
        done = self.ebbtide("plan", "--policy", policy, "--snapshot", snapshot, status=2)
        self.assertRegex(done.stderr, pattern)
        self.assertEqual(done.stdout, "")


class PolicyTest(FilesTest):
    def test_every_format_plans_alike_however_it_is_saved(self):
        for kind, text in POLICIES.items():
            for form, save in YAML_FORMS.items():
                with self.subTest(kind=kind, form=form):
                    self.plans_alike(self.write("saved", save(text)))

    def test_what_convert_prints_of_utf16_plans_alike(self):
        for kind, text in POLICIES.items():
            with self.subTest(kind):
                printed = self.ebbtide("convert", self.write("saved", powershell(text))).stdout
                self.plans_alike(self.write("converted", printed))

    def test_a_config_map_may_hold_a_file_from_windows(self):
        held = json.dumps("\ufeff" + crlf(UPSTREAM))
        self.plans_alike(self.write("saved", f"{CONFIG_MAP}data: {{policy.yaml: {held}}}\n"))

    def test_durations_are_spelt_as_in_go(self):
        for kind in ("native", "upstream", "OpenShift"):
            for duration in ("1h30m0s", "1.5h", "+.5h60m", "5400000ms", "5400000000µs", '"90m"'):
                with self.subTest(kind=kind, duration=duration):
                    self.plans_alike(self.write("saved", POLICIES[kind].replace("90m", duration)))

    def test_merge_keys_and_empty_values_change_nothing(self):
        merged = (
            "  - &first\n    use: pod-lifetime\n    with: {max_age: 9h}\n  - name: second\n    <<: *first\n"
        )
        cases = [
            NATIVE.replace("  - use: pod-lifetime\n", merged),
            NATIVE + "profiles:\ndisable: ~\noverride: {}\n",
            UPSTREAM.replace("{minPodAge: 90m}", "{<<: {minPodAge: 90m}, labelSelector: }"),
            UPSTREAM + "nodeSelector:\n",
            OPENSHIFT + "  mode:\nstatus:\n",
        ]
        for text in cases:
            with self.subTest(text):
                self.plans_alike(self.write("saved", text))

    def test_what_is_ambiguous_is_refused_with_its_line_and_cause(self):
        cases = [
            (NATIVE + "    with: {max_age: 1h}\n", ':6: the key "with" is given twice'),
            (WRAPPED + "    profiles: []\n", r'\[policy.yaml\]:11: the key "profiles" is given twice'),
            (NATIVE + "    match:\n", ":6: match has no value"),
            (NATIVE.replace("90m", "5400"), ":5: .* has no unit"),
            (NATIVE + "    match: {selector: !canary}\n", ":6: .*quote text that starts with !"),
            (
                NATIVE + "    match:\n      selector: !canary, app=web\n",
                ":7: .*quote text that starts with !",
            ),
            (NATIVE.encode("utf-16-le"), ":1: .*save the file as UTF-8"),
            (f"{NATIVE}# Größe\n".encode("cp1252"), ":6: .*save the file as UTF-8"),
            (CONFIG_MAP + "binaryData: {policy.yaml: //5hAA==}\n", ":4: .*UTF-16.*save it as UTF-8"),
        ]
        for value in ("1.10", "no", "010"):
            selector = f"{{matchLabels: {{tier: {value}}}}}"
            cases += [
                (NATIVE + f"    match: {{selector: {selector}}}\n", ':6: .*"tier" is not text; quote it'),
                (UPSTREAM.replace("minPodAge: 90m", f"labelSelector: {selector}"), ":7: .*quote it"),
            ]
        for content, pattern in cases:
            with self.subTest(content):
                self.refuses("saved" + pattern, self.write("saved", content))


class LuaTest(FilesTest):
    def setUp(self):
        super().setUp()
        self.write("policy", objects.policy({"use": "./old.lua"}))
        self.ebbtide("new", "made")
        self.spec = (self.dir / "made_spec.lua").read_text()

    def test_rules_and_specs_run_however_they_are_saved(self):
        forms = {
            **TEXT_FORMS,
            "comments": lambda text: f"-- {COMMENT}\n{text}",
            "UTF-16": lambda text: powershell(f"-- {COMMENT}\n{text}"),
            "big-endian UTF-16": JSON_FORMS["big-endian UTF-16"],
        }
        passed = self.ebbtide("test", "made_spec.lua").stdout.splitlines()[-1]
        self.assertRegex(passed, r"^[1-9]\d* passed, 0 failed")
        for form, save in forms.items():
            with self.subTest(form):
                self.write("old.lua", save('return require("lib")\n'))
                self.write("lib.lua", save(RULE))
                self.plans_alike()
                self.write("made_spec.lua", save(self.spec))
                self.assertIn(passed.split(",")[0], self.ebbtide("test", "made_spec.lua").stdout)

    def test_what_a_web_page_changed_is_named(self):
        for old, new, cause in (
            ("  name", "\u00a0 name", "no-break space"),
            ('"old"', "\u201cold\u201d", "curly quote"),
        ):
            with self.subTest(cause):
                self.write("old.lua", RULE.replace(old, new))
                self.refuses(f"old.lua:2: .*{cause}")

    def test_utf16_that_is_cut_or_has_no_mark_is_named(self):
        cause = r"\.lua:1: .*UTF-16.*; save it as UTF-8"
        self.write("old.lua", powershell(RULE)[:-1])
        self.refuses("old" + cause)
        self.write("old.lua", 'return require("lib")')
        self.write("lib.lua", powershell(RULE)[2:])
        self.refuses("lib" + cause)
        self.write("made_spec.lua", powershell(self.spec)[2:])
        done = self.ebbtide("test", "made_spec.lua", status=1)
        self.assertRegex(done.stdout + done.stderr, "made_spec" + cause)


def log_of(pod, text):
    title = f"logs for container main of pod {pod} ====\n"
    return f"==== START {title}{text}==== END {title}"


def archived(text):
    buffer, member = io.BytesIO(), tarfile.TarInfo("cluster.json")
    member.size = len(text)
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(text.encode()))
    return buffer.getvalue()


class SnapshotTest(FilesTest):
    def saved(self, content):
        return self.ebbtide("snapshot", "--with-secrets", "--snapshot", self.write("saved", content)).stdout

    def test_every_form_gives_the_same_objects(self):
        clean = self.saved(JSON)
        self.assertEqual(len(json.loads(clean)["items"]), len(CLUSTER))
        sources = {
            "JSON": (JSON, JSON_FORMS),
            "JSON array": (json.dumps(CLUSTER, indent=2) + "\n", JSON_FORMS),
            "YAML": (YAML, YAML_FORMS),
            "YAML sequence": (ITEMS, YAML_FORMS),
        }
        packed = {
            "gzip": gzipped,
            "gzip in two parts": lambda text: gzipped(text[:99]) + gzipped(text[99:]),
            "gzip with padding": lambda text: gzipped(text) + b"\n" + bytes(512),
            "gzipped UTF-16": lambda text: gzip.compress(powershell(text)),
        }
        for source, (text, forms) in sources.items():
            for form, save in {**forms, **packed}.items():
                with self.subTest(source=source, form=form):
                    self.assertEqual(self.saved(save(text)), clean)

    def test_joined_files_and_dumps_are_read_in_any_one_encoding(self):
        # The long text has characters of four bytes across the end of every read.
        items = [*CLUSTER, objects.node("n3", {"a": "🌊" * 70_000 + "x" + "🌊" * 70_000, "b": "}\ufeff"})]
        clean = self.saved(objects.listing(items))
        texts = [json.dumps(item, ensure_ascii=False) for item in items]
        sources = {
            "JSON lines": [json.dumps(item) + "\n" for item in items],
            "JSON without line ends": texts,
            "dump": [text + "\n" + log_of("shop/a", "é\n") for text in texts],
            "YAML": [f"---\n{text}\n" for text in texts],
        }
        for source, parts in sources.items():
            for form, content in {
                "UTF-16": powershell("".join(parts)),
                "a mark each": "".join("\ufeff" + part for part in parts),
                "UTF-16 with a mark each": b"".join(map(powershell, parts)),
            }.items():
                with self.subTest(source=source, form=form):
                    self.assertTrue(self.saved(content) == clean)

    def test_standard_input_may_be_gzipped(self):
        with self.write("saved", gzipped(YAML)).open("rb") as packed:
            printed, _ = start("snapshot", "--with-secrets", "--snapshot", "-", stdin=packed).communicate(
                timeout=60
            )
        self.assertEqual(printed, self.saved(JSON))

    def test_logs_between_lists_are_left_out_wherever_a_read_ends(self):
        clean, stray = self.saved(JSON), json.dumps(objects.pod("stray"))
        logs = ["", f"{stray}\n---\n\0\x1b", log_of("shop/other", ""), "x" * 200000 + "="]
        # These move both marks across the end of the first read, and of the part that it holds back.
        lengths = [(64 << 10) - held - back for held in (0, 512) for back in range(0, 130, 13)]
        for head, tail in (("", JSON), ("---\n", "---\n" + YAML)):
            first = head + json.dumps(CLUSTER[0]) + "\n"
            texts = [first + log_of("shop/a", log) + log_of("shop/b", log) + tail for log in logs]
            texts += [first.ljust(length) + "\n" + log_of("shop/a", "x") + tail for length in lengths]
            for index, text in enumerate([*texts, crlf(texts[1])]):
                with self.subTest(head=head, index=index):
                    self.assertEqual(self.saved(text), clean)

    def test_what_is_broken_is_refused_with_its_cause(self):
        packed, array, node = gzipped(JSON), json.dumps(CLUSTER), json.dumps(CLUSTER[0]) + "\n"
        cases = [
            (packed[:-4], ": the gzipped data is cut short"),
            (gzipped(YAML)[:200], ": the gzipped data is cut short"),
            (packed[:-8] + bytes(8), ": the gzipped data is damaged"),
            (gzipped(""), ":1: the snapshot is empty"),
            (archived(JSON), ":1: .*unpack it if it is an archive"),
            (array[:-1], ":1: this array is cut short"),
            (array[:-2], ":1: this array is cut short"),
            (array + array, ":1: this array .* has text after it"),
            ('[\n{"metadata": {"name": "a"}}]', ":2: .*has no kind"),
            (f"{node}---\n{node}", ":2: .*remove any ---"),
            (packed + node.encode(), ": other text follows the gzipped data"),
            (gzipped(YAML) + b"#", ": other text follows the gzipped data"),
            (node.encode() + packed, ":2: .*the encoding changes here"),
            (node.encode() + powershell(node), ":2: .*the encoding changes here"),
            (powershell(node) + (node * 2).encode(), ":2: .*the encoding changes here"),
            (powershell(node)[:-1], ": the UTF-16 is damaged, cut short"),
            (powershell(node) + b"\x00\xdc" + powershell(node), ": the UTF-16 is damaged"),
            ("Name:         a\nLabels:       a=b\n              c=d\n", ":1: .*`kubectl describe`"),
            (powershell("Name:   a\nNode:   n1\n\nName:   b\n"), ":1: .*`kubectl describe`"),
            (node + log_of("shop/a", "x\n")[:-9], ' is cut short before the line "==== END logs .* shop/a'),
            (node + log_of("shop/a", "x\n") + '{"a": nope}', ":5: invalid JSON"),
        ]
        for content, pattern in cases:
            with self.subTest(pattern):
                self.refuses("saved" + pattern, snapshot=self.write("saved", content))

    def test_a_label_value_that_is_not_text_is_refused_wherever_it_stands(self):
        cases = [
            ("v1", "Pod", "spec: {nodeSelector: {tier: VALUE}}"),
            ("v1", "Service", "spec: {selector: {tier: VALUE}}"),
            ("v1", "ReplicationController", "spec: {selector: {tier: VALUE}}"),
            ("v1", "PersistentVolumeClaim", "spec: {selector: {matchLabels: {tier: VALUE}}}"),
            ("apps/v1", "ReplicaSet", "spec: {selector: {matchLabels: {tier: VALUE}}}"),
            ("apps/v1", "StatefulSet", "spec: {template: {metadata: {labels: {tier: VALUE}}}}"),
            ("batch/v1", "Job", "spec: {template: {spec: {nodeSelector: {tier: VALUE}}}}"),
            ("storage.k8s.io/v1", "CSIStorageCapacity", "nodeTopology: {matchLabels: {tier: VALUE}}"),
            (
                "storage.k8s.io/v1",
                "StorageClass",
                "allowedTopologies: [{matchLabelExpressions: [{values: [VALUE]}]}]",
            ),
        ]
        for version, kind, fields in cases:
            text = f"apiVersion: {version}\nkind: {kind}\nmetadata: {{name: a}}\n{fields}\n"
            for value in ("1.10", "no", "010"):
                with self.subTest(kind=kind, value=value):
                    self.refuses(
                        f"saved:1: {kind} a: .*quote it",
                        snapshot=self.write("saved", text.replace("VALUE", value)),
                    )
            self.assertIn('"1.10"', self.saved(text.replace("VALUE", '"1.10"')))


def typed_list(kind, version="v1"):
    items = [item for item in CLUSTER if item["kind"] == kind]
    return "---\n" + json.dumps({"apiVersion": version, "items": items, "kind": f"{kind}List"})


class FolderTest(FilesTest):
    def fill(self, folder, files):
        for name, content in files.items():
            self.write(f"{folder}/{name}", content)
        return folder

    def test_files_are_read_by_their_endings_and_the_later_name_counts(self):
        young = objects.pod("old-0", "shop", age=1)
        files = {
            "a.json": young,
            "b/deep/er/pods.YML.gz": gzipped(typed_list("Pod")),
            "c.yaml": powershell(typed_list("ReplicaSet", "apps/v1")),
            "policy.yaml": NATIVE,
            "notes.txt": "{",
            "z.json.bak": young,
            ".git/x.json": "{",
            "._a.json": b"\0",
        }
        self.fill("folder", files)
        (self.dir / "folder/nodes.json").symlink_to(self.write("elsewhere", typed_list("Node")))
        (self.dir / "folder/loop").symlink_to(".")
        warnings = self.plans_alike(snapshot="folder/")
        self.assertRegex(warnings, "folder/+policy.yaml: passed over")
        self.assertNotIn("is a dump", warnings)

    def test_must_gather_is_read_without_what_other_tools_left_in_it(self):
        shop = "image/namespaces/shop"
        files = {
            "timestamp": "2026-01-15 12:00:00",
            "event-filter.html": "<html>",
            "image/cluster-scoped-resources/core/nodes/n1.yaml": CLUSTER[0],
            "image/etcd_info/endpoint_health.json": "Error: unhealthy cluster",
            "image/hosted/namespaces/shop/core/pods.yaml": objects.pod("guest", "shop", owner=CLUSTER[2]),
            "image/namespaces/descheduler/operator.openshift.io/kubedeschedulers/cluster.yaml": OPENSHIFT,
            f"{shop}/shop.yaml": CLUSTER[1],
            f"{shop}/apps/replicasets.yaml": typed_list("ReplicaSet", "apps/v1"),
            f"{shop}/core/events.yaml": typed_list("Event"),
            f"{shop}/core/pods.yaml": typed_list("Pod"),
            f"{shop}/policy/poddisruptionbudgets.yaml": typed_list("PodDisruptionBudget", "policy/v1"),
            f"{shop}/pods/old-0/old-0.yaml": CLUSTER[3],
            f"{shop}/pods/old-0/main/main/logs/current.log": "{",
            f"{shop}/pods/old-0/main/main/metrics.json": "# HELP up\nup 1\n",
        }
        self.fill("gathered", files)
        for path in ("gathered", "gathered/image"):
            with self.subTest(path):
                warnings = self.plans_alike(snapshot=path)
                self.assertIn(f"{path} is a dump of 1 namespace;", warnings)
                self.assertNotRegex(warnings, "passed over|no Namespace|no disruption budgets")

    def test_one_broken_file_refuses_the_folder(self):
        status = {"apiVersion": "v1", "kind": "Status", "metadata": {}, "message": "forbidden"}
        cases = [
            ({"a.json": JSON, "b/pods.json": JSON[:900]}, r"b/pods.json:\d+: .*cut short"),
            ({"a.json": JSON, "b.yaml": YAML.removesuffix("kind: List\n")}, "b.yaml:1: .*cut short"),
            ({"a.json": JSON, "b.json": ""}, "b.json:1: the snapshot is empty"),
            ({"a.json": JSON, "b.json": status}, 'b.json:1: .*Status "forbidden"'),
            ({"notes.txt": JSON}, "has no .json or .yaml file with a cluster's objects"),
            ({"policy.yaml": NATIVE}, "has no .json or .yaml file with a cluster's objects"),
        ]
        for index, (files, pattern) in enumerate(cases):
            with self.subTest(pattern):
                self.refuses(pattern, snapshot=self.fill(f"folder{index}", files))


class LabTest(FilesTest):
    @classmethod
    def setUpClass(cls):
        cls.lab = Lab(CLUSTER).__enter__()
        cls.addClassCleanup(cls.lab.__exit__)

    def dump(self, *flags):
        return self.lab.kubectl("cluster-info", "dump", *flags)

    def test_a_dump_plans_alike_and_warns_of_what_it_lacks(self):
        for form in ("json", "yaml"):
            with self.subTest(form):
                self.dump("-A", "-o", form, "--output-directory", self.dir / form)
                warnings = self.plans_alike(snapshot=form)
                self.assertRegex(warnings, "(?s)no Namespace objects.*no disruption budgets")
                self.assertNotRegex(warnings, "is a dump|passed over")
                printed = self.dump("--namespaces", "shop,default", "-o", form)
                self.assertIn("==== START logs", printed)
                self.assertIn(
                    "is a dump of 2 namespaces;", self.plans_alike(snapshot=self.write("printed", printed))
                )

    def test_a_dump_of_the_default_namespaces_says_that_nodes_are_fuller(self):
        self.dump("--output-directory", self.dir / "dump")
        done = self.ebbtide("plan", "--snapshot", "dump")
        self.assertRegex(done.stderr, "dump is a dump of 2 namespaces; .*fuller.*--all-namespaces")

    def connect(self, save=str, save_token=str, save_authority=str, status=0):
        text = f"""\
apiVersion: v1
kind: Config
preferences:
current-context: lab
clusters:
- name: other
  cluster: &common {{server: "{self.lab.server}/other", certificate-authority: ca.crt}}
- name: lab
  cluster: {{<<: *common, server: "{self.lab.server}", proxy-url: }}
users:
- name: lab
  user: {{tokenFile: token, exec: }}
contexts:
- name: lab
  context: {{cluster: lab, user: lab, namespace: }}
"""
        self.write("token", save_token(self.lab.token + "\n"))
        self.write("ca.crt", save_authority(self.lab.ca.read_text()))
        return self.ebbtide(
            "eval", "pod.name", "--kubeconfig", self.write("config", save(text)), status=status
        )

    def test_a_kubeconfig_and_its_files_connect_however_they_are_saved(self):
        for form, save in YAML_FORMS.items():
            with self.subTest(form):
                save_named = TEXT_FORMS.get(form, str)
                self.assertIn("shop/old-0", self.connect(save, save_named, save_named).stdout)

    def test_a_token_or_certificate_in_utf16_is_named(self):
        for name, saves in (
            ("token", {"save_token": powershell}),
            ("ca.crt", {"save_authority": powershell}),
        ):
            with self.subTest(name):
                self.assertRegex(self.connect(**saves, status=2).stderr, rf"config:\d+: .*{name}.* UTF-16")
