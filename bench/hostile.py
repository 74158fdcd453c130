#!/usr/bin/env python3
"""Tries to break Shakedown: with hostile answers and documents under a memory cap, and with `kill -9`.

bench/hostile.py answers
bench/hostile.py documents
bench/hostile.py kills
"""

import argparse
import contextlib
import gzip
import itertools
import json
import random
import re
import socketserver
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from harness import (
    HOST,
    BenchError,
    listening,
    positive,
    print_table,
    program,
    run_main,
    run_tool,
    running,
    workspace,
)
from tally import read_report

CAP = ["sh", "-c", 'ulimit -v 1048576; exec "$@"', "sh"]
JSON = b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: application/json\r\n"
PAGE = b"HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Type: text/html\r\n\r\n"
BOMB = gzip.compress(b" " * (8 << 20)) * 512
WHOLE = JSON + b'Content-Length: 9\r\n\r\n{"id":12}'
CUTS = itertools.count()


def drip(head: bytes) -> Iterator[bytes]:
    yield head
    while True:
        time.sleep(0.2)
        yield b"a"


ANSWERS: dict[str, Callable[[], Iterable[bytes]]] = {
    "endless body": lambda: itertools.chain([JSON + b"\r\n["], itertools.repeat(b"0," * 8192)),
    "endless headers": lambda: itertools.chain([JSON], itertools.repeat(b"X-A: b\r\n" * 1000)),
    "dripping body": lambda: drip(JSON + b"Content-Length: 99999999999\r\n\r\n"),
    "dripping head": lambda: drip(JSON + b"X-A: "),
    "huge array": lambda: [JSON + b"\r\n[" + b"0," * 2_000_000 + b"0]"],
    "huge list": lambda: [JSON + b"\r\n[" + b'{"id":1},' * 450_000 + b"{}]"],
    "huge page": lambda: [PAGE + b"<p><a href=/a>a</a>" * 200_000],
    "compressed bomb": lambda: [JSON + b"Content-Encoding: gzip\r\n\r\n" + BOMB],
    "deep JSON": lambda: [JSON + b"\r\n" + b'{"a":[' * 500_000],
    "deep page": lambda: [PAGE + b"<div><a href=/a><b>" * 200_000],
    "many attributes": lambda: [PAGE + b"<p " + b"".join(b"a%d " % own for own in range(500_000))],
    "garbage": lambda: [b"\0\xff\xfe\r\n\r\nHTTP/9.9 1000"],
    "bad chunk": lambda: [JSON + b"Transfer-Encoding: chunked\r\n\r\nffffffffffffffffff\r\nx"],
    "redirect loop": lambda: [b"HTTP/1.1 302 Found\r\nConnection: close\r\nLocation: /a\r\n\r\n"],
    "cut at each byte": lambda: [WHOLE[: next(CUTS) % len(WHOLE)]],
}
TYPED = {"200": {"description": "", "content": {"application/json": {"schema": {"type": "array"}}}}}
QUERY = [{"in": "query", "name": "id", "schema": {"type": "string"}}]
DOCUMENT = {
    "openapi": "3.0.3",
    "paths": {"/a": {method: {"parameters": QUERY, "responses": TYPED} for method in ("get", "post")}},
}


def querying(names: list[str]) -> str:
    parameters = [{"in": "query", "name": name, "schema": {"type": "string"}} for name in names]
    paths = {"/a": {"get": {"parameters": parameters, "responses": TYPED}}}
    return json.dumps({"openapi": "3.0.3", "paths": paths})


def posting(schema: object, **components: object) -> str:
    body = {"content": {"application/json": {"schema": schema}}}
    paths = {"/a": {"post": {"requestBody": body, "responses": {"200": {"description": "", **body}}}}}
    return json.dumps({"openapi": "3.0.3", "paths": paths, "components": {"schemas": components}})


def ref(name: object) -> dict[str, str]:
    return {"$ref": f"#/components/schemas/{name}"}


def doubling(keyword: str, depth: int = 60) -> str:
    """Each schema uses the next one twice."""

    def level(inner: object) -> object:
        members = {"required": ["a", "b"], "properties": {"a": inner, "b": inner}}
        return members if keyword == "properties" else {keyword: [inner, inner]}

    levels = {str(n): level(ref(n + 1) if n < depth else {"type": "string"}) for n in range(depth + 1)}
    return posting(ref(0), **levels)


PATTERNS = ("^(a+)+$", "^((((a{999}){999}){999}){999})$", r"^(?=(.*a){30})(a|aa)*\1b$", "(" * 50_000)
WIDE = [f"field{n}" for n in range(3000)]
DOCUMENTS: dict[str, Callable[[], str]] = {
    "alias bomb": lambda: (
        "openapi: 3.0.3\npaths: {}\na0: &a0 [x]\n"
        + "".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]\n" for n in range(1, 30))
    ),
    "deep nesting": lambda: posting("X").replace('"X"', '{"items":' * 100_000 + "{}" + "}" * 100_000),
    "reference cycle": lambda: posting(ref("a"), a={"allOf": [ref("b")]}, b=ref("c"), c={"not": ref("a")}),
    "endless value": lambda: posting(ref("a"), a={"type": "array", "minItems": 10**9, "items": ref("a")}),
    "wide body": lambda: posting(
        {"required": WIDE, "properties": {name: {"type": "string"} for name in WIDE}}
    ),
    "wide optional body": lambda: posting({"properties": {name: {"type": "string"} for name in WIDE}}),
    "many parameters": lambda: querying(WIDE),
    "long enum": lambda: posting({"properties": {"a": {"enum": [f"v{n}" for n in range(100_000)]}}}),
    "long list": lambda: posting(
        {"type": "array", "minItems": 2000, "items": ref("a")}, a={"required": WIDE[:5], "type": "object"}
    ),
    "bushy body": lambda: doubling("properties", 11),
    "doubling members": lambda: doubling("properties"),
    "doubling allOf": lambda: doubling("allOf"),
    "doubling oneOf": lambda: doubling("oneOf"),
    "explosive patterns": lambda: posting(
        {"anyOf": [{"type": "string", "pattern": own} for own in PATTERNS]}
    ),
}


