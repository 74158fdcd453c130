#!/usr/bin/env python3
"""Measures white-box fuzzing of a Spring Boot app: the lines that it reaches, and what the agent costs.

bench/white_box.py coverage app.jar --package com.example --jacoco-agent agent.jar --jacoco-cli cli.jar
bench/white_box.py speed app.jar --path /pets/1
"""

import argparse
import contextlib
import json
import re
import socket
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from statistics import mean

from harness import HOST, BenchError, positive, print_table, program, run_main, say, send, workspace
from jacoco import Jacoco, Lines, by_file
from jvm import (
    Agent,
    App,
    Instance,
    add_app_options,
    existing_file,
    output_of,
    print_rates,
)
from parallel import in_parallel, unused_port

MODES = ("white-box", "black-box", "no-database", "no-mocks")
PROTOCOL = 1
ANSWER_SECONDS = 60


@dataclass(frozen=True)
class Coverage:
    mode: str
    seed: int
    requests: int
    lines: Lines
    faults: int

    def row(self) -> list[object]:
        covered = f"{len(self.lines.covered)} of {self.lines.total}"
        return [self.mode, self.seed, covered, f"{self.lines.percent:.1f}", self.requests, self.faults]


def coverage(options: argparse.Namespace) -> None:
    app = App.chosen(options)
    jacoco = Jacoco(options.jacoco_agent, options.jacoco_cli, app, options.package)

    def measure(job: tuple[str, int]) -> Coverage:
        mode, seed = job
        with workspace(options.keep, f"{mode}-{seed}") as folder:
            jacoco.unpack_classes(folder)
            agent, port = app.agent(folder) if mode != "black-box" else None, unused_port()
            switches = ["--without", mode.removeprefix("no-")] if mode.startswith("no-") else []
            with app.started(folder, agent, jacoco.flag(port)) as instance:
                if options.seed_path and send(instance.port, "POST", options.seed_path)[0] != 200:
                    raise BenchError(f"POST {options.seed_path} did not answer 200")
                report = instance.fuzz("run", options.seconds, seed, *switches, *options.fuzz_option)
                faults = sum(own["check"] == "server-error" for own in report["findings"])
                run = Coverage(mode, seed, report["requests"], jacoco.measure(port, folder), faults)
        say(" ".join(map(str, run.row())))
        return run

    jobs = [(mode, seed) for mode in options.modes for seed in options.seeds]
    runs = in_parallel(measure, jobs, options.jobs)
    rows: list[list[object]] = []
    missed: list[list[object]] = []
    for mode in options.modes:
        own = [run for run in runs if run.mode == mode]
        percent, requests = mean(run.lines.percent for run in own), mean(run.requests for run in own)
        means = [f"{percent:.1f}", round(requests), f"{mean(run.faults for run in own):.1f}"]
        rows += [*(run.row() for run in own), [mode, "mean", "", *means]]
        ever = frozenset.union(*(run.lines.missed for run in own))
        always = frozenset.intersection(*(run.lines.missed for run in own))
        every, some = by_file(always), by_file(ever - always)
        missed += [[mode, file, every.get(file, ""), some.get(file, "")] for file in by_file(ever)]
    print_table(["Mode", "Seed", "Lines", "%", "Requests", "Crashes"], rows)
    if options.missed:
        print()
        print_table(["Mode", "File", "Missed on every seed", "Missed on some"], missed)


@contextlib.contextmanager
def connected(agent: Agent) -> Iterator[Callable[[], None]]:
    """Starts a run, since an agent without a tester may do less. Gives a function that sends `take`."""
    secret = json.loads(Path(agent.flag.partition(".jar=")[2]).read_bytes())["secret"]
    with socket.create_connection((HOST, agent.port), ANSWER_SECONDS) as link, link.makefile("rb") as answers:

        def ask(**message: object) -> None:
            link.sendall(json.dumps(message).encode() + b"\n")
            answer = json.loads(answers.readline() or '{"error": "it hung up"}')
            if "error" in answer:
                raise BenchError(f"the agent refused {message['op']}: {answer['error']}")

        ask(op="hello", protocol=PROTOCOL, secret=secret)
        yield lambda: ask(op="take", key=0)


