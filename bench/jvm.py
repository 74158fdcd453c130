"""What the white-box benchmarks share: a Spring Boot app with or without the agent, and runs against it."""

import argparse
import contextlib
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

from harness import HOST, BenchError, print_table, program, run_tool, serving, shakedown_command
from parallel import stop_if_asked, unused_port
from tally import read_report


def output_of(command: Sequence[str], folder: Path) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        said = (done.stderr or done.stdout).strip()
        raise BenchError(f"{' '.join(command)} exited with status {done.returncode}:\n{said}")
    return done.stdout


def existing_file(text: str) -> Path:
    if not Path(text).is_file():
        raise argparse.ArgumentTypeError(f"{text!r} is not a file")
    return Path(text).absolute()


def add_app_options(parser: argparse.ArgumentParser, document: str) -> None:
    parser.add_argument("jar", type=existing_file, help="the app's fat jar")
    parser.add_argument("--document", default=document, metavar="PATH", help="default: %(default)s")
    parser.add_argument("--document-file", type=existing_file, help="for an app that serves none")
    parser.add_argument("--app-option", action="append", default=[], metavar="WORD", help="follows the jar")
    parser.add_argument("--java", default="java", metavar="PATH", help="default: %(default)s")
    parser.add_argument("--shakedown", default="shakedown", metavar="PATH", help="default: %(default)s")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep reports and logs in new folders here")


@dataclass(frozen=True)
class Agent:
    port: int
    flag: str


@dataclass(frozen=True)
class App:
    """How to start the app, and the Shakedown that tests it."""

    java: str
    jar: Path
    options: Sequence[str]
    document: str
    shakedown: str
    document_file: Path | None

    @staticmethod
    def chosen(options: argparse.Namespace) -> "App":
        java, shakedown = program(options.java, "java"), program(options.shakedown, "shakedown")
        return App(java, options.jar, options.app_option, options.document, shakedown, options.document_file)

    def agent(self, folder: Path, *switches: str) -> Agent:
        port = unused_port()
        command = [self.shakedown, "agent", "jvm", "--port", str(port), *switches]
        return Agent(port, output_of(command, folder).strip())

    @contextlib.contextmanager
    def started(self, folder: Path, agent: Agent | None, *flags: str) -> Iterator["Instance"]:
        """`flags` precede the agent's, since JaCoCo knows a class by its original bytes."""
        port = unused_port()
        # Not every app hands its arguments to Spring.
        place = [f"-Dserver.address={HOST}", f"-Dserver.port={port}"]
        command = [
            self.java,
            *flags,
            *([agent.flag] if agent else []),
            *place,
            "-jar",
            str(self.jar),
            *self.options,
        ]
        with serving(command, folder / f"app-{port}.log", port, self.document):
            yield Instance(self, folder, port, agent)


@dataclass(frozen=True)
class Instance:
    app: App
    folder: Path
    port: int
    agent: Agent | None

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"

    def fuzz(self, name: str, seconds: int, seed: int, *more: str) -> dict[str, Any]:
        """Gives the report of one run, whose output ends up in the folder `name`."""
        mode = ["--agent", f"{HOST}:{self.agent.port}"] if self.agent else ["--black-box"]
        target = [str(self.app.document_file or self.url + self.app.document), "--url", self.url, *mode]
        command = shakedown_command(self.app.shakedown, seconds, seed, *target, *more)
        run_tool(command, self.folder, seconds, lambda _: stop_if_asked())
        report = read_report(self.folder / "out" / "report.json")
        kept = (self.folder / "out").rename(self.folder / name)
        (self.folder / "tool.log").rename(kept / "tool.log")
        if report["status"] != "complete":
            raise BenchError(f"the run {name} ended as {report['status']}; use --keep and see tool.log")
        return report


def steady_rate(report: dict[str, Any]) -> float:
    """Requests a second, from the first to the last."""
    first, last = next(own for own in report["timeline"] if own["requests"]), report["timeline"][-1]
    return float((last["requests"] - first["requests"]) / (last["seconds"] - first["seconds"]))


def print_rates(title: str, rates: Mapping[str, Sequence[float]]) -> None:
    base = median(next(iter(rates.values())))
    rows = [
        [name, round(median(own)), round(min(own)), round(max(own)), f"{median(own) / base:.0%}"]
        for name, own in rates.items()
    ]
    print_table([title, "Requests a second", "Least", "Most", "Of the first row"], rows)
