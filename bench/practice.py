#!/usr/bin/env python3
"""Scans a practice app and its twin over several seeds, given only a URL and users.

bench/practice.py target/release/practice-portal --shakedown target/release/shakedown
"""

import argparse
import json
from pathlib import Path
from typing import Any

from apps import App
from harness import (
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
from truth import Truth, shown

SERIOUS = ("critical", "high", "medium")


def scan(options: argparse.Namespace, truth: Truth, switches: list[str], seed: int) -> dict[str, Any]:
    """The report of one run on a fresh instance."""
    port = free_port()
    with workspace(options.keep, f"seed-{seed}") as folder:
        (folder / "shakedown.toml").write_text(App(users=truth.users).shakedown_config(port))
        command = [options.shakedown, "scan", "--seed", str(seed)]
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
    truth = Truth.of(options.app)

    runs = [("flawed", seed) for seed in range(1, options.seeds + 1)]
    runs += [("twin", seed) for seed in range(1, options.twin_seeds + 1)]
    rows: list[list[object]] = []
    for variant, seed in runs:
        planted = truth.flaws if variant == "flawed" else ()
        report = scan(options, truth, truth.switches(repaired=not planted), seed)
        missed, extra = [flaw.name for flaw in planted], []
        for own in report["findings"]:
            names = shown(planted, [own["check"]], own["operation"])
            missed = [name for name in missed if name not in names]
            if not names and own["severity"] in SERIOUS:
                extra.append(f"{own['check']} {own['operation']}")
        seconds = round(report["seconds"])
        rows.append([variant, seed, f"{len(planted) - len(missed)} of {len(planted)}", seconds])
        rows[-1] += [report["requests"], ", ".join(missed), ", ".join(extra)]
        say(" ".join(map(str, rows[-1])))
    print_table(["App", "Seed", "Found", "Seconds", "Requests", "Missed", "Other, medium or above"], rows)


if __name__ == "__main__":
    run_main(main)
