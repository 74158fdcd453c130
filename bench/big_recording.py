#!/usr/bin/env python3
"""Writes a HAR file or a packet capture of a given size, to measure `shakedown import`.

    bench/big_recording.py big.har --megabytes 1024
    bench/big_recording.py big.pcap --megabytes 1024

Users of a shop log in, browse, order and log out, several at once. The same seed gives the same file.
"""

import argparse
import itertools
import json
import random
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from http import HTTPStatus
from pathlib import Path

HOST = "127.0.0.1:8080"
SERVER = (bytes([127, 0, 0, 1]), 8080)
START = 1_700_000_000.0
USERS_AT_ONCE = 8
SEGMENT = 1448
FIN, SYN, ACK = 0x01, 0x02, 0x10
WORDS = ["oak", "steel", "linen", "lamp", "desk", "chair", "small", "round", "blue", "folding"]

Headers = list[tuple[str, str]]


@dataclass
class Exchange:
    session: int
    method: str
    target: str
    headers: Headers
    body: str
    status: int
    media_type: str
    answer: str
    last: bool = False


def session(number: int, rng: random.Random) -> Iterator[Exchange]:
    """One user's visit, in which tokens and ids come from earlier answers."""
    headers = [("Host", HOST), ("User-Agent", "shop-app/2.1"), ("Accept", "application/json")]

    def call(method: str, target: str, body: object, status: int, answer: object) -> Exchange:
        own = headers + ([] if body is None else [("Content-Type", "application/json")])
        sent, got = ("" if value is None else json.dumps(value) for value in (body, answer))
        return Exchange(number, method, target, own, sent, status, "application/json", got)

    def product() -> dict[str, object]:
        return {
            "id": rng.randrange(10_000, 99_999),
            "name": " ".join(rng.choices(WORDS, k=2)),
            "description": " ".join(rng.choices(WORDS, k=30)),
            "cents": rng.randrange(100, 90_000),
        }

    token = f"{rng.getrandbits(192):048x}"
    login = {"username": f"user{number % 500}", "password": f"secret-{number % 500}"}
    yield Exchange(number, "GET", "/app.js", headers[:], "", 200, "text/javascript", "f();" * 2000)
    yield call("POST", "/auth/login", login, 200, {"access_token": token})
    headers.append(("Authorization", f"Bearer {token}"))
    for page in range(rng.randint(1, 4)):
        products = [product() for _ in range(20)]
        chosen = rng.choice(products)
        order_id = f"{rng.getrandbits(64):016x}"
        path = f"/orders/{order_id}"
        wish = {"product_id": chosen["id"], "quantity": rng.randint(1, 5)}
        order = {"id": order_id, **wish, "state": "open"}
        yield call("GET", f"/products?page={page}", None, 200, {"items": products})
        yield call("GET", f"/products/{chosen['id']}", None, 200, chosen)
        yield call("POST", "/orders", wish, 201, order)
        yield call("GET", path, None, 200, order)
        if rng.random() < 0.3:
            yield call("DELETE", path, None, 204, None)
        else:
            yield call("PATCH", path, {"state": "paid"}, 200, {**order, "state": "paid"})
    logout = call("POST", "/auth/logout", None, 204, None)
    logout.last = True
    yield logout


def traffic(rng: random.Random) -> Iterator[tuple[float, Exchange]]:
    """Endless interleaved sessions, each exchange with its time."""
    numbers = itertools.count()
    active = [session(next(numbers), rng) for _ in range(USERS_AT_ONCE)]
    for tick in itertools.count():
        slot = rng.randrange(USERS_AT_ONCE)
        exchange = next(active[slot])
        if exchange.last:
            active[slot] = session(next(numbers), rng)
        yield START + tick * 0.02, exchange


def client_address(number: int) -> bytes:
    return bytes([10]) + (number % 0xFFFFFE + 1).to_bytes(3, "big")


