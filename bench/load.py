#!/usr/bin/env python3
"""Shows how many requests Shakedown keeps open, on servers that take load in different ways."""

import argparse
import contextlib
import itertools
import json
import socketserver
import threading
import time
from collections.abc import Callable
from statistics import median

import harness
from tally import read_report

WAIT = 0.03
DOCUMENT = {"openapi": "3.0.3", "paths": {f"/{name}": {"get": {"responses": {}}} for name in "abcd"}}

# From the number of open requests, the status and the seconds of an answer.
SERVERS: dict[str, Callable[[int], tuple[int, float]]] = {
    "only waits": lambda _: (200, WAIT),
    "serves one at a time": lambda abreast: (200, WAIT * abreast),
    "answers 503 beyond 3 at once": lambda abreast: (503 if abreast > 3 else 200, WAIT),
}


def measure(options: argparse.Namespace, server: Callable[[int], tuple[int, float]]) -> list[object]:
    lock, waiting, served = threading.Lock(), set[object](), list[tuple[int, int]]()

    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            with contextlib.suppress(OSError):
                while list(itertools.takewhile(bytes.strip, self.rfile)):
                    with lock:
                        waiting.add(self)
                        status, seconds = server(len(waiting))
                        served.append((len(waiting), status))
                    time.sleep(seconds)
                    waiting.remove(self)
                    self.wfile.write(b"HTTP/1.1 %d X\r\nContent-Length: 0\r\n\r\n" % status)

    with harness.workspace(None, "load") as folder, harness.listening(Handler) as port:
        (folder / "api.json").write_text(json.dumps(DOCUMENT))
        target = ["api.json", "--url", f"http://{harness.HOST}:{port}"]
        command = harness.shakedown_command(options.shakedown, options.seconds, 1, *target)
        harness.run_tool(command, folder, options.seconds)
        findings = read_report(folder / "out" / "report.json")["findings"]
    late = served[len(served) // 2 :]
    refused = sum(status != 200 for _, status in late) / len(late)
    return [f"{median(abreast for abreast, _ in late):g}", f"{refused:.0%}", len(served), len(findings)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shakedown", default="shakedown", metavar="PATH", help="default: %(default)s")
    parser.add_argument("--seconds", type=harness.positive, default=15, help="default: %(default)s")
    options = parser.parse_args()
    options.shakedown = harness.program(options.shakedown, "shakedown")
    rows = [[name, *measure(options, server)] for name, server in SERVERS.items()]
    harness.print_table(["Server", "Open at once", "Refused", "Requests", "Findings"], rows)


if __name__ == "__main__":
    harness.run_main(main)
