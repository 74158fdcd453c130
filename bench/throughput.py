"""Measures the requests a second and the memory of each tool against a static nginx."""

import argparse
import re
import shutil
import time
from pathlib import Path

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
    parser.add_argument("--nginx", default="nginx", metavar="PATH", help="default: %(default)s")
    options = parser.parse_args()
    if not options.document.is_file():
        raise BenchError(f"{options.document} is not a file")
    port = status_port = harness.free_port()
    while status_port == port:
        status_port = harness.free_port()
    commands = tool_commands(options, f"http://{HOST}:{port}")

    rows: list[list[object]] = []
    rates: dict[str, float] = {}
    with harness.workspace(options.keep, "throughput") as root:
        (root / "nginx.conf").write_text(NGINX_CONFIG.format(host=HOST, port=port, status_port=status_port))
        nginx = [harness.program(options.nginx, "nginx"), "-p", str(root), "-c", "nginx.conf", "-e", "stderr"]
        with harness.serving(nginx, root / "nginx.log", port, "/"):
            for tool, command in commands.items():
                harness.say(f"measuring {tool}")
                folder = root / tool
                folder.mkdir()
                meter = Meter(status_port)
                usage = harness.run_tool(command, folder, options.seconds, meter.sample)
                if meter.requests == 0:
                    raise harness.failure(f"{tool} sent no request", folder / "tool.log")
                rates[tool] = meter.rate()
                # A child's peak starts at this script's own size, which is more than wrk ever needs.
                sizes = [] if tool == "wrk" else meter.memory_by_minute(options.seconds // 60)
                peak = "" if tool == "wrk" else f"{usage.peak_mb:.0f}"
                cpu = f"{usage.cpu_seconds / meter.requests * 1e6:,.0f}"
                rows.append([tool, f"{meter.requests:,}", f"{rates[tool]:,.0f}", cpu, peak])
                rows[-1].append(", ".join(f"{size:.0f}" for size in sizes))

    print(f"{options.document.name}, {options.seconds} s a run\n")
    header = ["Tool", "Requests", "A second", "CPU µs a request", "Peak MB", "MB after each minute"]
    harness.print_table(header, rows)
    for peer in sorted(rates.keys() - {"shakedown"}) if "shakedown" in rates else []:
        print(f"\nShakedown's rate is {rates['shakedown'] / rates[peer]:.2f} times that of {peer}.")


if __name__ == "__main__":
    harness.run_main(main)
