"""Runs the app behind its mocks, if `APP_COMMAND` says how."""

import os
import signal
import socket
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from urllib.parse import urlsplit

from .mocks import Upstream, start_mocks
from .proxy import proxying
from .values import SetupError

START_LIMIT = 120.0
STOP_LIMIT = 10.0


def _is_listening() -> bool:
    url = urlsplit(os.environ["BASE_URL"])
    port = url.port or (443 if url.scheme == "https" else 80)
    with suppress(OSError), socket.create_connection((url.hostname, port), timeout=1):
        return True
    return False


def _with_free_port(command: str) -> str:
    """Also moves the base URL to that port."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = urlsplit(os.environ["BASE_URL"])
    os.environ["BASE_URL"] = url._replace(netloc=f"127.0.0.1:{port}").geturl()
    return command.replace("{port}", str(port))


def _stop(app: "subprocess.Popen[bytes]") -> None:
    """The shell may end before the programs that it started."""
    with suppress(ProcessLookupError):
        os.killpg(app.pid, signal.SIGTERM)
        deadline = time.monotonic() + STOP_LIMIT
        while (app.poll() is None or _is_listening()) and time.monotonic() < deadline:
            time.sleep(0.05)
        os.killpg(app.pid, signal.SIGKILL)
    app.wait()


@contextmanager
def running(*upstreams: Upstream) -> Iterator[None]:
    command = os.environ.get("APP_COMMAND", "")
    variables = start_mocks(upstreams, for_own_app=bool(command))
    if not command:
        yield
        return
    with ExitStack() as stack:
        if any(mock.proxied for mock in upstreams):
            variables = stack.enter_context(proxying()) | variables
        stack.enter_context(_started(command, variables))
        yield


@contextmanager
def _started(command: str, variables: dict[str, str]) -> Iterator[None]:
    if "{port}" in command:
        command = _with_free_port(command)
    if _is_listening():
        raise SetupError("an app listens at BASE_URL already; unset APP_COMMAND")
    with open("app.log", "wb") as log:
        app = subprocess.Popen(
            ["sh", "-c", command],
            env={**os.environ, **variables},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        deadline = time.monotonic() + START_LIMIT
        while not _is_listening():
            if app.poll() is not None or time.monotonic() > deadline:
                raise SetupError("APP_COMMAND opened no port at BASE_URL; see app.log")
            time.sleep(0.05)
        yield
    finally:
        _stop(app)
