"""Runs Shakedown, Schemathesis and Wapiti on fresh instances of the practice apps and of real ones."""

import argparse
import dataclasses
import json
import shlex
import threading
from dataclasses import dataclass
from pathlib import Path

import harness
from apps import PRACTICE_APPS, REAL_APPS, App
from harness import BenchError
from parallel import in_parallel, unused_port
from score import Job, Score, print_differences, print_scores, score
from tally import Operations
from testers import TESTERS, Run
from truth import Truth


@dataclass(frozen=True)
class Subject:
    app: App
    # It has `{port}` in the port's place.
    start: list[str]
    truth: Truth | None = None

    def jobs(self, name: str, tools: list[str], seeds: list[int]) -> list[Job]:
        able = [tool for tool in tools if self.app.document_path or tool != "schemathesis"]
        twins = (False, True) if self.truth else (False,)
        return [Job(name, tool, seed, twin) for tool in able for twin in twins for seed in seeds]


def locked_out(app: App, port: int) -> list[str]:
    users = app.users if app.document_path else ()
    return [user.name for user in users if app.authorization(port, user) is None]


def set_up(app: App, port: int) -> Operations:
    if app.reset:
        method, path = app.reset.split()
        status, _ = harness.send(port, method, app.base_path + path)
        if status != 200:
            raise BenchError(f"{app.reset} answered {status}")
    if names := locked_out(app, port):
        raise BenchError(f"{names[0]} cannot log in to the fresh app; bench/README.md lists its users")
    document = json.loads(harness.send(port, "GET", app.document_path)[1]) if app.document_path else None
    return Operations(document or {"paths": {}}, app.base_path)


def measure(job: Job, subject: Subject, program: str, seconds: int, folder: Path) -> Score:
    app, truth, port = subject.app, subject.truth, unused_port()
    folder.mkdir()
    command = [word.replace("{port}", str(port)) for word in subject.start]
    command += truth.switches(job.repaired) if truth else []
    ready = app.document_path or (app.login.path if app.login else app.start_page)
    with harness.serving(command, folder / "app.log", port, ready):
        run = Run(app, program, seconds, job.seed, port, folder, set_up(app, port))
        outcome = TESTERS[job.tool](run)
        if outcome.tally.requests == 0:
            raise harness.failure(f"{job.tool} sent no request", folder / "tool.log")
        return score(
            job, run, truth.flaws if truth and not job.repaired else (), outcome, locked_out(app, port)
        )


def chosen_subjects(options: argparse.Namespace) -> dict[str, Subject]:
    starts: dict[str, list[str]] = {}
    for text in options.start:
        name, _, command = text.partition("=")
        if name not in REAL_APPS:
            name, command = next((own for own in options.apps if own in REAL_APPS), ""), text
        if not name or name in starts or "{port}" not in command:
            raise BenchError(
                f"write --start as APP=COMMAND, with {{port}} in the port's place, and not {text!r}"
            )
        starts[name] = shlex.split(command)
    subjects = {}
    for name in options.apps or [*PRACTICE_APPS, *starts]:
        if name in PRACTICE_APPS:
            beside = Path(harness.program(options.shakedown, "shakedown")).with_name(f"practice-{name}")
            if not beside.is_file():
                raise BenchError(f"there is no {beside}; build it with `cargo build --release --workspace`")
            truth = Truth.of(str(beside))
            app = dataclasses.replace(PRACTICE_APPS[name], users=truth.users)
            subjects[name] = Subject(app, [str(beside), "--port", "{port}"], truth)
        elif name in starts:
            subjects[name] = Subject(REAL_APPS[name], starts[name])
        else:
            raise BenchError(f"{name} is no practice app, and none of {', '.join(REAL_APPS)} with a --start")
    return subjects


class Results:
    """The scores so far. With a file, which has one on each line, they outlast the benchmark."""

    def __init__(self, file: Path | None) -> None:
        self._file, self._lock = file, threading.Lock()
        stored = map(json.loads, file.read_text().splitlines()) if file and file.exists() else ()
        self.scores = {Job(**own["job"]): Score(**{**own, "job": Job(**own["job"])}) for own in stored}

    def add(self, new: Score) -> None:
        with self._lock:
            self.scores[new.job] = new
            if self._file:
                with self._file.open("a") as file:
                    print(json.dumps(dataclasses.asdict(new)), file=file)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("apps", nargs="*", help="default: the practice apps, and each that has a --start")
    parser.add_argument(
        "--start",
        action="append",
        default=[],
        metavar="APP=COMMAND",
        help="serves a fresh real app on {port}",
    )
    harness.add_shared_options(parser, list(TESTERS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[1], metavar="N", help="default: 1")
    parser.add_argument("--jobs", type=harness.positive, default=1, help="runs at once; default: 1")
    parser.add_argument("--results", type=Path, metavar="FILE", help="add each run; skip those that it has")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="a .png or .svg; needs Matplotlib")
    parser.add_argument("--differences", action="store_true", help="list what only one tool reached or found")
    options = parser.parse_args()
    subjects, tools, results = (
        chosen_subjects(options),
        harness.chosen_tools(options),
        Results(options.results),
    )
    jobs = [job for name, own in subjects.items() for job in own.jobs(name, list(tools), options.seeds)]
    if options.plot:
        try:
            from plot import draw
        except ImportError as error:
            raise BenchError("--plot needs Matplotlib; install it with `pip install matplotlib`") from error

    with harness.workspace(options.keep, "compare") as root:

        def carry_out(job: Job) -> None:
            name = f"{job.app}{'-twin' if job.repaired else ''}-{job.tool}-{job.seed}"
            harness.say(name)
            results.add(measure(job, subjects[job.app], tools[job.tool], options.seconds, root / name))

        in_parallel(carry_out, [job for job in jobs if job not in results.scores], options.jobs)

    scores = [results.scores[job] for job in jobs]
    print_scores(scores)
    if options.differences:
        print_differences(scores)
    if options.plot:
        draw(scores, options.plot)


if __name__ == "__main__":
    harness.run_main(main)
