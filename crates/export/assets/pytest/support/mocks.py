"""Mocks of the services that the app calls, and a listener for callbacks."""

import os
import re
import socket
import struct
import threading
import time
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Literal
from urllib.parse import urlsplit

from .values import SetupError

# How long a call may trail the answer that it belongs to, in seconds.
PATIENCE = 1.0


@dataclass
class Stub:
    """Of the stubs that match, the first with calls left answers, else the last."""

    upstream: str
    method: str
    path: str  # a regular expression
    status: int
    headers: Mapping[str, str] | Sequence[tuple[str, str]] = ()
    body: str | bytes = b""
    calls: int = 1  # 0 is any number
    delay: int = 0  # in milliseconds
    fault: Literal["refused", "reset", "malformed"] | None = None
    answered: int = 0


class Handler(BaseHTTPRequestHandler):
    """Closes the connection after each call, so that none outlives a refusal."""

    server: "Server"

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("do_"):
            raise AttributeError(name)
        return self._serve

    def log_message(self, format: str, *args: Any) -> None:
        """Calls are reported by the tests."""

    def _skip_body(self) -> None:
        if "chunked" not in self.headers.get("Transfer-Encoding", ""):
            self.rfile.read(int(self.headers.get("Content-Length") or 0))
            return
        while size := int(self.rfile.readline().split(b";")[0], 16):
            self.rfile.read(size + 2)
        self.rfile.readline()

    def find(self) -> Stub:
        return self.server.find(self.command, self.path)

    def _serve(self) -> None:
        self._skip_body()
        stub = self.find()
        time.sleep(stub.delay / 1000)
        if stub.fault == "malformed":
            self.wfile.write(b"\x00\xff\xfe this is not HTTP\r\n\r\n")
        elif stub.fault:
            no_linger = struct.pack("ii", 1, 0)
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, no_linger)
            self.connection.close()
        else:
            self._reply(stub)

    def _reply(self, stub: Stub) -> None:
        body = stub.body.encode() if isinstance(stub.body, str) else stub.body
        headers = stub.headers
        self.send_response_only(stub.status)
        for name, value in headers.items() if isinstance(headers, Mapping) else headers:
            self.send_header(name, value)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Connection", "close")
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(
        self,
        port: int,
        find: Callable[[str, str], Stub],
        handler: type[Handler] = Handler,
    ) -> None:
        super().__init__(("127.0.0.1", port), handler)
        self.find = find
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def finish_request(self, request: Any, client_address: Any) -> None:
        # The app is free to hang up, as it does on a slow stub.
        with suppress(OSError):
            super().finish_request(request, client_address)

    def close_request(self, request: Any) -> None:
        request.close()

    def shutdown_request(self, request: Any) -> None:
        """An orderly shutdown first would take the place of a reset."""
        self.close_request(request)


_lock = threading.Lock()
_mocks: dict[str, "Upstream"] = {}
_armed: list[Stub] = []
_unmatched: list[str] = []
_listeners: list[Server] = []
_visits: list[str] = []
# The upstreams behind the proxy that the running test has stubs for, and whether
# each got a call.
_called: dict[str, bool] = {}
_proxy_was_called = threading.Event()


@dataclass
class Upstream:
    """A service that the app calls. An app that the suite starts finds it in `env`."""

    name: str
    port_variable: str
    port: int | None = None
    env: str | None = None
    host: str | None = None  # a regular expression for its remote `host:port`
    proxied: bool = False
    _server: Server | None = None

    def listen(self) -> str:
        """Takes connections, and gives the mock's base URL."""
        if self.port is None:
            raise SetupError(
                f"set {self.port_variable} to the port on which the app calls "
                f"{self.name}, or APP_COMMAND to have the app started"
            )
        try:
            self._server = self._server or Server(self.port, self.find)
        except OSError as error:
            raise SetupError(
                f"the mock of {self.name} cannot listen on port {self.port}; "
                f"stop the real service, or set {self.port_variable}: {error}"
            ) from None
        self.port = self._server.server_port
        return self._server.url

    def refuse(self) -> None:
        if self._server:
            self._server.shutdown()
            self._server.server_close()
        self._server = None

    def find(self, method: str, target: str) -> Stub:
        path = target.split("?")[0] if target[:1] == "/" else urlsplit(target).path
        with _lock:
            stubs = [
                stub
                for stub in _armed
                if (stub.upstream, stub.method) == (self.name, method)
                and re.fullmatch(stub.path, path)
            ]
            if not stubs and self.proxied:
                return _not_found()
            if not stubs:
                _unmatched.append(f"{method} {path[:200]} of {self.name}")
                return Stub(self.name, method, path, 404, body="no stub matches")
            stub = next((own for own in stubs if own.answered < own.calls), stubs[-1])
            stub.answered += 1
            return stub


