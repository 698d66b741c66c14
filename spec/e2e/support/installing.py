"""What the tests of roles, manifests and alerts share."""

import itertools
import json
import re
import shutil
import subprocess

from . import objects
from .lab import CACHE, installed
from .program import ROOT, environment, tied

CHART = ROOT / "contrib/helm/ebbtide"
IMAGE = "ebbtide:built"
KINDS = ("Deployment", "CronJob")
DEFAULT = "apiVersion: ebbtide/v1\nkind: Policy\nprofiles: [default]\n"
EVICTING = {"dryRun": False, "policy": DEFAULT}
STAGES = {
    "dry": {},
    "evict": EVICTING,
    "steering": EVICTING | {"steering": True},
    "cordon": EVICTING | {"cordon": True},
    "surge": EVICTING | {"surge": True},
    "webhook": EVICTING | {"webhook": {"enabled": True}},
}
COMPONENTS = {"dry": [], "evict": ["evict"]} | {
    name: ["evict", name] for name in ("steering", "cordon", "surge", "webhook")
}
RULE = """-- Neither {{ .Release.Name }} nor "quotes" are expanded: é
local words = require("words")
return {
  summary = "Evicts one pod.",
  evict = function(pod)
    return pod.name == "db-0" and words.reason
  end,
}
"""
SECRET_POLICY = objects.policy(
    {
        "use": "low-node-utilization",
        "with": {
            "source": "prometheus",
            "query": "busy",
            "thresholds": {"metric": 30},
            "target_thresholds": {"metric": 70},
        },
    },
    prometheus={
        "route": {"namespace": "watching", "name": "front"},
        "token_secret": {"namespace": "watching", "name": "reader"},
    },
)


def tool(name, *argv, stdin="", status=0):
    """Runs helm, kustomize, kubectl or promtool. Returns its output, and its errors too if it is to fail."""
    folders = (CACHE / "installers/bin", CACHE / "prometheus/usr/bin")
    program = next((folder / name for folder in folders if (folder / name).exists()), None) or installed(name)
    done = subprocess.run(
        tied(program, *argv),
        input=stdin,
        env=environment(),
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    if done.returncode != status:
        raise AssertionError(f"{name} {argv[0]} gave {done.returncode}:\n{done.stdout}{done.stderr}")
    return done.stdout + done.stderr if status else done.stdout


def parse_yaml(text):
    """The objects, as kubectl reads them."""
    printed = tool("kubectl", "patch", "--local", "--type=merge", "--patch={}", "-ojson", "-f-", stdin=text)
    return [json.loads(item) for item in re.findall(r"^\{.*?^\}", printed, re.MULTILINE | re.DOTALL)]


def grants(items):
    """Each (namespace, group, resource, name, verb) that the roles among items allow. "*" is any."""
    return {
        grant
        for role in items
        for rule in role.get("rules") or []
        for grant in itertools.product(
            ["*" if role["kind"] == "ClusterRole" else role["metadata"].get("namespace")],
            rule["apiGroups"],
            rule["resources"],
            rule.get("resourceNames", ["*"]),
            rule["verbs"],
        )
    }


def wait_until_in_force(lab, token, items, allowed=True):
    """The API server authorizes from a cache, which lags behind a change of roles."""

    def answer(namespace, group, resource, name, verb):
        resource, _, subresource = resource.partition("/")
        asked = {"namespace": namespace, "group": group, "resource": resource, "name": name, "verb": verb}
        asked = {key: value for key, value in asked.items() if value != "*"} | {"subresource": subresource}
        path = "/apis/authorization.k8s.io/v1/selfsubjectaccessreviews"
        with lab.request("POST", path, {"spec": {"resourceAttributes": asked}}, token) as reply:
            return json.load(reply)["status"]["allowed"]

    samples = [max(grants([role])) for role in items if role.get("rules")]
    lab.wait_for("roles in force", lambda: all(answer(*grant) == allowed for grant in samples))


def render(*flags, release="ebbtide", namespace="ops", status=0, **values):
    """The chart's objects, or with a status helm's complaint."""
    argv = ["template", release, CHART, "--namespace", namespace, "--values=-", *flags]
    printed = tool("helm", *argv, stdin=json.dumps({"image": IMAGE, **values}), status=status)
    return printed if status else parse_yaml(printed)


def only(items, *kinds):
    (found,) = (item for item in items if item["kind"] in kinds)
    return found


def template_of(items):
    spec = only(items, *KINDS)["spec"]
    return spec.get("jobTemplate", {"spec": spec})["spec"]["template"]


def kustomize(test, kind, stage, namespace="ops", **more):
    """What an overlay in the test's folder builds."""
    shutil.copytree(ROOT / "contrib/kustomize", test.dir / "ebbtide", dirs_exist_ok=True)
    overlay = {
        "namespace": namespace,
        "resources": [f"ebbtide/{kind.lower()}"],
        "components": [f"ebbtide/{name}" for name in COMPONENTS[stage]],
        "images": [{"name": "EBBTIDE_IMAGE", "newName": IMAGE}],
    }
    if stage != "dry":
        test.write("policy.yaml", DEFAULT)
        overlay["configMapGenerator"] = [{"name": "ebbtide", "behavior": "replace", "files": ["policy.yaml"]}]
    test.write("kustomization.yaml", overlay | more)
    return parse_yaml(tool("kustomize", "build", test.dir))


def arguments_of(items):
    """As the kubelet expands them."""
    namespace = only(items, *KINDS)["metadata"]["namespace"]
    container = template_of(items)["spec"]["containers"][0]
    words = container["args"]
    for variable in container.get("env", []):
        if variable["valueFrom"]["fieldRef"]["fieldPath"] == "metadata.namespace":
            words = [word.replace(f"$({variable['name']})", namespace) for word in words]
    return words
