"""Line coverage by JaCoCo, which owes nothing to Shakedown's own probes."""

import zipfile
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

from harness import HOST, BenchError
from jvm import App, output_of

APP_CLASSES = "BOOT-INF/classes/"

Line = tuple[str, int]


@dataclass(frozen=True)
class Lines:
    covered: frozenset[Line]
    missed: frozenset[Line]

    @property
    def total(self) -> int:
        return len(self.covered) + len(self.missed)

    @property
    def percent(self) -> float:
        return 100 * len(self.covered) / self.total


def read_lines(report: str) -> Lines:
    """From an XML report. As in JaCoCo's own counter, one instruction that ran covers its line."""
    covered: set[Line] = set()
    missed: set[Line] = set()
    for package in ElementTree.fromstring(report).iter("package"):
        for source in package.iter("sourcefile"):
            file = f"{package.attrib['name']}/{source.attrib['name']}"
            for line in source.iter("line"):
                (covered if int(line.attrib["ci"]) else missed).add((file, int(line.attrib["nr"])))
    if not covered:
        raise BenchError("JaCoCo saw no line of the package run")
    return Lines(frozenset(covered), frozenset(missed))


def by_file(lines: Iterable[Line]) -> dict[str, str]:
    """Each file's lines, as in `3, 7-9`."""
    spans: dict[str, list[list[int]]] = {}
    for file, number in sorted(lines):
        own = spans.setdefault(file, [])
        if own and own[-1][1] == number - 1:
            own[-1][1] = number
        else:
            own.append([number, number])
    return {
        file: ", ".join(str(first) if first == last else f"{first}-{last}" for first, last in own)
        for file, own in spans.items()
    }


@dataclass(frozen=True)
class Jacoco:
    agent: Path
    cli: Path
    app: App
    package: str

    def flag(self, port: int) -> str:
        """A dump over a socket does not depend on how the app ends."""
        server = f"output=tcpserver,address={HOST},port={port}"
        return f"-javaagent:{self.agent}={server},includes={self.package}.*"

    def unpack_classes(self, folder: Path) -> None:
        """The classes that count come from the jar that runs, so they cannot be of another build."""
        prefix = f"{APP_CLASSES}{self.package.replace('.', '/')}/"
        if not zipfile.is_zipfile(self.app.jar):
            raise BenchError(f"{self.app.jar} is not a jar")
        with zipfile.ZipFile(self.app.jar) as jar:
            names = [name for name in jar.namelist() if name.startswith(prefix) and name.endswith(".class")]
            if not names:
                raise BenchError(f"{self.app.jar.name} has no classes under {prefix}")
            jar.extractall(folder, names)

    def measure(self, port: int, folder: Path) -> Lines:
        """What a running app has covered since it started. `folder` holds the unpacked classes."""
        cli = [self.app.java, "-jar", str(self.cli)]
        output_of([*cli, "dump", "--address", HOST, "--port", str(port), "--destfile", "jacoco.exec"], folder)
        output_of([*cli, "report", "jacoco.exec", "--classfiles", APP_CLASSES, "--xml", "jacoco.xml"], folder)
        return read_lines((folder / "jacoco.xml").read_text(encoding="utf-8"))
