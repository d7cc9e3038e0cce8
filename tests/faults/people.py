"""Those who use the server while it is struck. Each does one thing at a time, again and again."""

import json
import math
import socket
import struct
import time
from contextlib import suppress

import httpx2
from websockets.exceptions import WebSocketException

_USUAL_MODES = {"free": "on", "guarded": "ask"}


class Person:
    def __init__(self, run, chance):
        self.run, self.chance = run, chance
        self.evidence, self.api = run.evidence, run.server.api

    def live(self):
        while not self.run.over.wait(self.chance.uniform(0.01, 0.1)):
            with suppress(httpx2.TransportError, WebSocketException, OSError):
                self.act()

    def next_request(self):
        """A new tag, and the words that ask for something under it."""
        tag = f"m{next(self.run.numbers)}"
        (wish,) = self.chance.choices(["free", "guarded", "remind", "banned", "chat"], [4, 4, 2, 1, 1])
        return tag, f"please {wish} {tag}"

    def insist(self, method, path, body=None, content=None, already_done=None):
        """Repeat a request until it is acknowledged, as a client with a queue would. Returns the answer."""
        while not self.run.over.is_set():
            with suppress(httpx2.TransportError):
                answer = self.api.request(method, path, json=body, content=content)
                if answer.is_success or answer.status_code == already_done:
                    return answer.json() if answer.content else {}
                assert answer.status_code == 429 or answer.is_server_error, answer.text
                self.run.tally[f"answers of {answer.status_code}"] += 1
                if answer.status_code == 500:
                    self.evidence.crashed.add(f"{method} {path}")
            self.run.over.wait(0.1)
        return None


class Talker(Person):
    def __init__(self, run, chance):
        super().__init__(run, chance)
        self.chat = run.server.chat()

    def act(self):
        if self.chance.random() < 0.1:
            self.chat = self.run.server.chat()
        tag, text = self.next_request()
        body = self.chat.body(text, message_id=tag, wait=self.chance.random() < 0.7)
        if self.chance.random() < 0.15:
            self._hang_up_on(body)
            if self.chance.random() < 0.5:
                return
        if answer := self.insist("POST", "messages", body):
            self.evidence.acknowledged.add(tag)
            self.run.latest_stream = answer["stream_id"]

    def _hang_up_on(self, body):
        content = json.dumps(body)
        request = (
            f"POST /api/v1/messages HTTP/1.1\r\nHost: 127.0.0.1\r\nContent-Length: {len(content)}\r\n"
            f"Authorization: {self.api.headers['Authorization']}\r\nContent-Type: application/json\r\n\r\n"
        )
        with socket.create_connection(("127.0.0.1", self.run.server.port)) as line:
            line.sendall((request + content).encode()[: self.chance.choice([None, None, -5])])
            self.run.over.wait(self.chance.uniform(0, 0.03))
            _reset(line)
        self.run.tally["dropped sockets"] += 1


class Approver(Person):
    """There are two, who race. Both reject every third tag, so that an approval of one is never sent."""

    def act(self):
        for call in self._calls("pending"):
            if (tag := call["arguments"].get("tag")) is None:
                # A reminder, which asks since an earlier one's outcome is unknown. Its time has passed.
                self.api.post(f"calls/{call['id']}/reject")
                continue
            decision = "approve" if int(tag[1:]) % 3 else "reject"
            if decision == "approve":
                self.evidence.approval_sent_at.setdefault(tag, time.monotonic())
            if self.api.post(f"calls/{call['id']}/{decision}").is_success:
                self.evidence.decided[tag] = decision
        if self.chance.random() < 0.1:
            for call in self._calls("unknown"):
                if not call["resolved_by"]:
                    self.api.post(f"calls/{call['id']}/resolve")

    def _calls(self, status):
        answer = self.api.get("calls", params={"status": status, "limit": 1000})
        return answer.json()["items"] if answer.is_success else []


class Admin(Person):
    """Switches an Action off for a while."""

    def act(self):
        self.run.over.wait(self.chance.uniform(0, 2))
        action = self.chance.choice(list(_USUAL_MODES))
        rule = {"signature": f"noting:action:{action}", "platform": "*"}
        if self.insist("PUT", "policies", rule | {"mode": "off"}):
            since = time.monotonic()
            is_last = self.run.over.wait(self.chance.uniform(0.2, 1.5))
            self.evidence.off[action].append((since, math.inf if is_last else time.monotonic()))
            self.insist("PUT", "policies", rule | {"mode": _USUAL_MODES[action]})


class Watcher(Person):
    """Opens a conversation's page, and vanishes."""

    def act(self):
        if stream_id := self.run.latest_stream:
            with self.run.login.socket(f"/ws/playground/{stream_id}/", close_timeout=0) as page:
                self.run.over.wait(self.chance.uniform(0, 0.5))
                page.socket.shutdown(socket.SHUT_RDWR)
            self.run.tally["dropped sockets"] += 1


def _reset(line):
    """Closing it now sends a reset, and no goodbye."""
    line.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))


def wait_until(check, seconds, every):
    """Unlike `eventually`, it goes on without a word if that never happens."""
    deadline = time.monotonic() + seconds
    while not check() and time.monotonic() < deadline:
        time.sleep(every)
