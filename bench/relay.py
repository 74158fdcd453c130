"""Stands between a peer and the app, changes nothing, and notes each request with its status."""

import contextlib
import re
import select
import socket
import socketserver
import time
from collections.abc import Iterator
from dataclasses import dataclass, field

from harness import HOST, listening

REQUEST_LINE = re.compile(rb"([A-Z]+) (\S+) HTTP/1\.[01]\r\n")
STATUS_LINE = re.compile(rb"HTTP/1\.[01] ([2-5]\d\d)")


@dataclass
class Exchange:
    at: float
    method: str
    target: str
    # 0 if no answer came.
    status: int = 0


@dataclass
class Relay:
    port: int = 0
    exchanges: list[Exchange] = field(default_factory=list)


def _carry(client: socket.socket, app: socket.socket, exchanges: list[Exchange]) -> None:
    """A peer waits for each answer, so a message starts where the direction has changed."""
    waiting: Exchange | None = None
    while True:
        source = select.select([client, app], [], [])[0][0]
        if not (data := source.recv(1 << 16)):
            return
        if source is client and waiting is None and (line := REQUEST_LINE.match(data)):
            waiting = Exchange(time.monotonic(), line[1].decode(), line[2].decode(errors="replace"))
            exchanges.append(waiting)
        elif source is app and waiting is not None and (line := STATUS_LINE.match(data)):
            waiting.status, waiting = int(line[1]), None
        (app if source is client else client).sendall(data)


@contextlib.contextmanager
def relaying(port: int) -> Iterator[Relay]:
    relay = Relay()

    class Handler(socketserver.BaseRequestHandler):
        def handle(self) -> None:
            with contextlib.suppress(OSError), socket.create_connection((HOST, port)) as app:
                for end in (self.request, app):
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                _carry(self.request, app, relay.exchanges)

    with listening(Handler) as relay.port:
        yield relay
