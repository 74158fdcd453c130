#!/usr/bin/env python3
"""Measures the search's request rate with and without the database features, and beside a large table.

bench/database.py depot.jar --document /openapi.yaml --large-option=--depot.ballast=500000
"""

import argparse
import contextlib
import dataclasses

from harness import BenchError, positive, run_main, say, workspace
from jvm import App, Instance, add_app_options, print_rates, steady_rate


def rate(instance: Instance, name: str, seconds: int, seed: int, switches: list[str]) -> float:
    report = instance.fuzz(name, seconds, seed, *switches)
    if "--without" not in switches and not any(own["writable"] for own in report["databases"]):
        raise BenchError("the run saw no database that it may write")
    found = steady_rate(report)
    say(f"{name}: {found:.0f} a second")
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure what the database features cost.")
    default = "default: %(default)s"
    add_app_options(parser, "/v2/api-docs")
    parser.add_argument("--large-option", metavar="WORD", help="makes the app's database large")
    parser.add_argument("--fuzz-option", action="append", default=[], metavar="WORD", help="for `fuzz`")
    parser.add_argument("--warm-up", type=positive, default=60, metavar="SECONDS", help=default)
    parser.add_argument("--rounds", type=positive, default=3, help=default)
    parser.add_argument("--round", type=positive, default=20, metavar="SECONDS", help=default)
    options = parser.parse_args()
    app, flags = App.chosen(options), options.fuzz_option

    with workspace(options.keep, "database") as folder, contextlib.ExitStack() as running:
        small = running.enter_context(app.started(folder, app.agent(folder)))
        sides = {"without": (small, ["--without", "database", *flags]), "with": (small, flags)}
        rate(small, "warm-up", options.warm_up, 0, flags)
        if options.large_option:
            larger = dataclasses.replace(app, options=[*app.options, options.large_option])
            large = running.enter_context(larger.started(folder, larger.agent(folder)))
            sides["with, large"] = (large, flags)
            rate(large, "warm-up, large", options.warm_up, 0, flags)
        rates: dict[str, list[float]] = {name: [] for name in sides}
        for seed in range(1, options.rounds + 1):
            for name, (instance, switches) in sides.items():
                rates[name].append(rate(instance, f"{name} {seed}", options.round, seed, switches))

    print_rates("Database features", rates)


if __name__ == "__main__":
    run_main(main)
