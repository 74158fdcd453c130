#!/usr/bin/env python3
"""Crawls generated sites of distinct pages, to measure how time and memory grow with their number.

    bench/big_site.py --shakedown target/release/shakedown

All pages have one template and one title, so only their text tells them apart.
"""

import argparse
import json
import os
import random
import statistics
import string
import threading
import time
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from harness import HOST, BenchError, failure, positive, print_table, program, run_main, running, workspace

CHILDREN = 8


@dataclass
class Measure:
    seconds: float
    processor_seconds: float
    megabytes: float


def generate(count: int, length: int) -> dict[str, bytes]:
    """A tree of pages. Each also links to the start, and to one page anywhere."""
    rng = random.Random(count)
    words = ["".join(rng.choices(string.ascii_lowercase, k=rng.randint(3, 9))) for _ in range(5000)]
    paths = ["/", *(f"/articles/{number}" for number in range(1, count))]
    pages = {}
    for number, path in enumerate(paths):
        linked = [*paths[number * CHILDREN + 1 : (number + 1) * CHILDREN + 1], rng.choice(paths)]
        items = "".join(f'<li><a href="{to}">{rng.choice(words)}</a></li>' for to in linked)
        text = " ".join(rng.choices(words, k=length))
        page = f'<!doctype html><title>Library</title><nav><a href="/">Start</a></nav><p>{text}</p><ul>{items}</ul>'
        pages[path] = page.encode()
    return pages


def server(pages: dict[str, bytes]) -> ThreadingHTTPServer:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self) -> None:
            body = pages.get(self.path, b"")
            status = "200 OK" if body else "404 Not Found"
            head = f"HTTP/1.1 {status}\r\nContent-Type: text/html\r\nContent-Length: {len(body)}\r\n\r\n"
            self.wfile.write(head.encode() + body)

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    return Server((HOST, 0), Handler)


def crawl(shakedown: str, port: int, count: int, folder: Path) -> Measure:
    log = folder / "tool.log"
    began = time.monotonic()
    command = [shakedown, "crawl", f"http://{HOST}:{port}/", "--out", "out", "--budget", "1h"]
    with running(command, log, folder) as process:
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - began
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != 0:
        raise failure(f"the crawl exited with status {process.returncode}", log)
    states = len(json.loads((folder / "out/site.json").read_bytes())["graphs"][0]["states"])
    if states != count:
        raise BenchError(f"the crawl kept {states} states of {count} pages")
    return Measure(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def measure(shakedown: str, count: int, length: int, runs: int) -> Measure:
    """The median times, and the highest peak of memory."""
    measures = []
    with server(generate(count, length)) as site:
        threading.Thread(target=site.serve_forever, daemon=True).start()
        for _ in range(runs):
            with workspace(None, "site") as folder:
                measures.append(crawl(shakedown, site.server_port, count, folder))
        site.shutdown()
    return Measure(
        statistics.median(own.seconds for own in measures),
        statistics.median(own.processor_seconds for own in measures),
        max(own.megabytes for own in measures),
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--shakedown", default="shakedown", metavar="PATH", help="default: %(default)s")
    parser.add_argument(
        "--pages", type=positive, nargs="+", default=[1000, 10000], help="default: %(default)s"
    )
    parser.add_argument("--runs", type=positive, default=3, help="for each size; default: %(default)s")
    parser.add_argument("--words", type=positive, default=300, help="on each page; default: %(default)s")
    options = parser.parse_args()
    shakedown = program(options.shakedown, "shakedown")
    measures = [measure(shakedown, count, options.words, options.runs) for count in options.pages]
    first = measures[0]
    rows = [
        [
            count,
            f"{own.seconds:.2f} ({own.seconds / first.seconds:.1f}x)",
            f"{own.processor_seconds:.2f} ({own.processor_seconds / first.processor_seconds:.1f}x)",
            f"{own.megabytes:.0f}",
        ]
        for count, own in zip(options.pages, measures, strict=True)
    ]
    print_table(["Pages, each a state", "Seconds", "Processor seconds", "Peak MB"], rows)


if __name__ == "__main__":
    run_main(main)
