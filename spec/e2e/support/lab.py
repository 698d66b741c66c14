"""A real Kubernetes control plane on loopback: etcd, API server and, if asked, controllers and scheduler."""

import base64
import contextlib
import copy
import functools
import http.client
import json
import os
import secrets
import shutil
import signal
import socket
import ssl
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .kubelet import CONNECTION_ERRORS, Kubelet, is_ready
from .objects import ago, listing, resource
from .program import environment, tied

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ebbtide"
KUBE_BIN = Path(os.environ.get("KUBE_PREFIX") or CACHE / "kubernetes") / "bin"
ETCD_FOLDER = {
    "Service": "services/specs",
    "Node": "minions",
    "PriorityClass": "priorityclasses",
    "StorageClass": "storageclasses",
    "CSIStorageCapacity": "csistoragecapacities",
    "RuntimeClass": "runtimeclasses",
    "ReplicationController": "controllers",
}
ETCD_BATCH = 100
REPLACED = (
    *(
        f"/apis/apps/v1/{kind}"
        for kind in ("deployments", "replicasets", "statefulsets", "controllerrevisions")
    ),
    *(f"/api/v1/{kind}" for kind in ("pods", "nodes", "services", "configmaps", "replicationcontrollers")),
    *(f"/api/v1/{kind}" for kind in ("persistentvolumes", "persistentvolumeclaims")),
    *(f"/apis/storage.k8s.io/v1/{kind}" for kind in ("csinodes", "volumeattachments")),
    "/apis/policy/v1/poddisruptionbudgets",
)
RBAC = "rbac.authorization.k8s.io"

# A tied process dies with the thread that started it, so one that lasts starts them all.
_SPAWNER = ThreadPoolExecutor(max_workers=1)


def installed(name):
    """A program from where contrib/setup.sh put it, or else from PATH."""
    folders = [KUBE_BIN, CACHE / name / "usr/bin", *os.get_exec_path()]
    if found := shutil.which(name, path=os.pathsep.join(map(str, folders))):
        return Path(found)
    raise FileNotFoundError(f"{name} is missing; run contrib/setup.sh test")


