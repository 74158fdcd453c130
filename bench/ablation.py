#!/usr/bin/env python3
"""Tries each lock of the vault with every heuristic on, and with the lock's own heuristic off.

bench/ablation.py testbed/vault/target/vault.jar --shakedown target/release/shakedown
"""

import argparse
import csv
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import BenchError, positive, print_table, run_main, say, workspace
from jvm import App, add_app_options, existing_file
from parallel import in_parallel
from tally import tally_shakedown

LOCKS = Path(__file__).absolute().parent.parent / "testbed" / "vault" / "locks.csv"


@dataclass(frozen=True)
class Lock:
    operation: str
    heuristic: str

    @property
    def name(self) -> str:
        return self.operation.rpartition("/")[2]


@dataclass(frozen=True)
class Trial:
    lock: Lock
    on: bool
    seed: int

    @property
    def name(self) -> str:
        return f"{self.lock.name}-{'on' if self.on else 'off'}-{self.seed}"

    @property
    def switches(self) -> list[str]:
        return [] if self.on else ["--without", self.lock.heuristic]


@dataclass(frozen=True)
class Outcome:
    trial: Trial
    opened: bool
    requests: int


def read_locks(table: Path, only: Sequence[str]) -> list[Lock]:
    with table.open(newline="") as rows:
        locks = [Lock(row["operation"], row["heuristic"]) for row in csv.DictReader(rows)]
    unknown = set(only) - {name for lock in locks for name in (lock.name, lock.heuristic)}
    if unknown:
        raise BenchError(f"{table.name} has no lock or heuristic named {', '.join(sorted(unknown))}")
    return [lock for lock in locks if not only or lock.name in only or lock.heuristic in only]


def share_instances(trials: Sequence[Trial], jobs: int) -> list[list[Trial]]:
    """The trials in batches, each of which can run on one instance of the app."""
    batches: dict[Hashable, list[Trial]] = {}
    for number, trial in enumerate(trials):
        instance: Hashable = number % jobs
        if trial.lock.heuristic == "halt":
            # A thread that one run ended would open the lock for the next.
            instance = trial
        elif trial.lock.heuristic in ("schedules", "sleep-cap") and not trial.on:
            # The one acts when the app starts, and the other leaves threads asleep.
            instance = trial.lock
        batches.setdefault(instance, []).append(trial)
    return list(batches.values())


def run_batch(app: App, options: argparse.Namespace, batch: Sequence[Trial]) -> list[Outcome]:
    first, outcomes = batch[0], []
    with workspace(options.keep, first.name) as folder:
        agent = app.agent(folder, *(first.switches if first.lock.heuristic == "schedules" else []))
        with app.started(folder, agent) as instance:
            for trial in batch:
                limits = ["--include", trial.lock.operation, "--max-requests", str(options.max_requests)]
                report = instance.fuzz(trial.name, options.seconds, trial.seed, *limits, *trial.switches)
                tally = tally_shakedown(report)
                opened = trial.lock.operation in tally.reached
                outcomes.append(Outcome(trial, opened, tally.requests))
                say(f"{trial.name}: {'open' if opened else 'shut'}, {tally.requests} requests")
    return outcomes


def row(lock: Lock, outcomes: Sequence[Outcome]) -> list[object]:
    own = sorted((each for each in outcomes if each.trial.lock == lock), key=lambda each: each.trial.seed)
    on, off = [each for each in own if each.trial.on], [each for each in own if not each.trial.on]
    return [
        f"`{lock.heuristic}`",
        f"`{lock.operation}`",
        *(f"{sum(each.opened for each in side)} of {len(side)}" for side in (on, off)),
        min(each.requests for each in off),
        ", ".join(each.trial.name for each in on + off if each.opened != each.trial.on),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description="Try each lock of the vault with and without its heuristic.")
    default = "default: %(default)s"
    add_app_options(parser, "/openapi.yaml")
    parser.add_argument(
        "--locks", type=existing_file, default=LOCKS, metavar="CSV", help="default: the vault's"
    )
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME", help="locks or heuristics")
    parser.add_argument("--seeds", nargs="+", type=int, default=range(1, 11), help="default: 1 to 10")
    parser.add_argument("--max-requests", type=positive, default=5000, help=f"for each run; {default}")
    parser.add_argument("--seconds", type=positive, default=60, help=f"the most for each run; {default}")
    parser.add_argument("--jobs", type=positive, default=1, help=f"instances at once; {default}")
    options = parser.parse_args()
    app, locks = App.chosen(options), read_locks(options.locks, options.only)

    seeds = sorted(set(options.seeds))
    trials = [Trial(lock, on, seed) for lock in locks for on in (True, False) for seed in seeds]
    batches = share_instances(trials, options.jobs)
    results = in_parallel(lambda batch: run_batch(app, options, batch), batches, options.jobs)
    outcomes = [outcome for batch in results for outcome in batch]
    header = ["Heuristic", "Lock", "Opened with all on", "With it off", "Fewest requests with it off"]
    print_table([*header, "Unexpected"], [row(lock, outcomes) for lock in locks])


if __name__ == "__main__":
    run_main(main)
