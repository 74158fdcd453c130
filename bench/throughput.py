"""Measures the requests a second and the memory of each tool against a static nginx."""

import argparse
import itertools
import re
import shutil
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import harness
from harness import HOST, BenchError

NGINX_CONFIG = """\
daemon off;
worker_processes 1;
pid nginx.pid;
events {{ worker_connections 1000; }}
http {{
    access_log off;
    keepalive_requests 100000000;
    client_max_body_size 0;
    client_body_temp_path temp;
    fastcgi_temp_path temp;
    proxy_temp_path temp;
    scgi_temp_path temp;
    uwsgi_temp_path temp;
    types {{ }}
    default_type application/json;
    server {{ listen {host}:{port}; return 200 '{{}}'; }}
    server {{ listen {host}:{status_port}; location / {{ stub_status; }} }}
}}
"""


class Meter:
    """Counts requests at nginx, and times them from the first to the last, which leaves start-up out."""

    def __init__(self, status_port: int) -> None:
        self._status_port = status_port
        self._total = self._read_total()
        self._first = self._last = time.monotonic()
        self.requests = 0
        # The tool's resident memory in MB, ten times a second.
        self.resident: list[tuple[float, float]] = []

    def _read_total(self) -> int:
        status, page = harness.send(self._status_port, "GET", "/")
        if status != 200:
            raise BenchError("nginx stopped answering")
        # The third line holds the connections accepted, the connections handled, and the requests.
        return int(page.splitlines()[2].split()[2])

    def sample(self, pid: int) -> None:
        if size := re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
            self.resident.append((time.monotonic() - self._first, int(size[1]) * 1024 / 1e6))
        total = self._read_total()
        # nginx counts the reading itself too.
        new, self._total = total - self._total - 1, total
        self.requests += new
        if self.requests == 0:
            self._first = time.monotonic()
        elif new:
            self._last = time.monotonic()

    def rate(self) -> float:
        return self.requests / (self._last - self._first)

    def memory_by_minute(self, minutes: int) -> list[float]:
        """The most that was resident in the last ten seconds of each minute."""
        ends = range(60, 60 * minutes + 1, 60)
        return [max((size for at, size in self.resident if end - 10 < at <= end), default=0) for end in ends]


@dataclass(frozen=True)
class Run:
    meter: Meter
    usage: harness.Usage


def measure(command: list[str], folder: Path, seconds: int, status_port: int) -> Run:
    folder.mkdir()
    meter = Meter(status_port)
    usage = harness.run_tool(command, folder, seconds, meter.sample)
    if meter.requests == 0:
        raise harness.failure(f"{command[0]} sent no request", folder / "tool.log")
    return Run(meter, usage)


def row(tool: str, runs: list[Run], minutes: int) -> list[object]:
    rates = [run.meter.rate() for run in runs]
    cpu = median(run.usage.cpu_seconds / run.meter.requests * 1e6 for run in runs)
    speed = [tool, f"{median(rates):,.0f}", f"{min(rates):,.0f} to {max(rates):,.0f}", f"{cpu:,.0f}"]
    if tool == "wrk":
        # A child's peak starts at this script's own size, which is more than wrk ever needs.
        return [*speed, "", ""]
    by_minute = zip(*(run.meter.memory_by_minute(minutes) for run in runs), strict=True)
    peak = median(run.usage.peak_mb for run in runs)
    return [*speed, f"{peak:.0f}", ", ".join(f"{median(sizes):.0f}" for sizes in by_minute)]


def tool_commands(options: argparse.Namespace, url: str) -> dict[str, list[str]]:
    builders = {"shakedown": harness.shakedown_command, "schemathesis": harness.schemathesis_command}
    target = [str(options.document.absolute()), "--url", url]
    commands = {
        tool: builders[tool](program, options.seconds, options.seed, *target)
        for tool, program in harness.chosen_tools(options).items()
    }
    if wrk := shutil.which("wrk"):
        commands["wrk"] = [wrk, "-t1", "-c16", f"-d{min(options.seconds, 10)}s", url]
    return commands


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("document", type=Path, help="an OpenAPI file")
    harness.add_shared_options(parser, ("shakedown", "schemathesis"))
    parser.add_argument("--seed", type=int, default=1, help="default: %(default)s")
    parser.add_argument("--rounds", type=harness.positive, default=1, help="turns of each tool; default: 1")
    parser.add_argument("--nginx", default="nginx", metavar="PATH", help="default: %(default)s")
    options = parser.parse_args()
    if not options.document.is_file():
        raise BenchError(f"{options.document} is not a file")
    port = status_port = harness.free_port()
    while status_port == port:
        status_port = harness.free_port()
    commands = tool_commands(options, f"http://{HOST}:{port}")

    runs: dict[str, list[Run]] = {tool: [] for tool in commands}
    with harness.workspace(options.keep, "throughput") as root:
        (root / "nginx.conf").write_text(NGINX_CONFIG.format(host=HOST, port=port, status_port=status_port))
        nginx = [harness.program(options.nginx, "nginx"), "-p", str(root), "-c", "nginx.conf", "-e", "stderr"]
        with harness.serving(nginx, root / "nginx.log", port, "/"):
            for nth, tool in itertools.product(range(1, options.rounds + 1), commands):
                run = measure(commands[tool], root / f"{tool}-{nth}", options.seconds, status_port)
                harness.say(f"{tool}, round {nth}: {run.meter.rate():,.0f} a second")
                runs[tool].append(run)

    print(f"{options.document.name}, {options.seconds} s a run, the median of {options.rounds}\n")
    header = ["Tool", "A second", "Least to most", "CPU µs a request", "Peak MB", "MB after each minute"]
    harness.print_table(header, [row(tool, own, options.seconds // 60) for tool, own in runs.items()])
    rates = {tool: median(run.meter.rate() for run in own) for tool, own in runs.items()}
    for peer in sorted(rates.keys() - {"shakedown"}) if "shakedown" in rates else []:
        print(f"\nShakedown's rate is {rates['shakedown'] / rates[peer]:.3f} times that of {peer}.")


if __name__ == "__main__":
    harness.run_main(main)