@contextlib.contextmanager
def answering(answer: Callable[[], Iterable[bytes]]) -> Iterator[str]:
    """Gives the URL of a server whose start page links to `/a`, which answers so."""

    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            with contextlib.suppress(OSError):
                head = list(itertools.takewhile(bytes.strip, self.rfile))
                is_hostile = bool(head) and b" /a" in head[0]
                for piece in answer() if is_hostile else [PAGE + b"<a href=/a>a</a>"]:
                    self.wfile.write(piece)

    with listening(Handler) as port:
        yield f"http://{HOST}:{port}"


class Scan(NamedTuple):
    status: str
    seconds: float
    ending: str
    requests: int


def scan(options: argparse.Namespace, document: str, answer: Callable[[], Iterable[bytes]]) -> Scan:
    with workspace(None, "hostile") as folder, answering(answer) as url:
        (folder / "api.yaml").write_text(document)
        command = ["scan", "api.yaml", "--url", url, "--seed", "1", "--budget", f"{options.seconds}s"]
        began, file = time.monotonic(), folder / "shakedown-out" / "report.json"
        try:
            run_tool([*CAP, options.shakedown, *command], folder, options.seconds)
            ending = "by itself"
        except BenchError as error:
            ending = " ".join(str(error).split())[:200]
        # A document that is refused starts no run, and leaves the last report as it was.
        report: dict[str, Any] = read_report(file) if file.exists() else {"status": "no run", "requests": 0}
        return Scan(report["status"], round(time.monotonic() - began, 1), ending, report["requests"])


def judge(kind: str, scans: dict[str, Scan], budget: int) -> None:
    """Prints the scans. Fails unless each was refused, or completed within the budget."""
    print_table(
        [kind, "Status", "Seconds", "Ended", "Requests"], [[name, *own] for name, own in scans.items()]
    )

    def is_sound(own: Scan) -> bool:
        is_refused = own.status == "no run" and "exited with status 2;" in own.ending
        is_complete = own.status == "complete" and own.ending == "by itself"
        return (is_refused or is_complete) and own.seconds <= budget

    if broken := [name for name, own in scans.items() if not is_sound(own)]:
        raise BenchError(f"these broke the scan or took it past its budget: {', '.join(broken)}")


def answers(options: argparse.Namespace) -> None:
    scans = {name: scan(options, json.dumps(DOCUMENT), ANSWERS[name]) for name in options.only}
    judge("Answer", scans, options.seconds)


def documents(options: argparse.Namespace) -> None:
    scans = {name: scan(options, DOCUMENTS[name](), lambda: [WHOLE]) for name in options.only}
    judge("Document", scans, options.seconds)


def kills(options: argparse.Namespace) -> None:
    """One run is killed and resumed again and again. Fails if a finding that was on disk or announced is lost."""
    dice, found = random.Random(options.seed), set[str]()
    demo = [options.shakedown, "demo", "--app", "market", "--resume", "--budget", "1h", "--rate", "300"]
    with workspace(None, "kills") as folder:
        out, log = folder / "shakedown-out", folder / "tool.log"
        for _ in range(options.kills):
            with running(demo, log, folder) as process:
                time.sleep(dice.uniform(0, options.longest))
                process.kill()
            stored = {json.loads(own.read_bytes())["id"] for own in out.glob("findings/*.json")}
            announced = set(re.findall(r"\b[0-9a-f]{8}\b", log.read_text().partition("Testing Market")[2]))
            report = read_report(out / "report.json") if found or (out / "report.json").exists() else {}
            listed = {own["id"] for own in report.get("findings", [])}
            if lost := (found | announced | listed) - stored:
                raise BenchError(f"these findings were lost: {sorted(lost)}")
            found = stored
    print(f"{options.kills} kills: report.json was valid after each, and all {len(found)} findings stayed")


def main() -> None:
    parser = argparse.ArgumentParser(description="Try to break Shakedown.")
    commands = parser.add_subparsers(required=True)
    default = "default: %(default)s"
    for measure, cases in ((answers, list(ANSWERS)), (documents, list(DOCUMENTS))):
        hostile = commands.add_parser(measure.__name__, help="scan with each, in 1 GB of address space")
        hostile.set_defaults(measure=measure)
        hostile.add_argument("--only", nargs="+", choices=cases, default=cases)
        hostile.add_argument("--seconds", type=positive, default=10, help=f"each scan's budget; {default}")
    killing = commands.add_parser("kills", help="kill and resume a scan of the practice app")
    killing.set_defaults(measure=kills)
    killing.add_argument("--kills", type=positive, default=50, help=default)
    killing.add_argument("--longest", type=positive, default=4, help=f"seconds before a kill; {default}")
    killing.add_argument("--seed", type=int, default=1, help=default)
    for command in commands.choices.values():
        command.add_argument("--shakedown", default="shakedown", metavar="PATH", help=default)
    options = parser.parse_args()
    options.shakedown = program(options.shakedown, "shakedown")
    options.measure(options)


if __name__ == "__main__":
    run_main(main)
