"""ByteDance's production cluster M3 as Kubernetes objects, and how well a plan packs it.

spec/data/bytedance-m3.json names its source and licence. It has 96 nodes and 547 services with 3,485 pods.
"""

import json
import random
from collections import Counter
from itertools import count, islice
from typing import NamedTuple

from . import objects
from .program import ROOT

SOURCE = json.loads((ROOT / "spec/data/bytedance-m3.json").read_text())
MOST_PODS = 110


class Size(NamedTuple):
    millicores: int
    mebibytes: int

    def quantities(self):
        return {"cpu": f"{self.millicores}m", "memory": f"{self.mebibytes}Mi"}


class Service(NamedTuple):
    name: str
    size: Size
    homes: list[str]


class Packing(NamedTuple):
    nodes: int  # that the plan empties
    cores: float
    percent_of_bound: float
    moves: int
    fewest_moves: int  # that could free as many cores
    stacked: list[str]  # services that stood on several nodes, and now stand on one
    overfull: list[str]


class Production:
    """load is the per cent of the services that run, drawn by seed.

    For more nodes than the source has, it is laid side by side with itself, each time with another draw.
    """

    def __init__(self, load=100, seed=1, nodes=None):
        chance, sizes = random.Random(seed), [Size(*size) for size in SOURCE["nodes"]]
        every = ((f"n{tile}-{i:02}", size) for tile in count() for i, size in enumerate(sizes))
        self.nodes = dict(islice(every, nodes or len(sizes)))
        self.services = []
        for tile in range(-(-len(self.nodes) // len(sizes))):
            for i, (millicores, mebibytes, places) in enumerate(SOURCE["services"]):
                homes = [home for place in places if (home := f"n{tile}-{place:02}") in self.nodes]
                if chance.random() * 100 < load and homes:
                    self.services.append(Service(f"s{tile}-{i}", Size(millicores, mebibytes), homes))

    def objects(self):
        yield objects.namespace("default")
        for name, size in self.nodes.items():
            yield objects.node(name, **size.quantities())
        for name, size, homes in self.services:
            top = objects.deployment(name, replicas=len(homes), **size.quantities())
            middle = objects.replica_set(name, replicas=len(homes), **size.quantities())
            middle["metadata"]["ownerReferences"] = objects.controlled_by(top)
            counts = ("replicas", "readyReplicas", "availableReplicas", "updatedReplicas")
            top["status"] = {"observedGeneration": 1, **dict.fromkeys(counts, len(homes))}
            yield top
            yield from objects.with_pods(middle, homes)

    def fewest_moves(self, pods_on, millicores):
        """Of any set of nodes that is as large, whether or not its pods would fit elsewhere."""
        most = [0] * (pods_on.total() + 1)
        for node, pods in pods_on.items():
            for moves in range(len(most) - 1, pods - 1, -1):
                most[moves] = max(most[moves], most[moves - pods] + self.nodes[node].millicores)
        return next(moves for moves, freed in enumerate(most) if freed >= millicores)

    def judge(self, evictions, headroom):
        """The bound is the CPU of the nodes in use, less what their pods request and the headroom."""
        destinations = {move["name"]: move["destination"] for move in evictions}
        before, after, stacked = Counter(), {}, []
        for name, size, homes in self.services:
            places = [destinations.get(f"{name}-{i}", home) for i, home in enumerate(homes)]
            before.update(homes)
            for place in places:
                after.setdefault(place, []).append(size)
            if len(set(places)) == 1 < len(set(homes)):
                stacked.append(name)

        def cpu(nodes):
            return sum(self.nodes[node].millicores for node in nodes)

        def overflows(node):
            sums = map(sum, zip(*after[node], strict=True))
            return len(after[node]) > MOST_PODS or any(map(int.__gt__, sums, self.nodes[node]))

        requested = sum(size.millicores * len(homes) for _, size, homes in self.services)
        freed, bound = cpu(before) - cpu(after), cpu(before) - requested / (1 - headroom / 100)
        return Packing(
            nodes=len(before) - len(after),
            cores=freed / 1000,
            percent_of_bound=100 * freed / bound,
            moves=len(evictions),
            fewest_moves=self.fewest_moves(before, freed),
            stacked=stacked,
            overfull=list(filter(overflows, after)),
        )


def policy(headroom):
    entry = {"use": "consolidate", "with": {"headroom": headroom}}
    return objects.policy(entry, method="surge", steer=True)
