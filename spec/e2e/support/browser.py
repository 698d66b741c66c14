"""Headless Chromium, driven over its DevTools pipe. It opens files, and can resolve no host."""

import base64
import json
import os
import shutil
import subprocess
import tempfile

from support.program import environment, tied

FLAGS = [
    "--headless",
    "--remote-debugging-pipe",
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--hide-scrollbars",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
# Chromium reads commands from descriptor 3, and answers on 4.
ON_PIPES = 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null'
KEY_CODES = {"Tab": 9, "Enter": 13, "Escape": 27, "End": 35, "Home": 36, "ArrowRight": 39, "ArrowDown": 40}
DRAWN = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


class Browser:
    def __init__(self):
        self.profile = tempfile.mkdtemp(prefix="ebbtide-browser-")
        argv = ["chromium", *FLAGS, f"--user-data-dir={self.profile}"]
        if os.geteuid() == 0:
            argv.append("--no-sandbox")
        self.process = subprocess.Popen(
            tied("sh", "-c", ON_PIPES, "sh", *argv),
            env=environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self.unread, self.events, self.sent, self.session = b"", [], 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Runtime", "Log", "Network"):
            self.call(f"{domain}.enable")

    def close(self):
        self.process.communicate(timeout=60)
        shutil.rmtree(self.profile, ignore_errors=True)

    def receive(self):
        while b"\0" not in self.unread:
            more = self.process.stdout.read1(1 << 20)
            if not more:
                raise RuntimeError("Chromium has ended")
            self.unread += more
        message, _, self.unread = self.unread.partition(b"\0")
        return json.loads(message)

    def call(self, method, **params):
        self.sent += 1
        command = {"id": self.sent, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(command).encode() + b"\0")
        self.process.stdin.flush()
        while (message := self.receive()).get("id") != self.sent:
            self.events.append(message)
        if "error" in message:
            raise RuntimeError(f"{method}: {message['error']}")
        return message["result"]

    def seen(self, *methods):
        return [event["params"] for event in self.events if event["method"] in methods]

    def open(self, path, width=1200, height=900, scheme="light", scripts=True):
        """Returns once the page is drawn."""
        size = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 500}
        self.call("Emulation.setDeviceMetricsOverride", **size)
        self.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
        self.call("Emulation.setScriptExecutionDisabled", value=not scripts)
        self.events = []
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.events.append(self.receive())
        if scripts:
            self.evaluate(DRAWN)

    def complaints(self):
        """Whatever reached the console since the page was opened."""
        self.evaluate("0")
        return self.seen("Runtime.exceptionThrown", "Runtime.consoleAPICalled", "Log.entryAdded")

    def requests(self):
        return [sent["request"]["url"] for sent in self.seen("Network.requestWillBeSent")]

    def evaluate(self, expression):
        answer = self.call("Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True)
        if "exceptionDetails" in answer:
            raise RuntimeError(f"{expression}: {answer['result']}")
        return answer["result"].get("value")

    def each(self, selector, expression="it.textContent"):
        """The expression's value for each element, which it knows as `it`."""
        return self.evaluate(
            f"[...document.querySelectorAll({json.dumps(selector)})].map(it => {expression})"
        )

    def click(self, selector):
        place = "(it.scrollIntoView({block: 'center'}), it.getBoundingClientRect().toJSON())"
        box = self.evaluate(f"(it => {place})(document.querySelector({json.dumps(selector)}))")
        middle = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        for kind in ("mousePressed", "mouseReleased"):
            self.call("Input.dispatchMouseEvent", type=kind, button="left", clickCount=1, **middle)

    def press(self, *keys):
        for key in keys:
            stroke = {"key": key, "windowsVirtualKeyCode": KEY_CODES[key]}
            self.call("Input.dispatchKeyEvent", type="keyDown", text="\r" * (key == "Enter"), **stroke)
            self.call("Input.dispatchKeyEvent", type="keyUp", **stroke)

    def type(self, selector, text):
        """Replaces what the field holds."""
        self.each(selector, "(it.focus(), it.select())")
        self.call("Input.insertText", text=text)

    def pick(self, selector, text):
        """Goes down a menu with the keyboard, to the option with this text."""
        steps = self.each(f"{selector} option").index(text)
        self.each(selector, "it.focus()")
        self.press("Home", *["ArrowDown"] * steps)

    def screenshot(self, height=None):
        """A PNG of the page from its top."""
        size = self.call("Page.getLayoutMetrics")["cssContentSize"]
        clip = {**size, "height": height or size["height"], "scale": 1}
        return base64.b64decode(
            self.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)["data"]
        )

    def pdf(self):
        return base64.b64decode(self.call("Page.printToPDF")["data"])
