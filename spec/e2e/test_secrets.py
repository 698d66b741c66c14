"""`ebbtide snapshot` saves what planning reads and no secret, and says when that changes the plan."""

import json
import re
import subprocess

from support import objects
from support.program import PLAIN, ROOT, ProgramTest, environment, tied

# A plain word, so that only its place can give it away.
HUSH = "hush"
SOURCE = "--snapshot=cluster.json"
EMBEDDING = {
    "kubectl.kubernetes.io/last-applied-configuration": json.dumps({"a": HUSH}),
    "kubernetes.io/change-cause": f"kubectl set env deploy/web A={HUSH}",
    "example.com/hook": f"https://example.com/{HUSH}",
    "example.com/login": f"admin:{HUSH}",
    "example.com/api-token": HUSH,
    "example.com/id": f"x7{HUSH}9Q",
}


def leaky_spec():
    request = {"path": f"/{HUSH}", "port": 80, "httpHeaders": [{"name": "X", "value": HUSH}]}
    container = {
        "name": "main",
        "image": "example/app:1",
        "command": [HUSH],
        "args": ["--from", HUSH],
        "env": [{"name": "A", "value": HUSH}],
        "livenessProbe": {"httpGet": request},
        "lifecycle": {"preStop": {"exec": {"command": [HUSH]}}},
        "fieldOfTomorrow": HUSH,
    }
    volumes = [
        {"name": "a", "csi": {"driver": "d", "volumeAttributes": {"name": HUSH}}},
        {"name": "b", "flexVolume": {"driver": "d", "options": {"a": HUSH}}},
        {"name": "c", "gitRepo": {"repository": HUSH}},
    ]
    return {
        "volumes": volumes,
        **{key: [container] for key in ("containers", "initContainers", "ephemeralContainers")},
    }


def leaky_objects():
    def made(version, kind, **fields):
        namespace = None if kind in ("PersistentVolume", "StorageClass", "VolumeAttachment") else "shop"
        return objects.resource(version, kind, "a", namespace, metadata={"annotations": EMBEDDING}, **fields)

    template = {"metadata": {"annotations": EMBEDDING}, "spec": leaky_spec()}
    ended = {"name": "main", "lastState": {"terminated": {"reason": "Error", "message": HUSH}}}
    status = {"message": HUSH, "conditions": [{"type": "Ready", "status": "False", "message": HUSH}]}
    hook = {"type": "Custom", "customParams": {"command": [HUSH]}}
    return [
        made("v1", "Pod", spec=leaky_spec(), status={**status, "containerStatuses": [ended]}),
        made("apps/v1", "Deployment", spec={"template": template}, status=status),
        made("batch/v1", "CronJob", spec={"jobTemplate": {"spec": {"template": template}}}),
        made("apps/v1", "ControllerRevision", data={"spec": {"template": template}}),
        made("apps.openshift.io/v1", "DeploymentConfig", spec={"strategy": hook}),
        made("v1", "ConfigMap", data={"name": HUSH}, binaryData={"a": HUSH}),
        made("v1", "Secret", data={"a": HUSH}, stringData={"b": HUSH}),
        made("v1", "Event", message=HUSH),
        made(
            "v1", "PersistentVolume", spec={"csi": {"volumeAttributes": {"a": HUSH}}, "mountOptions": [HUSH]}
        ),
        made("storage.k8s.io/v1", "StorageClass", parameters={"a": HUSH}),
        made("storage.k8s.io/v1", "VolumeAttachment", status={"attachmentMetadata": {"a": HUSH}}),
        made("route.openshift.io/v1", "Route", spec={"tls": {"key": HUSH}}),
        made(
            "kubevirt.io/v1",
            "VirtualMachineInstance",
            spec={"volumes": [{"cloudInitNoCloud": {"userData": HUSH}}]},
        ),
        made("a.example/v1", "Database", spec={"init": HUSH}, status={"credentials": {"admin": HUSH}}),
    ]


