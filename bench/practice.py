#!/usr/bin/env python3
"""Scans a practice app and its twin over several seeds, given only a URL and users.

bench/practice.py target/release/practice-portal --shakedown target/release/shakedown
"""

import argparse
import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import (
    HOST,
    free_port,
    positive,
    print_table,
    program,
    run_main,
    run_tool,
    say,
    serving,
    workspace,
)

SERIOUS = ("critical", "high", "medium")


@dataclass
class Truth:
    """What `--list` prints: the users, and each flaw that needs nothing but them."""

    configuration: str
    flaws: dict[str, tuple[str, str]]


def key(check: str, operation: str) -> tuple[str, str]:
    """A crawl has its own names for the variables of a path."""
    return check, re.sub(r"\{[^}]*\}", "{}", operation)


def read_truth(app: str) -> Truth:
    listing = subprocess.run([app, "--list"], capture_output=True, text=True, check=True).stdout
    truth = Truth("", {})
    for kind, name, second, third in (line.split("\t") for line in listing.splitlines()):
        if kind == "user":
            truth.configuration += f'[[users]]\nname = "{name}"\npassword = "{second}"\nadmin = {third}\n'
        else:
            truth.flaws[name] = key(second, third)
    return truth


def scan(options: argparse.Namespace, truth: Truth, switches: list[str], seed: int) -> dict[str, Any]:
    """The report of one run on a fresh instance."""
    port = free_port()
    with workspace(options.keep, f"seed-{seed}") as folder:
        (folder / "shakedown.toml").write_text(truth.configuration)
        command = [options.shakedown, "scan", f"http://{HOST}:{port}", "--seed", str(seed)]
        start = [options.app, "--port", str(port), *switches]
        with serving(start, folder / "app.log", port, options.ready):
            run_tool([*command, "--budget", f"{options.seconds}s"], folder, options.seconds)
        return dict(json.loads((folder / "shakedown-out" / "report.json").read_text()))


def main() -> None:
    parser = argparse.ArgumentParser(description="Scan a practice app and its twin over several seeds.")
    parser.add_argument("app", help="the practice app's program")
    parser.add_argument("--shakedown", default="shakedown", metavar="PATH", help="default: %(default)s")
    parser.add_argument("--ready", default="/", metavar="PATH", help="answers 200 once the app is up")
    parser.add_argument("--seeds", type=int, default=10, help="runs on the flawed app; default: %(default)s")
    parser.add_argument("--twin-seeds", type=int, default=10, help="runs on the twin; default: %(default)s")
    parser.add_argument("--seconds", type=positive, default=60, help="for each run; default: %(default)s")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep reports and logs in new folders here")
    options = parser.parse_args()
    options.shakedown, options.app = program(options.shakedown, "shakedown"), program(options.app, "app")
    truth = read_truth(options.app)

    runs = [("flawed", seed) for seed in range(1, options.seeds + 1)]
    runs += [("twin", seed) for seed in range(1, options.twin_seeds + 1)]
    rows: list[list[object]] = []
    for variant, seed in runs:
        planted = truth.flaws if variant == "flawed" else {}
        report = scan(options, truth, ["--flaws", ",".join(planted)] if planted else ["--repaired"], seed)
        found = {key(own["check"], own["operation"]): own["severity"] for own in report["findings"]}
        missed = [name for name, flaw in planted.items() if flaw not in found]
        extra = [" ".join(own) for own in found if found[own] in SERIOUS and own not in planted.values()]
        seconds = round(report["seconds"])
        rows.append([variant, seed, f"{len(planted) - len(missed)} of {len(planted)}", seconds])
        rows[-1] += [report["requests"], ", ".join(missed), ", ".join(extra)]
        say(" ".join(map(str, rows[-1])))
    print_table(["App", "Seed", "Found", "Seconds", "Requests", "Missed", "Other, medium or above"], rows)


if __name__ == "__main__":
    run_main(main)
