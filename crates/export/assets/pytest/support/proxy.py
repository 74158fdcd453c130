"""An HTTP proxy that plays every remote host, and connects to none."""

import os
import re
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import pytest

from .authority import STORE_PASSWORD, Authority
from .mocks import Handler, Server, Stub, bypassed, find_by_host
from .values import SetupError

_TLS_HANDSHAKE = b"\x16"
_TRUST_VARIABLES = (
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "CURL_CA_BUNDLE",
)


class _Tunneling(Handler):
    authority: Authority
    _address = ""

    def do_CONNECT(self) -> None:
        address = re.fullmatch(r"\[?([\w.:-]+)]?:\d+", self.path, re.ASCII)
        if not address:
            self.send_error(400)
            return
        self._address = self.path
        self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
        # Some clients ask for a tunnel for plain HTTP too.
        if self.connection.recv(1, socket.MSG_PEEK) == _TLS_HANDSHAKE:
            context = self.authority.context_for(address[1])
            self.finish()
            self.request = context.wrap_socket(self.connection, server_side=True)
            self.setup()
        with self.connection:
            self.handle_one_request()

    def find(self) -> Stub:
        origin = f"http://{self._address}" if self.path[:1] == "/" else ""
        return self.server.find(self.command, origin + self.path)


def _find(method: str, url: str) -> Stub:
    parts = urlsplit(url)
    has_port = re.search(r":\d+$", parts.netloc)
    return find_by_host(parts.netloc + ("" if has_port else ":80"), method, parts.path)


@contextmanager
def proxying() -> Iterator[dict[str, str]]:
    """Gives the variables that make an app use the proxy and trust its authority."""
    with TemporaryDirectory() as folder:
        authority = _Tunneling.authority = Authority(Path(folder))
        server = Server(0, _find, _Tunneling)
        variables = {
            "HTTP_PROXY": server.url,
            "HTTPS_PROXY": server.url,
            "NO_PROXY": "127.0.0.1,localhost,::1",
        }
        variables |= {name.lower(): value for name, value in variables.items()}
        variables |= dict.fromkeys(_TRUST_VARIABLES, str(authority.bundle))
        options = [
            os.environ.get("JAVA_TOOL_OPTIONS", ""),
            f"-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort={server.server_port}",
            f"-Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort={server.server_port}",
            "-Dhttp.nonProxyHosts=localhost|127.*|[::1]",
            f'-Djavax.net.ssl.trustStore="{authority.java_store}"',
            "-Djavax.net.ssl.trustStoreType=JKS",
            f"-Djavax.net.ssl.trustStorePassword={STORE_PASSWORD}",
        ]
        variables["JAVA_TOOL_OPTIONS"] = " ".join(options).strip()
        yield variables | {"NODE_USE_ENV_PROXY": "1"}


def _lack() -> str | None:
    name = bypassed()
    return name and (
        f"no call to {name!a} came through the proxy; the test needs a client that "
        "honors the proxy and trust settings, or `shakedown replay` with the agent"
    )


@contextmanager
def skipping_if_bypassed() -> Iterator[None]:
    """Whether it passed or failed, a test that met no stub has shown nothing."""
    try:
        yield
    except SetupError as error:
        if lack := _lack():
            raise SetupError(f"{error} ({lack})") from None
        raise
    except AssertionError:
        if lack := _lack():
            pytest.skip(lack)
        raise
    if lack := _lack():
        pytest.skip(lack)
