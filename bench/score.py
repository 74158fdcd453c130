"""What a run comes to, and the table of many."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from statistics import median

from harness import print_table
from testers import EARLY, Alarm, Outcome, Run
from truth import Flaw, shown


@dataclass(frozen=True)
class Job:
    app: str
    tool: str
    seed: int
    repaired: bool = False


@dataclass(frozen=True)
class Score:
    job: Job
    # The seconds to each planted flaw, or where none is known to be planted, to each serious alarm.
    found: dict[str, float]
    planted: int
    operations: int
    reached: list[str]
    reached_early: int
    crashed: list[str]
    requests: int
    seconds: float
    cpu_seconds: float
    peak_mb: float
    locked_out: list[str]


def first_sightings(alarms: Sequence[Alarm], flaws: Sequence[Flaw]) -> dict[str, float]:
    found: dict[str, float] = {}
    for alarm in sorted(alarms, key=lambda own: own.seconds):
        names = shown(flaws, alarm.checks, alarm.operation)
        if alarm.serious and not flaws:
            names = [f"{alarm.checks[0]} {alarm.operation}"]
        for name in names:
            found.setdefault(name, round(alarm.seconds, 1))
    return found


def score(job: Job, run: Run, flaws: Sequence[Flaw], outcome: Outcome, locked_out: list[str]) -> Score:
    counted = run.operations.names - {run.app.reset}
    ignored = {name for name in counted if any(fnmatchcase(name, own) for own in run.app.ignored_errors)}
    alarms = []
    for alarm in outcome.alarms:
        method, _, path = alarm.operation.partition(" ")
        name = alarm.operation
        if job.tool == "wapiti":
            name = run.operations.match(method, path) or re.sub(r"/\d+(?=/|$)", "/{id}", name)
        if name not in ignored and name != run.app.reset:
            alarms.append(Alarm(alarm.checks, name, alarm.seconds, alarm.serious))
    tally, usage = outcome.tally, outcome.usage
    reached = sorted(tally.reached & counted)
    return Score(
        job,
        first_sightings(alarms, flaws),
        len(flaws),
        len(counted),
        reached,
        min(outcome.reached_early, len(reached)),
        sorted(tally.crashed & counted - ignored),
        tally.requests,
        usage.seconds,
        usage.cpu_seconds,
        usage.peak_mb,
        locked_out,
    )


def spread(counts: Sequence[int]) -> str:
    return f"{median(counts):g}" + (f" ({min(counts)}–{max(counts)})" if len(set(counts)) > 1 else "")


def row(runs: Sequence[Score], twins: Sequence[Score]) -> list[object]:
    def usual(figure: Callable[[Score], float]) -> float:
        return median(map(figure, runs))

    first, times = runs[0], [seconds for own in runs for seconds in own.found.values()]
    reached = f"{usual(lambda own: own.reached_early):g}, {usual(lambda own: len(own.reached)):g}"
    return [
        first.job.app,
        first.job.tool,
        spread([len(own.found) for own in runs]) + (f" of {first.planted}" if first.planted else ""),
        spread([len(own.found) for own in twins]) if twins else "",
        f"{median(times):.1f}" if times else "",
        f"{reached} of {first.operations}" if first.operations else "",
        spread([len(own.crashed) for own in runs]) if first.operations else "",
        f"{usual(lambda own: own.requests / own.seconds):,.0f}",
        f"{usual(lambda own: own.cpu_seconds / own.requests * 1000):.2f}",
        f"{usual(lambda own: own.peak_mb):.0f}",
    ]


def print_scores(scores: Sequence[Score]) -> None:
    groups: dict[tuple[str, str], list[Score]] = {}
    for own in scores:
        groups.setdefault((own.job.app, own.job.tool), []).append(own)
    header = ["App", "Tool", "Flaws", "False alarms", "Seconds to a flaw"]
    header += [f"Operations with a 2xx: in {EARLY} s, in all", "With a 5xx"]
    header += ["Requests a second", "CPU ms a request", "Peak MB"]
    split = [
        [[own for own in group if own.job.repaired == twin] for twin in (0, 1)] for group in groups.values()
    ]
    print_table(header, [row(runs, twins) for runs, twins in split])
    for own in scores:
        if own.locked_out:
            job = own.job
            print(
                f"\nAfter {job.tool} on {job.app}, seed {job.seed}, {', '.join(own.locked_out)} cannot log in."
            )


def print_differences(scores: Sequence[Score]) -> None:
    for own in scores:
        job = own.job
        rivals = [
            other
            for other in scores
            if other is not own and other.job == Job(job.app, other.job.tool, job.seed, job.repaired)
        ]
        for what, names in (
            ("a 2xx", set(own.reached).difference(*(rival.reached for rival in rivals))),
            (
                "a false alarm" if job.repaired else "found",
                set(own.found).difference(*(rival.found for rival in rivals)),
            ),
        ):
            if names:
                print(f"\n{job.app}, seed {job.seed}, {what} only for {job.tool}:\n")
                print("\n".join(f"- `{name}`" for name in sorted(names)))