def wait_for(what, check, seconds=60, pause=0.1):
    """Returns the first true result of check()."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with contextlib.suppress(*CONNECTION_ERRORS):
            if found := check():
                return found
        time.sleep(pause)
    raise TimeoutError(f"no {what} in {seconds} s")


class Lab:
    """with Lab(objects) as lab: the objects stand in etcd as given, ages and status included.

    controllers=True adds the workload and disruption controllers, the scheduler and lab.kubelet;
    kubelet=True adds the last alone. flags are further flags of the API server.
    """

    wait_for = staticmethod(wait_for)

    def __init__(self, objects=(), controllers=False, kubelet=False, flags=()):
        self.bin, self.dir = installed("kube-apiserver").parent, Path(tempfile.mkdtemp(prefix="ebbtide-lab-"))
        self.kubeconfig, self.ca = self.dir / "kubeconfig", self.dir / "certs/apiserver.crt"
        self._reserved = contextlib.ExitStack()
        self.port, self.token = self._reserve_port(), secrets.token_hex(16)
        self.server = f"https://127.0.0.1:{self.port}"
        self.kubelet = Kubelet(self) if controllers or kubelet else None
        self._objects, self._controllers, self._flags = objects, controllers, flags
        self._etcd_port, self._processes = self._reserve_port(), {}

    def __enter__(self):
        try:
            self._start_etcd()
            self.seed(self._objects)
            self._write_credentials()
            self.start_apiserver()
            if self._controllers:
                self._start_controllers()
            if self.kubelet:
                self.kubelet.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        if self.kubelet:
            self.kubelet.stop()
        for name in reversed(list(self._processes)):
            self._kill(name)
        self._reserved.close()
        shutil.rmtree(self.dir, ignore_errors=True)

    def _reserve_port(self):
        """A server can listen on it, but the system gives it to no other socket."""
        holder = self._reserved.enter_context(socket.socket())
        holder.bind(("127.0.0.1", 0))
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        return holder.getsockname()[1]

    def _spawn(self, name, *argv):
        with (self.dir / f"{name}.log").open("a") as log:
            self._processes[name] = _SPAWNER.submit(
                subprocess.Popen, tied(*argv), stdout=log, stderr=log, env=environment()
            ).result()

    def _kill(self, name):
        process = self._processes.pop(name)
        process.kill()
        process.wait()

    def _await(self, name, check):
        def alive_and_well():
            if self._processes[name].poll() is not None:
                raise RuntimeError(f"{name} stopped:\n{(self.dir / f'{name}.log').read_text()[-2000:]}")
            return check()

        wait_for(name, alive_and_well, 300)

    def _start_etcd(self):
        client, peer = f"http://127.0.0.1:{self._etcd_port}", f"http://127.0.0.1:{self._reserve_port()}"
        self._spawn(
            "etcd",
            installed("etcd"),
            f"--data-dir={self.dir}/etcd",
            f"--listen-client-urls={client}",
            f"--advertise-client-urls={client}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
            "--quota-backend-bytes=8000000000",
        )
        self._await("etcd", lambda: self._etcd("range", {"key": "AA=="}))

    def _write_credentials(self):
        subprocess.run(
            ["openssl", "genrsa", "-out", self.dir / "sa.key", "2048"], check=True, capture_output=True
        )
        (self.dir / "tokens").write_text(f"{self.token},admin,admin,system:masters\n")
        self.write_kubeconfig("kubeconfig", {"token": self.token})

    def start_apiserver(self):
        folder = self.dir
        self._spawn(
            "apiserver",
            self.bin / "kube-apiserver",
            f"--etcd-servers=http://127.0.0.1:{self._etcd_port}",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            f"--secure-port={self.port}",
            "--endpoint-reconciler-type=none",
            f"--cert-dir={folder}/certs",
            f"--token-auth-file={folder}/tokens",
            "--authorization-mode=RBAC",
            "--service-cluster-ip-range=10.0.0.0/24",
            f"--service-account-key-file={folder}/sa.key",
            f"--service-account-signing-key-file={folder}/sa.key",
            "--service-account-issuer=https://127.0.0.1",
            "--disable-admission-plugins=TaintNodesByCondition,ServiceAccount",
            *self._flags,
        )
        self._await("apiserver", lambda: self.api("GET", "/readyz")[0] == 200)

    def stop_apiserver(self):
        self._kill("apiserver")

    def restart_apiserver(self):
        """Breaks every connection; the address, certificate and objects stay."""
        self.stop_apiserver()
        self.start_apiserver()

    def _start_client(self, name, program, *flags):
        common = [f"--kubeconfig={self.kubeconfig}", "--leader-elect=false", "--secure-port=0"]
        self._spawn(name, self.bin / program, *common, *flags)

    def _start_controllers(self):
        controllers = "--controllers=deployment,replicaset,statefulset,disruption"
        self._start_client("controllers", "kube-controller-manager", "--kube-api-qps=200", controllers)
        self.start_scheduler()

    def start_scheduler(self, *flags):
        """It logs to scheduler.log in self.dir."""
        self._start_client("scheduler", "kube-scheduler", *flags)

    def stop_scheduler(self):
        self._kill("scheduler")

    def start_prometheus(self, target, scheme="http"):
        """Returns the URL of a Prometheus that scrapes HOST:PORT. Its https has the lab's certificate."""
        name, address = f"prometheus-{scheme}", f"127.0.0.1:{self._reserve_port()}"
        job = {"job_name": "nodes", "honor_labels": True, "static_configs": [{"targets": [target]}]}
        tls = {"cert_file": str(self.ca), "key_file": str(self.ca.with_suffix(".key"))}
        config, web = self.dir / f"{name}.yaml", self.dir / f"{name}-web.yaml"
        config.write_text(json.dumps({"global": {"scrape_interval": "1s"}, "scrape_configs": [job]}))
        web.write_text(json.dumps({"tls_server_config": tls} if scheme == "https" else {}))
        self._spawn(
            name,
            installed("prometheus"),
            f"--config.file={config}",
            f"--web.config.file={web}",
            f"--web.listen-address={address}",
            f"--storage.tsdb.path={self.dir / name}",
        )
        return f"{scheme}://{address}"

    def closed_url(self):
        """An address of ours at which nothing listens."""
        return f"http://127.0.0.1:{self._reserve_port()}"

    @contextlib.contextmanager
    def scheduler_paused(self):
        scheduler = self._processes["scheduler"]
        scheduler.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            scheduler.send_signal(signal.SIGCONT)

    def replace(self, objects):
        """Seeds objects in place of all nodes, workloads and volumes, which is quicker than a new lab.

        Controllers and scheduler stop, so none sees half a cluster. With controllers=True they restart.
        """
        for name in {"controllers", "scheduler"} & self._processes.keys():
            self._kill(name)
        for path in REPLACED:
            listed = self.api("GET", path)[1]
            for item in listed["items"]:
                key = etcd_put({**item, "kind": listed["kind"].removesuffix("List")})["requestPut"]["key"]
                self._etcd("deleterange", {"key": key})
        if self.kubelet:
            self.kubelet.forget()
        self.seed(objects)
        for path in REPLACED:
            self.await_cache(path)
        if self._controllers:
            self._start_controllers()

    def await_cache(self, path):
        """Waits until a list from the API server's cache is as fresh as one from etcd."""

        def versions(query):
            return {
                item["metadata"]["uid"]: item["metadata"]["resourceVersion"]
                for item in self.items(path + query)
            }

        wait_for(f"fresh cache of {path}", lambda: versions("") == versions("?resourceVersion=0"), pause=0.01)

    def write_kubeconfig(self, name, user, **cluster):
        """Writes a kubeconfig for this lab with the given user entry, and returns its path."""
        cluster = {"server": self.server, "certificate-authority": str(self.ca), **cluster}
        config = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "lab",
            "clusters": [{"name": "lab", "cluster": cluster}],
            "users": [{"name": "lab", "user": user}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}],
        }
        (self.dir / name).write_text(json.dumps(config))
        return self.dir / name

    def token_for(self, name, rules):
        """The token of a new service account that may do what these ClusterRole rules allow."""
        subject = {"kind": "ServiceAccount", "name": name, "namespace": "default"}
        self.create(
            resource("v1", "ServiceAccount", name, "default"),
            resource(f"{RBAC}/v1", "ClusterRole", name, rules=rules),
            resource(
                f"{RBAC}/v1",
                "ClusterRoleBinding",
                name,
                subjects=[subject],
                roleRef={"apiGroup": RBAC, "kind": "ClusterRole", "name": name},
            ),
        )
        return self.kubectl("create", "token", name).strip()

    def kubeconfig_for(self, name, rules):
        """The path of a kubeconfig for token_for(name, rules)."""
        return self.write_kubeconfig(f"kubeconfig-{name}", {"token": self.token_for(name, rules)})

    def _etcd(self, verb, body):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self._etcd_port)) as connection:
            connection.request("POST", f"/v3/kv/{verb}", json.dumps(body))
            reply = connection.getresponse()
            text = reply.read()
        if reply.status != 200:
            raise OSError(text)
        return json.loads(text)

    def compact(self):
        """Has etcd forget all history. Only a kind that the API server does not cache notices at once."""
        revision = self._etcd("put", {"key": base64.b64encode(b"/lab").decode()})["header"]["revision"]
        self._etcd("compaction", {"revision": revision, "physical": True})

    def seed(self, objects):
        """Writes past the API server, which would stamp every object with the present."""
        batch = []
        for item in objects:
            batch.append(etcd_put(item))
            if len(batch) == ETCD_BATCH:
                self._etcd("txn", {"success": batch})
                batch = []
        if batch:
            self._etcd("txn", {"success": batch})

    def create(self, *objects):
        """Creates objects through the API server, with its defaults and admission."""
        objects = copy.deepcopy(objects)
        for item in objects:
            item["metadata"].pop("uid", None)
        self.kubectl("create", "--validate=false", "-f", "-", stdin=json.dumps(listing(objects)))

    def settle(self, seconds=120):
        """Waits until every workload has all its pods Ready, and every budget has counted them."""

        def counted(budget):
            query = ",".join(map("=".join, budget["spec"].get("selector", {}).get("matchLabels", {}).items()))
            pods = self.items(
                f"/api/v1/namespaces/{budget['metadata']['namespace']}/pods?labelSelector={query}"
            )
            status = budget["status"]
            return status.get("observedGeneration") and status["currentHealthy"] == sum(map(is_ready, pods))

        def settled():
            kinds = ("deployments", "replicasets", "statefulsets")
            workloads = [item for kind in kinds for item in self.items(f"/apis/apps/v1/{kind}")]
            return (
                all(w["status"].get("readyReplicas", 0) == w["spec"]["replicas"] for w in workloads)
                and not any("deletionTimestamp" in pod["metadata"] for pod in self.pods())
                and all(map(counted, self.items("/apis/policy/v1/poddisruptionbudgets")))
            )

        wait_for("settled cluster", settled, seconds, 0.25)

    def age_pods(self, seconds):
        """Makes every pod that many seconds old."""
        then, pods = ago(seconds), self.pods()
        for pod in pods:
            pod.update(apiVersion="v1", kind="Pod")
            pod["metadata"]["creationTimestamp"] = then
            if "startTime" in pod["status"]:
                pod["status"]["startTime"] = then
            for condition in pod["status"].get("conditions", []):
                condition["lastTransitionTime"] = then
        self.seed(pods)

    @functools.cached_property
    def _trust(self):
        return ssl.create_default_context(cafile=self.ca)

    @contextlib.contextmanager
    def request(self, method, path, body=None, token=None):
        """A request, by default the administrator's; gives the reply unread."""
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        link = http.client.HTTPSConnection("127.0.0.1", self.port, context=self._trust)
        with contextlib.closing(link):
            link.request(
                method,
                path,
                body if isinstance(body, bytes) else body and json.dumps(body),
                {"Authorization": f"Bearer {token or self.token}", "Content-Type": kind},
            )
            yield link.getresponse()

    def api(self, method, path, body=None):
        """Returns the status and the body, parsed if it is JSON."""
        with self.request(method, path, body) as reply:
            text = reply.read()
        return reply.status, json.loads(text) if text[:1] == b"{" else text

    def items(self, path):
        status, body = self.api("GET", path)
        if status != 200:
            raise OSError(f"GET {path}: {body}")
        return body["items"]

    def pods(self):
        return self.items("/api/v1/pods")

    def evictions(self):
        """How many evictions the API server has granted since it started, dry runs aside."""
        wanted = ("apiserver_request_total{", 'subresource="eviction"', 'code="201"', 'dry_run=""')
        lines = self.api("GET", "/metrics")[1].decode().splitlines()
        return sum(int(float(line.split()[-1])) for line in lines if all(part in line for part in wanted))

    def kubectl(self, *argv, stdin=None):
        done = subprocess.run(
            [self.bin / "kubectl", f"--kubeconfig={self.kubeconfig}", *argv],
            input=stdin,
            env=environment(),
            capture_output=True,
            text=True,
            check=False,
        )
        if done.returncode:
            raise RuntimeError(f"kubectl {argv[0]}: {done.stderr}")
        return done.stdout


def etcd_put(item):
    meta = {key: value for key, value in item["metadata"].items() if key != "resourceVersion"}
    folder = ETCD_FOLDER.get(item["kind"], item["kind"].lower() + "s")
    key = "/".join(filter(None, ["/registry", folder, meta.get("namespace"), meta["name"]]))
    value = json.dumps({**item, "metadata": meta}, separators=(",", ":"))
    return {
        "requestPut": {
            "key": base64.b64encode(key.encode()).decode(),
            "value": base64.b64encode(value.encode()).decode(),
        }
    }
