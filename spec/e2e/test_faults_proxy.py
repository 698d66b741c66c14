"""The daemon survives a proxy that misbehaves."""

import json
import time
from itertools import pairwise

from support.faults import FIRST, LIMIT, REST, FaultTest
from support.gateway import Answer, Gateway
from support.moving import STATE

CHUNKED = {"Transfer-Encoding": "chunked"}
JSON = {"Content-Type": "application/json"}


def throttled_watch(**details):
    status = {"kind": "Status", "code": 429, "reason": "TooManyRequests", "details": details}
    return Answer(200, json.dumps({"type": "ERROR", "object": status}), JSON)


class BadProxyTest(FaultTest):
    def survive(self, answer, until):
        """Only pods cannot be read, which is the least that must keep every pod in place."""
        self.after_first_wave(lambda request: answer if "pods" in (request.watches, request.lists) else None)
        daemon = self.start()
        daemon.wait_for("first wave", lambda: len(self.sent()) == LIMIT)
        daemon.wait_for("fault", lambda: until(daemon))
        self.assertEqual(daemon.get("/healthz")[0], 200)
        self.change_unseen()
        self.assertEqual(self.sent(), FIRST)
        self.met, self.gateway.meddle = self.reads_of_pods(), lambda _request: None
        self.assert_survived(daemon)
        self.assertEqual(self.lists("nodes"), 1)

    def reads_of_pods(self):
        """Since the first wave."""
        requests = self.gateway.requests[:]
        since = [index for index, request in enumerate(requests) if request.evicts][LIMIT - 1]
        return [request for request in requests[since:] if "pods" in (request.watches, request.lists)]

    def survive_failed_lists(self, answer):
        self.survive(answer, lambda daemon: daemon.lines("cannot list pods.*trying again")[1:])
        self.assertLess(len(self.met), 20)

    def test_a_watch_that_stalls_is_given_up_and_resumed(self):
        self.survive(Answer(200, "", CHUNKED, stall=True), lambda _daemon: self.reads_of_pods())
        self.assertEqual(self.lists("pods"), 1)

    def test_a_connection_that_is_cut_proves_nothing(self):
        self.survive_failed_lists(Gateway.HANG_UP)

    def test_a_reply_that_ends_at_once_proves_nothing(self):
        self.survive_failed_lists(Answer(200))

    def test_an_empty_reply_that_is_as_slow_as_a_watch_proves_nothing(self):
        self.survive_failed_lists(Answer(200, delay=1))

    def test_a_slow_handshake_is_no_part_of_a_watch(self):
        def dawdle():
            if len(self.sent()) == LIMIT and not self.met:
                time.sleep(1)

        self.met, self.gateway.on_handshake = [], dawdle
        self.survive(Answer(200, "", JSON), lambda _daemon: any(r.lists for r in self.reads_of_pods()))

    def test_a_server_error_is_tried_again_ever_more_slowly(self):
        self.survive_failed_lists(Answer(500, "upstream is down"))

    def test_throttling_is_waited_out_without_a_list(self):
        self.survive(Answer(429, "slow down", {"Retry-After": 1}), lambda _daemon: self.reads_of_pods()[2:])
        self.assertGreaterEqual(min(b.time - a.time for a, b in pairwise(self.met)), 1)
        self.assertEqual(self.lists("pods"), 1)

    def test_throttling_inside_a_watch_is_waited_out_without_a_list(self):
        self.survive(throttled_watch(retryAfterSeconds=1), lambda _daemon: self.reads_of_pods()[2:])
        self.assertGreaterEqual(min(b.time - a.time for a, b in pairwise(self.met)), 1)
        self.assertEqual(self.lists("pods"), 1)

    def test_a_watch_that_stays_throttled_evicts_nothing_and_is_not_made_up_for_by_a_list(self):
        self.survive(throttled_watch(), lambda daemon: daemon.lines("cannot watch pods: .*429"))
        self.assertEqual(self.lists("pods"), 1)

    def test_a_reply_that_was_held_up_proves_only_its_own_time(self):
        held_up = set()

        def hold_up(request):
            if request.path.split("?")[0] in held_up:
                return None
            held_up.add(request.path.split("?")[0])
            answer = self.gateway.ask(request)
            if request.watches == "pods":
                self.change_unseen()
            time.sleep(3)
            return answer

        self.after_first_wave(hold_up)
        self.assert_survived(self.start())

    def test_evictions_that_are_throttled_cut_or_failed_keep_the_limit(self):
        faults = [
            lambda _request: Answer(429, "slow down", {"Retry-After": 1}),
            lambda request: self.gateway.ask(request) and Answer(500, "upstream is down"),
            lambda request: self.gateway.ask(request) and Gateway.HANG_UP,
            lambda _request: Answer(500, "upstream is down"),
            lambda _request: Gateway.HANG_UP,
        ]
        self.gateway.meddle = lambda request: faults.pop(0)(request) if request.evicts and faults else None
        self.change_unseen()
        daemon = self.start()
        daemon.wait_for("last eviction", lambda: REST[-1] in self.removed())
        self.assertEqual((faults, self.sent()), ([], FIRST[:1] + FIRST + REST))
        # The two pods in doubt would be left alone for minutes.
        self.lab.api("DELETE", STATE.format("default"))
        self.assert_survived(daemon)
