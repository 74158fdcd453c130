#!/usr/bin/env python3
"""Measures the automatic mocks on the courier: the cases that they cover, and what they cost.

bench/outside.py cases testbed/courier/target/courier.jar
bench/outside.py speed testbed/courier/target/courier.jar
"""

import argparse
import csv
import dataclasses
import sys
from pathlib import Path

from harness import HOST, positive, print_table, program, run_main, say, serving, workspace
from jvm import App, Instance, add_app_options, print_rates, steady_rate
from parallel import unused_port
from tally import tally_shakedown
from throughput import NGINX_CONFIG

COURIER = Path(__file__).absolute().parent.parent / "testbed" / "courier"
OFF = ["--without", "mocks"]
UPSTREAMS = """\
[[upstreams]]
name = "live"
host = "live.test:80"
harvest = "http://{host}:{live}"

[[upstreams]]
name = "local"
host = "localhost:{local}"
"""


def is_covered(instance: Instance, name: str, operations: list[str], seed: int, flags: list[str]) -> bool:
    included = [word for operation in operations for word in ("--include", operation)]
    report = instance.fuzz(f"{name}-{seed}", 60, seed, "--disable", "hang", *included, *flags)
    lines = next(own["lines"] for own in report["coverage"]["classes"] if own["name"] == name)
    say(f"{name} {seed}: {lines}")
    return bool(lines["covered"] == lines["total"]) and set(operations) <= tally_shakedown(report).reached


def cases(options: argparse.Namespace) -> None:
    classes: dict[str, list[str]] = {}
    with (COURIER / "cases.csv").open(newline="") as table:
        for row in csv.DictReader(table):
            classes.setdefault(row["class"], []).append(row["operation"])
    live, local, rows = unused_port(), unused_port(), []
    # A constructor that ran during an earlier run would count for no later one.
    settings = [f"--courier.local-port={local}", "--spring.main.lazy-initialization=false"]
    app = dataclasses.replace(App.chosen(options), options=settings)
    server = [sys.executable, "-m", "http.server", str(live), "-b", HOST, "-d", str(COURIER / "live")]
    with workspace(options.keep, "cases") as folder, serving(server, folder / "live.log", live, "/"):
        (folder / "named.toml").write_text(UPSTREAMS.format(host=HOST, live=live, local=local))
        on = ["--max-requests", str(options.max_requests), "--config", "named.toml"]
        with app.started(folder, app.agent(folder)) as instance:
            for name, operations in classes.items():
                count = sum(is_covered(instance, name, operations, seed, on) for seed in options.seeds)
                off = is_covered(instance, name, operations, 0, [*on[:2], *OFF])
                rows.append(
                    [name.rpartition(".")[2], f"{count} of {len(options.seeds)}", "yes" if off else "no"]
                )
    print_table(["Case", "Covered with mocks", "Without"], rows)


def speed(options: argparse.Namespace) -> None:
    port, app = unused_port(), App.chosen(options)
    config = NGINX_CONFIG.format(host=HOST, port=port, status_port=unused_port())
    with workspace(options.keep, "speed") as folder:
        (folder / "nginx.conf").write_text(config.replace("'{}'", "'{\"rate\": 1.5}'"))
        nginx = [program(options.nginx, "nginx"), "-p", str(folder), "-c", "nginx.conf", "-e", "stderr"]
        app = dataclasses.replace(app, options=[f"--courier.rates=http://{HOST}:{port}"])
        (folder / "named.toml").write_text(f'[[upstreams]]\nname = "rates"\nhost = "{HOST}:{port}"\n')
        sides = {"A static nginx": OFF, "A mock": ["--config", "named.toml"]}
        rates: dict[str, list[float]] = {name: [] for name in sides}
        # An instance each, since a kept connection would outlive the switch.
        with (
            serving(nginx, folder / "nginx.log", port, "/"),
            app.started(folder, app.agent(folder)) as one,
            app.started(folder, app.agent(folder)) as other,
        ):
            only = ["--include", "GET /rate", "--disable", "hang"]
            for seed in range(options.rounds + 1):
                seconds = options.round if seed else options.warm_up
                for instance, (name, flags) in zip((one, other), sides.items(), strict=True):
                    report = instance.fuzz(f"{name} {seed}", seconds, seed, *only, *flags)
                    rates[name] += [steady_rate(report)] if seed else []
    print_rates("Upstream", rates)


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure the automatic mocks on the courier.")
    commands = parser.add_subparsers(required=True)
    default = "default: %(default)s"

    covered = commands.add_parser("cases", help="which cases are covered, with and without mocks")
    covered.set_defaults(measure=cases)
    covered.add_argument("--seeds", nargs="+", type=int, default=range(1, 11), help="default: 1 to 10")
    covered.add_argument("--max-requests", type=positive, default=1000, help=default)

    rates = commands.add_parser("speed", help="requests a second with a mock and with a static upstream")
    rates.set_defaults(measure=speed)
    rates.add_argument("--nginx", default="nginx", metavar="PATH", help=default)
    rates.add_argument("--warm-up", type=positive, default=30, metavar="SECONDS", help=default)
    rates.add_argument("--rounds", type=positive, default=3, help=default)
    rates.add_argument("--round", type=positive, default=10, metavar="SECONDS", help=default)

    for command in (covered, rates):
        add_app_options(command, "/openapi.yaml")
    options = parser.parse_args()
    options.measure(options)


if __name__ == "__main__":
    run_main(main)
