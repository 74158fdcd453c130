#!/usr/bin/env python3
"""Times the loading of a large OpenAPI document: from the start of `shakedown fuzz` to its first request."""

import argparse
import json
import socketserver
import time
from statistics import median

import harness


def document(resources: int) -> dict[str, object]:
    """Five operations for each resource, whose schema refers to others."""

    def content(schema: object) -> dict[str, object]:
        return {"description": "", "content": {"application/json": {"schema": schema}}}

    def ref(number: int) -> dict[str, str]:
        return {"$ref": f"#/components/schemas/Thing{number}"}

    paths, schemas = {}, {}
    for n in range(resources):
        members: dict[str, object] = {f"field{n}x{k}": {"type": "string", "maxLength": 40} for k in range(10)}
        members |= {"id": {"type": "integer", "readOnly": True}, f"thing{n // 2}Id": {"type": "integer"}}
        members |= {"code": {"type": "string", "pattern": rf"^T{n}-\d{{4}}$"}, "parent": ref(n // 3)}
        schemas[f"Thing{n}"] = {"type": "object", "required": ["code"], "properties": members}
        one = {"responses": {"200": content(ref(n)), "404": {"description": ""}}}
        page = [{"in": "query", "name": name, "schema": {"type": "integer"}} for name in ("limit", "offset")]
        paths[f"/thing{n}s"] = {
            "get": {"parameters": page, "responses": {"200": content({"type": "array", "items": ref(n)})}},
            "post": {"requestBody": content(ref(n)), **one},
        }
        paths[f"/thing{n}s/{{id}}"] = {
            "parameters": [{"in": "path", "name": "id", "required": True, "schema": {"type": "integer"}}],
            "get": one,
            "put": {"requestBody": content(ref(n)), **one},
            "delete": one,
        }
    return {"openapi": "3.0.3", "paths": paths, "components": {"schemas": schemas}}


def first_request(shakedown: str, name: str, text: str) -> tuple[float, float]:
    """The seconds to the first request for an operation, and the peak MB of a short run."""
    arrivals: list[float] = []

    class Handler(socketserver.StreamRequestHandler):
        def handle(self) -> None:
            if b" /thing" in self.request.recv(1 << 16):
                arrivals.append(time.monotonic())
            self.wfile.write(b"HTTP/1.0 404 X\r\n\r\n")

    with harness.workspace(None, "document") as folder, harness.listening(Handler) as port:
        (folder / name).write_text(text)
        target = [name, "--url", f"http://{harness.HOST}:{port}", "--max-requests", "100"]
        began = time.monotonic()
        usage = harness.run_tool(harness.shakedown_command(shakedown, 60, 1, *target), folder, 60)
    return min(arrivals) - began, usage.peak_mb


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shakedown", default="shakedown", metavar="PATH", help="default: %(default)s")
    parser.add_argument("--operations", type=harness.positive, default=4000, help="default: %(default)s")
    options = parser.parse_args()
    shakedown, text = harness.program(options.shakedown, "shakedown"), document(options.operations // 5)
    rows: list[list[object]] = []
    # A comment makes it YAML.
    for name, head in (("api.json", ""), ("api.yaml", "# YAML\n")):
        whole = head + json.dumps(text, indent=1)
        seconds, peaks = zip(*(first_request(shakedown, name, whole) for _ in range(3)), strict=True)
        rows.append([name, f"{len(whole) / 1e6:.1f}", f"{median(seconds):.2f}", f"{max(peaks):.0f}"])
    harness.print_table(["File", "MB", "Seconds to the first request", "Peak resident MB"], rows)


if __name__ == "__main__":
    harness.run_main(main)