def har_entry(time: float, exchange: Exchange) -> bytes:
    request: dict[str, object] = {
        "method": exchange.method,
        "url": f"http://{HOST}{exchange.target}",
        "httpVersion": "HTTP/1.1",
        "headers": [{"name": name, "value": value} for name, value in exchange.headers],
    }
    if exchange.body:
        request["postData"] = {"mimeType": "application/json", "text": exchange.body}
    content = {"size": len(exchange.answer), "mimeType": exchange.media_type}
    entry = {
        "startedDateTime": datetime.fromtimestamp(time, UTC).isoformat(),
        "time": 5,
        "request": request,
        "response": {
            "status": exchange.status,
            "headers": [{"name": "Content-Type", "value": exchange.media_type}],
            "content": {**content, "text": exchange.answer},
        },
        "timings": {"send": 0, "wait": 5, "receive": 0},
    }
    return json.dumps(entry).encode()


@dataclass
class Connection:
    """A keep-alive TCP connection. Side 0 is the client. Checksums are left at zero."""

    client: tuple[bytes, int]
    sequence: list[int] = field(default_factory=lambda: [1000, 2**32 - 5000])

    def packet(self, time: float, side: int, flags: int, data: bytes = b"") -> bytes:
        source, destination = (self.client, SERVER) if side == 0 else (SERVER, self.client)
        numbers = (self.sequence[side] % 2**32, self.sequence[1 - side] % 2**32)
        self.sequence[side] += len(data) + bool(flags & (SYN | FIN))
        ip = struct.pack("!BxH4xBB2x4s4s", 0x45, 40 + len(data), 64, 6, source[0], destination[0])
        tcp = struct.pack("!HHIIBBH4x", source[1], destination[1], *numbers, 0x50, flags, 65535)
        frame = bytes(12) + b"\x08\x00" + ip + tcp + data
        return struct.pack("<4I", int(time), int(time % 1 * 1e6), len(frame), len(frame)) + frame

    def message(self, time: float, side: int, line: str, headers: Headers, body: str) -> bytes:
        lines = [line, *(f"{name}: {value}" for name, value in headers)]
        data = "\r\n".join([*lines, f"Content-Length: {len(body)}", "", body]).encode()
        pieces = (data[at : at + SEGMENT] for at in range(0, len(data), SEGMENT))
        return b"".join(self.packet(time, side, ACK, piece) for piece in pieces)


def packets(time: float, exchange: Exchange, connections: dict[int, Connection]) -> bytes:
    written = b""
    link = connections.get(exchange.session)
    if link is None:
        link = Connection((client_address(exchange.session), 32768 + exchange.session % 28000))
        connections[exchange.session] = link
        written += link.packet(time, 0, SYN) + link.packet(time, 1, SYN | ACK)
    line = f"{exchange.method} {exchange.target} HTTP/1.1"
    written += link.message(time, 0, line, exchange.headers, exchange.body)
    time += 0.005
    line = f"HTTP/1.1 {exchange.status} {HTTPStatus(exchange.status).phrase}"
    written += link.message(time, 1, line, [("Content-Type", exchange.media_type)], exchange.answer)
    if exchange.last:
        written += link.packet(time, 0, FIN | ACK) + link.packet(time, 1, FIN | ACK)
        del connections[exchange.session]
    return written


def write(path: Path, size: int, seed: int) -> int:
    """Writes at least `size` bytes, and returns the number of exchanges in them."""
    is_har = path.suffix == ".har"
    connections: dict[int, Connection] = {}
    count = 0
    with path.open("wb") as file:
        if is_har:
            file.write(b'{"log": {"version": "1.2", "entries": [\n')
        else:
            file.write(struct.pack("<IHH4I", 0xA1B2C3D4, 2, 4, 0, 0, 65535, 1))
        for time, exchange in traffic(random.Random(seed)):
            if file.tell() >= size:
                break
            if is_har:
                file.write((b",\n" if count else b"") + har_entry(time, exchange))
            else:
                file.write(packets(time, exchange, connections))
            count += 1
        if is_har:
            file.write(b"\n]}}\n")
    return count


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("file", type=Path, help="ends in .har or .pcap")
    parser.add_argument("--megabytes", type=float, default=100, help="default: 100")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if arguments.file.suffix not in (".har", ".pcap"):
        parser.error("the file's name must end in .har or .pcap")
    count = write(arguments.file, int(arguments.megabytes * 2**20), arguments.seed)
    print(f"{arguments.file}: {count} exchanges")


if __name__ == "__main__":
    main()