class SecretsTest(ProgramTest):
    def save(self, items, *flags):
        self.write("cluster.json", objects.listing(items))
        return self.ebbtide("snapshot", SOURCE, *flags)

    def test_no_secret_is_saved_unless_asked_for(self):
        for item in leaky_objects():
            with self.subTest(item["kind"]):
                saved = self.save([item]).stdout
                self.assertNotIn(HUSH, saved)
                self.assertEqual(self.ebbtide("snapshot", "--snapshot=-", stdin=saved).stdout, saved)
                self.assertEqual(json.loads(self.save([item], "--with-secrets").stdout)["items"], [item])

    def test_a_cut_has_no_secret_either(self):
        saved = self.save([objects.node("n1"), *leaky_objects()], "--pod=shop/a").stdout
        self.assertIn("example/app:1", saved)
        self.assertNotIn(HUSH, saved)

    def test_plain_values_stay_in_annotations_and_in_any_status(self):
        plain = [
            "true",
            "85%",
            "1h30m",
            "512Mi",
            "2026-01-15T12:00:00Z",
            "0 2 * * *",
            "team-payments",
            "v1.2",
            "InProgress",
            "db-7f9c4d8b6-x2x9z",
        ]
        others = [
            "hunter2",
            "aGVsbG8=",
            "kXqPzLmW",
            "4111111111111111",
            "two words",
            "-p",
            "a" * 41,
            "my-secret",
            "пароль",
        ]
        values = {f"v{i}": text for i, text in enumerate(plain + others)}
        thing = objects.resource(
            "a.example/v1", "Thing", "a", "shop", metadata={"annotations": values}, status=values
        )
        saved = json.loads(self.save([thing, objects.pod(plain[-1], "shop")]).stdout)["items"][0]
        self.assertCountEqual(saved["metadata"]["annotations"].values(), plain)
        self.assertCountEqual(saved["status"].values(), plain)

    def test_keep_saves_the_fields_that_it_names(self):
        cases = {
            "args": {"Pod": 3, "Deployment": 3, "CronJob": 3, "ControllerRevision": 3},
            "Pod.spec.containers.args": {"Pod": 1},
            "Route.*.example.com/hook": {"Route": 1},
            "stringData": {},
            "Secret": {},
            "rgs": {},
        }
        for field, expected in cases.items():
            with self.subTest(field):
                done = self.save(leaky_objects(), "--keep", field)
                counts = {
                    item["kind"]: json.dumps(item).count(HUSH) for item in json.loads(done.stdout)["items"]
                }
                self.assertEqual({kind: count for kind, count in counts.items() if count}, expected)
                self.assertEqual(f"--keep {field} adds nothing" in done.stderr, not expected)

    def test_a_plan_that_changes_is_told_and_not_mended(self):
        items = [*map(objects.node, ["n1", "n2"]), *objects.with_pods(objects.replica_set("web", "shop"))]
        items[-1]["spec"]["containers"][0]["args"] = [HUSH]
        self.write("policy.json", objects.policy({"use": "./mine.lua"}))
        cases = {
            "return args and args[1]": "shop/web-0 is no longer evicted, because of mine",
            "return not args": "shop/web-0 is now evicted, because of mine",
            "return args and args[1] or 'none'": "mine says something else of shop/web-0",
            "return args[1] == 'other'": "mine does not fail alike in both",
        }
        for body, difference in cases.items():
            self.write(
                "mine.lua",
                f"return {{evict = function(pod) local args = pod.spec.containers[1].args {body} end}}",
            )
            for flags in (["--policy=policy.json"], ["--policy=policy.json", "--pod=shop/web-0"]):
                with self.subTest(body=body, flags=flags):
                    done = self.save(items, *flags)
                    self.assertRegex(done.stderr, f"plans differently: {difference}.*--keep")
                    self.assertNotIn(HUSH, done.stdout + done.stderr)
                    self.assertNotIn("differently", self.save(items, *flags, "--keep=args").stderr)


class SpecsTest(ProgramTest):
    def test_the_specs_of_all_shipped_rules_hold_on_saved_snapshots(self):
        """A failure here means that config/snapshot/fields.yaml lacks a field that planning reads."""
        build, program = PLAIN.parent, self.dir / "ebbtide"
        parts = [(build / source).with_suffix(".o") for source in (build / "sources.txt").read_text().split()]
        libraries = [flag for flag in (build / "flags.txt").read_text().split() if flag[:2] in ("-l", "-L")]
        parts += [build / "embedded_files.o", ROOT / "spec/e2e/support/saved_plans.c", *libraries]
        subprocess.run(
            ["cc", "-iquote", ROOT / "engine", "-Wl,--wrap=plan_make", "-o", program, *parts], check=True
        )
        self.write(
            "mine_spec.lua",
            """it("plans on what is saved", function()
              assert.evicted(plan({
                rule = "./mine.lua",
                files = { ["mine.lua"] = "return { evict = function(p) return not p.annotations.a end }" },
                cluster = { pod({ name = "a", annotations = { a = "{}x" } }) },
              }), "default/a")
            end)""",
        )
        # These read a ConfigMap's data, read malformed annotations, and spend their time on no cluster.
        apart = ("objects_spec", "namespace-lifetime_spec", "sandbox_spec")
        folders = ("spec/rules", "spec/policies", "spec/engine", "contrib/examples")
        found = [path for folder in folders for path in (ROOT / folder).glob("*_spec.lua")]
        specs = ["mine_spec.lua", *(path for path in found if path.stem not in apart)]
        done = subprocess.run(
            tied(program, "test", *specs),
            env=environment(),
            cwd=self.dir,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(
            done.returncode, 0, "\n".join(re.findall(r".*FAILED.*\n.*", done.stdout)) or done.stderr
        )
