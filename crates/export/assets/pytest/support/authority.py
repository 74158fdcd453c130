"""Vouches for each host that the proxy plays. Python cannot sign, so `openssl` does."""

import hashlib
import ipaddress
import secrets
import ssl
import struct
import subprocess
import threading
from pathlib import Path

from .values import SetupError

# The trust store holds no secret.
STORE_PASSWORD = "changeit"

_CONFIGURATION = """
[req]
distinguished_name = names
[names]
[authority]
basicConstraints = critical, CA:TRUE
keyUsage = critical, keyCertSign
subjectKeyIdentifier = hash
"""


class Authority:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._lock = threading.Lock()
        self._contexts: dict[str, ssl.SSLContext] = {}
        (folder / "openssl.cnf").write_text(_CONFIGURATION)
        for key in ("authority.key", "host.key"):
            self._openssl(f"ecparam -genkey -noout -name prime256v1 -out {key}")
        self._openssl(
            "req -new -x509 -config openssl.cnf -extensions authority -sha256 "
            "-key authority.key -subj /CN=api-tests -days 800 -out authority.pem"
        )
        self._openssl(
            "req -new -config openssl.cnf -key host.key -subj /CN=mock -out host.csr"
        )
        own = ssl.PEM_cert_to_DER_cert((folder / "authority.pem").read_text())
        # These files replace an app's authorities, which it may need for a broker.
        usual = ssl.create_default_context().get_ca_certs(binary_form=True)
        self.bundle = folder / "trusted.pem"
        self.bundle.write_text("".join(map(ssl.DER_cert_to_PEM_cert, [own, *usual])))
        self.java_store = folder / "trusted.jks"
        self.java_store.write_bytes(_java_store([own, *usual]))

    def context_for(self, host: str) -> ssl.SSLContext:
        """What a server of that name or address presents."""
        with self._lock:
            if host not in self._contexts:
                (self._folder / "host.cnf").write_text(
                    f"subjectAltName = {_kind(host)}:{host}\n"
                    "extendedKeyUsage = serverAuth\n"
                    "authorityKeyIdentifier = keyid\n"
                )
                self._openssl(
                    "x509 -req -in host.csr -CA authority.pem -CAkey authority.key "
                    f"-set_serial {secrets.randbits(62) + 1} -sha256 -days 800 "
                    "-extfile host.cnf -out host.pem"
                )
                context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
                context.load_cert_chain(
                    self._folder / "host.pem", self._folder / "host.key"
                )
                self._contexts[host] = context
            return self._contexts[host]

    def _openssl(self, arguments: str) -> None:
        command = ["openssl", *arguments.split()]
        try:
            subprocess.run(command, cwd=self._folder, capture_output=True, check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise SetupError(f"the proxy of the mocks needs openssl: {error}") from None


def _kind(host: str) -> str:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return "DNS"
    return "IP"


def _java_store(certificates: list[bytes]) -> bytes:
    """In the JKS format, which every JVM reads."""

    def text(value: str) -> bytes:
        return struct.pack(">H", len(value)) + value.encode()

    magic, version, trusted_entry = 0xFEEDFEED, 2, 2
    store = struct.pack(">III", magic, version, len(certificates))
    for index, certificate in enumerate(certificates):
        store += struct.pack(">I", trusted_entry) + text(f"authority-{index}")
        store += struct.pack(">Q", 0) + text("X.509")
        store += struct.pack(">I", len(certificate)) + certificate
    key = STORE_PASSWORD.encode("utf-16-be") + b"Mighty Aphrodite"
    return store + hashlib.sha1(key + store).digest()
