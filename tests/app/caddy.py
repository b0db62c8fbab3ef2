"""Caddy on loopback, as docs/app.md sets it up, but with a certificate that is made here."""

import os
import shutil
import socket
import subprocess
import time
from base64 import b64encode
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from hashlib import sha256

from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from valetkey import ValetkeyError
from valetkey.core.errors import Code
from valetkey.devnet.packages import cached

NAME = "wallet.test"
_KEY = ec.generate_private_key(ec.SECP256R1())
_PIN = b64encode(sha256(_KEY.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)).digest())
BROWSER_FLAGS = (
    f"--host-resolver-rules=MAP {NAME} 127.0.0.1",
    f"--ignore-certificate-errors-spki-list={_PIN.decode()}",
)
_CADDYFILE = """{{
    admin off
    auto_https off
    servers {{
        protocols h1 h2
    }}
}}
{origin} {{
    bind 127.0.0.1
    tls site.pem site.pem
    reverse_proxy {upstream}
}}
"""


def caddy_path():
    """Debian's package is only unpacked, since installing it would start a web server."""

    def unpack(folder):
        if shutil.which("apt-get") and os.geteuid() == 0:
            subprocess.run(["apt-get", "-qq", "update"], check=True)
        if (
            not shutil.which("apt-get")
            or subprocess.run(["apt-get", "-qq", "download", "caddy"], cwd=folder).returncode
        ):
            hint = "Install it with `sudo apt-get install caddy`."
            raise ValetkeyError(Code.TOOL_ERROR, "The TLS test needs Caddy on PATH.", hint, missing_program="caddy")
        subprocess.run(["dpkg", "--extract", next(folder.glob("*.deb")), folder], check=True)
        return folder / "usr/bin/caddy"

    return shutil.which("caddy") or cached("caddy", unpack)


def free_origin():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return f"https://{NAME}:{listener.getsockname()[1]}"


@contextmanager
def proxy(folder, origin, upstream):
    (folder / "site.pem").write_bytes(
        _certificate() + _KEY.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption())
    )
    (folder / "Caddyfile").write_text(_CADDYFILE.format(origin=origin, upstream=upstream))
    with (log := folder / "caddy.log").open("w") as file:
        process = subprocess.Popen(
            [caddy_path(), "run"], cwd=folder, env={"HOME": str(folder)}, stdout=file, stderr=file
        )
        try:
            while "serving initial configuration" not in log.read_text():
                assert process.poll() is None, log.read_text()
                time.sleep(0.05)
            yield
        finally:
            process.kill()
            process.wait()


def _certificate():
    name, now = x509.Name.from_rfc4514_string(f"CN={NAME}"), datetime.now(UTC)
    draft = x509.CertificateBuilder(name, name, _KEY.public_key(), 1, now - timedelta(days=1), now + timedelta(days=1))
    draft = draft.add_extension(x509.SubjectAlternativeName([x509.DNSName(NAME)]), critical=False)
    return draft.sign(_KEY, SHA256()).public_bytes(Encoding.PEM)
