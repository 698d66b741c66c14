"""What the tests of the state share: Deployments whose pods are old, and a way to ask what is remembered."""

import copy

from . import objects
from .kubelet import is_ready, running
from .moving import MovingTest

OLD = {"use": "pod-lifetime", "with": {"max_age": "1h"}}
IMPATIENT = {"timeout": "2s"}


def nodes(count=2):
    return [objects.node(f"n{i}") for i in range(count)]


def service(name, replicas=1, namespace="default", on=("n0", "n1"), min_ready=0, **spec):
    """A Deployment with the ReplicaSet and the pods that it has had for a day."""
    deployment = objects.deployment(name, namespace, replicas, **spec)
    deployment["spec"]["minReadySeconds"] = min_ready
    owner = objects.replica_set(f"{name}-r1", namespace)
    owner["spec"] = copy.deepcopy(deployment["spec"])
    labels = {"app": name, "pod-template-hash": "r1"}
    owner["metadata"].update(labels=labels, ownerReferences=objects.controlled_by(deployment))
    owner["spec"]["selector"]["matchLabels"] = owner["spec"]["template"]["metadata"]["labels"] = labels
    return [deployment, *objects.with_pods(owner, on)]


def services(count, replicas=1):
    return [item for i in range(count) for item in service(f"app{i}", replicas)]


def holders(report):
    return {row["by"] for row in report["held"]}


def outcomes(report):
    return [row["outcome"] for row in report["evictions"]]


class ServicesTest(MovingTest):
    def populate(self, items):
        self.kubelet.never_ready = lambda _pod: False
        super().populate(items)

    def arguments(self, *argv, rule=OLD, **settings):
        return super().arguments(*argv, rule=rule, **settings)

    def operate(self, *argv, kubeconfig=None, **options):
        """Runs a command that takes no policy, past the gateway."""
        return self.ebbtide(*argv, "--kubeconfig", kubeconfig or self.lab.kubeconfig, **options)

    def status(self, *flags):
        return self.report("status", *flags, "--kubeconfig", self.lab.kubeconfig)

    def evicted(self):
        return [request.evicts for request in self.gateway.requests if request.evicts]

    def break_registry(self):
        self.kubelet.never_ready = lambda _pod: True

    def mend_registry(self):
        self.kubelet.never_ready = lambda _pod: False
        for pod in self.lab.pods():
            if not is_ready(pod):
                self.set_ready(pod, True)
        self.lab.settle()

    def set_ready(self, pod, ready):
        self.patch_status(pod, running(pod["metadata"]["uid"], ready)["status"])

    def patch_status(self, pod, status):
        path = "/api/v1/namespaces/{namespace}/pods/{name}/status".format(**pod["metadata"])
        self.assertEqual(self.lab.api("PATCH", path, {"status": status})[0], 200)