def read_rate(output: str) -> float:
    """From wrk's output. Refusals and failures take another path through the app, so they spoil it."""
    rate = re.search(r"^Requests/sec:\s*([\d.]+)", output, re.MULTILINE)
    if rate is None or float(rate[1]) == 0 or re.search("Non-2xx|Socket errors", output):
        raise BenchError(f"not all of wrk's requests succeeded:\n{output}")
    return float(rate[1])


def speed(options: argparse.Namespace) -> None:
    app, wrk = App.chosen(options), program(options.wrk, "wrk")

    def rate(instance: Instance, seconds: int) -> float:
        command = [wrk, "-t1", "-c1", f"-d{seconds}s", instance.url + options.path]
        found = read_rate(output_of(command, instance.folder))
        say(f"{'with' if instance.agent else 'without'} the agent: {found:.0f} a second over {seconds} s")
        return found

    with workspace(options.keep, "speed") as folder:
        agent = app.agent(folder)
        with app.started(folder, None) as plain, app.started(folder, agent) as probed:
            with connected(agent) as take:
                rate(plain, options.warm_up)
                rate(probed, options.warm_up)
                rounds = []
                # Taking turns spreads the machine's other load over both.
                for _ in range(options.rounds):
                    take()
                    rounds.append((rate(plain, options.round), rate(probed, options.round)))
            report = probed.fuzz("run", options.seconds, options.seed, *options.fuzz_option)

    without, with_agent = zip(*rounds, strict=True)
    rates = {
        "wrk, without the agent": without,
        "wrk, with the agent": with_agent,
        "The search": (report["requests"] / report["seconds"],),
    }
    print_rates("Client", rates)


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure white-box fuzzing of a Spring Boot app.")
    commands = parser.add_subparsers(required=True)
    default = "default: %(default)s"

    lines = commands.add_parser("coverage", help="line coverage by JaCoCo, white-box and black-box")
    lines.set_defaults(measure=coverage)
    lines.add_argument("--package", required=True, help="the app's own code, such as com.example")
    lines.add_argument("--jacoco-agent", type=existing_file, required=True, metavar="JAR")
    lines.add_argument("--jacoco-cli", type=existing_file, required=True, metavar="JAR")
    lines.add_argument("--modes", nargs="+", choices=MODES, default=MODES[:2], help="default: %(default)s")
    lines.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3], help="default: 1 2 3")
    lines.add_argument("--seconds", type=positive, default=300, help=f"for each run; {default}")
    lines.add_argument("--jobs", type=positive, default=1, help=f"runs at once; {default}")
    lines.add_argument("--seed-path", metavar="PATH", help="a POST that makes the app's users, sent first")
    lines.add_argument("--missed", action="store_true", help="list the lines that were missed")

    rates = commands.add_parser("speed", help="requests a second without and with the agent")
    rates.set_defaults(measure=speed)
    rates.add_argument("--path", required=True, help="a GET that the app answers with a 2xx")
    rates.add_argument("--wrk", default="wrk", metavar="PATH", help=default)
    rates.add_argument("--warm-up", type=positive, default=60, metavar="SECONDS", help=default)
    rates.add_argument("--rounds", type=positive, default=5, help=default)
    rates.add_argument("--round", type=positive, default=5, metavar="SECONDS", help=default)
    rates.add_argument("--seconds", type=positive, default=60, help=f"for the search; {default}")
    rates.add_argument("--seed", type=int, default=1, help=default)

    for command in (lines, rates):
        add_app_options(command, "/v2/api-docs")
        command.add_argument("--fuzz-option", action="append", default=[], metavar="WORD", help="for `fuzz`")
    options = parser.parse_args()
    options.measure(options)


if __name__ == "__main__":
    run_main(main)
