"""Firefox and WebKit as Debian ships them, which Playwright cannot drive.

Both take WebDriver's commands: Firefox over its Marionette socket, and WebKit over HTTP.
"""

import json
import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager
from http.client import HTTPConnection

_PATIENCE = 60


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def _listening(command, port):
    """Starts a program, and gives a connection once it takes one."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, start_new_session=True, **quiet) as process:
        try:
            deadline = time.monotonic() + _PATIENCE
            while (connection := socket.socket()).connect_ex(("127.0.0.1", port)):
                connection.close()
                assert time.monotonic() < deadline, f"{command[0]} did not start"
                time.sleep(0.1)
            with connection:
                connection.settimeout(_PATIENCE)
                yield connection
        finally:
            os.killpg(process.pid, signal.SIGTERM)


@contextmanager
def firefox(url, folder):
    """Opens the page, and gives a function that runs a script in it."""
    port = _free_port()
    (folder / "user.js").write_text(f'user_pref("marionette.port", {port});')
    command = ["firefox-esr", "--headless", "--marionette", "--offline", "--profile", folder]
    with _listening(command, port) as connection, connection.makefile("rb") as replies:

        def receive():
            length = b"".join(iter(lambda: replies.read(1), b":"))
            return json.loads(replies.read(int(length)))

        def send(name, **parameters):
            body = json.dumps([0, 0, f"WebDriver:{name}", parameters])
            connection.sendall(f"{len(body)}:{body}".encode())
            *_, error, result = receive()
            assert error is None
            return result.get("value")

        receive()
        send("NewSession")
        send("Navigate", url=url)
        yield lambda script, *args: send("ExecuteScript", script=script, args=args, sandbox=None)


@contextmanager
def webkit(url, _folder):
    """Opens the page, and gives a function that runs a script in it."""
    port = _free_port()
    with _listening(["xvfb-run", "--auto-servernum", "WebKitWebDriver", f"--port={port}"], port):
        server = HTTPConnection("127.0.0.1", port, timeout=_PATIENCE)

        def send(path, **parameters):
            server.request("POST", path, json.dumps(parameters))
            reply = server.getresponse()
            value = json.load(reply)["value"]
            assert reply.status == 200, value
            return value

        session = "/session/" + send("/session", capabilities={})["sessionId"]
        send(f"{session}/url", url=url)
        yield lambda script, *args: send(f"{session}/execute/sync", script=script, args=args)
        server.close()
