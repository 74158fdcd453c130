"""Runs Shakedown and Schemathesis on fresh instances of a real app, and prints what each reached."""

import argparse
import json
import shlex
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

import harness
from apps import APPS, App
from harness import BenchError
from tally import Operations, Tally, read_report, tally_har, tally_shakedown


@dataclass(frozen=True)
class Run:
    """One tool on one instance of the app."""

    app: App
    tool: str
    program: str
    seconds: int
    seed: int
    port: int
    folder: Path


@dataclass(frozen=True)
class Result:
    run: Run
    operations: int
    tally: Tally
    logins: dict[str, bool]


def run_shakedown(run: Run) -> Tally:
    (run.folder / "shakedown.toml").write_text(run.app.shakedown_config(run.port))
    command = harness.shakedown_command(run.program, run.seconds, run.seed, "--config", "shakedown.toml")
    harness.run_tool(command, run.folder, run.seconds)
    return tally_shakedown(read_report(run.folder / "out" / "report.json"))


def run_schemathesis(run: Run, operations: Operations) -> Tally:
    app = run.app
    more = [app.document_url(run.port), "--url", app.url(run.port), "--report-har-path", "run.har"]
    if app.users:
        more += ["--header", f"Authorization: {app.authorization(run.port, app.users[0])}"]
    if app.peer_exclusion:
        more += ["--exclude-path-regex", app.peer_exclusion]
    command = harness.schemathesis_command(run.program, run.seconds, run.seed, *more)
    harness.run_tool(command, run.folder, run.seconds)
    return tally_har(read_report(run.folder / "run.har"), operations)


def try_logins(run: Run) -> dict[str, bool]:
    return {user.name: run.app.authorization(run.port, user) is not None for user in run.app.users}


def set_up(run: Run) -> None:
    if run.app.reset:
        method, path = run.app.reset.split()
        status, _ = harness.send(run.port, method, run.app.base_path + path)
        if status != 200:
            raise BenchError(f"{run.app.reset} answered {status}")
    for name, works in try_logins(run).items():
        if not works:
            raise BenchError(
                f"{name} cannot log in to the fresh app; bench/README.md lists the users it needs"
            )


def measure(run: Run, start: list[str]) -> Result:
    app = run.app
    run.folder.mkdir(exist_ok=True)
    command = [word.replace("{port}", str(run.port)) for word in start]
    with harness.serving(command, run.folder / "app.log", run.port, app.document_path):
        set_up(run)
        operations = Operations(
            json.loads(harness.send(run.port, "GET", app.document_path)[1]), app.base_path
        )
        tally = run_shakedown(run) if run.tool == "shakedown" else run_schemathesis(run, operations)
        logins = try_logins(run)
    if tally.requests == 0:
        raise harness.failure(f"{run.tool} sent no request", run.folder / "tool.log")
    counted = operations.names - {app.reset}
    ignored = {name for name in counted if any(fnmatchcase(name, glob) for glob in app.ignored_errors)}
    tally.reached &= counted
    tally.crashed &= counted - ignored
    return Result(run, len(counted), tally, logins)


def table_row(result: Result) -> list[object]:
    logins = ", ".join(f"{name}: {'yes' if works else 'NO'}" for name, works in result.logins.items())
    return [
        result.run.tool,
        result.run.seed,
        f"{len(result.tally.reached)} of {result.operations}",
        len(result.tally.crashed),
        f"{result.tally.requests:,}",
        logins or "no users",
    ]


def print_differences(results: list[Result]) -> None:
    for result in results:
        rivals = [
            other.tally for other in results if other is not result and other.run.seed == result.run.seed
        ]
        for status, names in (
            ("2xx", result.tally.reached.difference(*(rival.reached for rival in rivals))),
            ("5xx", result.tally.crashed.difference(*(rival.crashed for rival in rivals))),
        ):
            if names:
                print(f"\nSeed {result.run.seed}, a {status} only for {result.run.tool}:\n")
                print("\n".join(f"- `{name}`" for name in sorted(names)))


def start_command(template: str) -> list[str]:
    if "{port}" not in template:
        raise argparse.ArgumentTypeError("the command needs {port} where the app takes its port")
    return shlex.split(template)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("app", choices=APPS)
    parser.add_argument(
        "--start", required=True, type=start_command, metavar="COMMAND", help="serves a fresh app on {port}"
    )
    harness.add_shared_options(parser)
    parser.add_argument("--seeds", nargs="+", type=int, default=[1], metavar="N", help="default: 1")
    parser.add_argument(
        "--differences", action="store_true", help="list what only one tool reached or crashed"
    )
    options = parser.parse_args()
    app, tools = APPS[options.app], harness.chosen_tools(options)

    results: list[Result] = []
    with harness.workspace(options.keep, options.app) as root:
        for seed in options.seeds:
            for tool, program in tools.items():
                harness.say(f"{options.app}: {tool}, seed {seed}")
                run = Run(
                    app, tool, program, options.seconds, seed, harness.free_port(), root / f"{tool}-{seed}"
                )
                results.append(measure(run, options.start))

    print(f"{options.app}, {options.seconds} s a run\n")
    header = ["Tool", "Seed", "Operations with a 2xx", "With a 5xx", "Requests", "Can log in afterwards"]
    harness.print_table(header, [table_row(result) for result in results])
    if app.notes():
        print("\n" + "\n".join(app.notes()))
    if options.differences:
        print_differences(results)


if __name__ == "__main__":
    harness.run_main(main)