def _not_found() -> Stub:
    headers = {"Content-Type": "application/json"}
    return Stub("", "", "", 404, headers, '{"error":"no stub matches"}')


def find_by_host(address: str, method: str, path: str) -> Stub:
    """The answer to a call that came through the proxy."""
    _proxy_was_called.set()
    for mock in _mocks.values():
        if mock.proxied and re.fullmatch(mock.host or "", address.lower()):
            _called[mock.name] = True
            own = (stub for stub in _armed if stub.upstream == mock.name)
            refusal = next((stub for stub in own if stub.fault == "refused"), None)
            return refusal or mock.find(method, path or "/")
    return _not_found()


def bypassed() -> str | None:
    """An upstream with stubs, for which the test's calls did not reach the proxy."""
    _soon(lambda: all(_called.copy().values()))
    return next((name for name, called in _called.copy().items() if not called), None)


def start_mocks(upstreams: Iterable[Upstream], for_own_app: bool) -> dict[str, str]:
    """Gives the variables that point an app at the mocks."""
    variables = {}
    for mock in upstreams:
        _mocks[mock.name] = mock
        if chosen := os.environ.get(mock.port_variable):
            mock.port = int(chosen)
        elif for_own_app and mock.env:
            mock.port = mock.port or 0
        mock.proxied = for_own_app and mock.port is None and mock.host is not None
        if mock.port is not None:
            url = mock.listen()
            variables.update({mock.env: url} if mock.env else {})
    return variables


def arm(*stubs: Stub) -> None:
    """What the mocks answer from here on."""
    with _lock:
        _armed[:] = stubs
    for mock in _mocks.values():
        own = [stub for stub in stubs if stub.upstream == mock.name]
        if mock.proxied:
            if own:
                _called.setdefault(mock.name, False)
            continue
        if own or mock.port is not None:
            mock.listen()
        if any(stub.fault == "refused" for stub in own):
            mock.refuse()


def forget_calls() -> None:
    arm()
    _unmatched.clear()
    _called.clear()


def _soon(holds: Callable[[], bool]) -> bool:
    deadline = time.monotonic() + PATIENCE
    while not holds() and time.monotonic() < deadline:
        time.sleep(0.01)
    return holds()


def calls_to(index: int) -> int:
    """How many calls one of the armed stubs has answered."""
    # A test that counts may well want none. It is believed once the app has used
    # the proxy at all.
    if _proxy_was_called.is_set():
        _called[_armed[index].upstream] = True
    return _armed[index].answered


def _is_counted(stub: Stub) -> bool:
    """Whether a client tries again after a fault depends on what lies between."""
    return stub.calls > 0 and not (stub.fault and _mocks[stub.upstream].proxied)


def verify_calls() -> None:
    """Checks that the app made the calls of the armed stubs and no others."""
    refused = {stub.upstream for stub in _armed if stub.fault == "refused"}
    stubs = [own for own in _armed if own.upstream not in refused and _is_counted(own)]
    _soon(lambda: all(stub.answered >= stub.calls for stub in stubs))
    wrong = [f"{call} has no stub" for call in _unmatched] + [
        f"{stub.method} {stub.path} of {stub.upstream} got "
        f"{stub.answered} of {stub.calls} calls"
        for stub in stubs
        if stub.answered != stub.calls
    ]
    arm()
    _unmatched.clear()
    if wrong:
        raise AssertionError(f"the app's calls differ: {wrong[:10]!a}")


def _note_visit(method: str, target: str) -> Stub:
    _visits.append(target)
    return Stub("callback", method, target, 200)


def callback_url() -> str:
    """A new URL on loopback, which the app has no business to visit."""
    if not _listeners:
        _listeners.append(Server(0, _note_visit))
    return f"{_listeners[0].url}/{uuid.uuid4().hex}"


def was_visited(url: str) -> bool:
    return _soon(lambda: any(url.rsplit("/")[-1] in target for target in _visits))
