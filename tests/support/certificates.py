"""Throw-away certificate authorities, made with `openssl`."""

import ssl
import subprocess

from tests.support.services import require

_NEW = ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "2"]


def openssl(*arguments):
    subprocess.run([require("openssl", "install it"), *map(str, arguments)], check=True, capture_output=True)


class Authority:
    def __init__(self, folder, name="authority"):
        self.cert, self._key = folder / f"{name}.pem", folder / f"{name}.key"
        usage = ["-addext", "keyUsage=critical,keyCertSign"]
        openssl(*_NEW, "-subj", f"/CN={name}", "-out", self.cert, "-keyout", self._key, *usage)

    def issue(self, name):
        """The files of a certificate for loopback, and of its key."""
        cert, key = self.cert.with_name(f"{name}.pem"), self.cert.with_name(f"{name}.key")
        extensions = ["-addext", "subjectAltName=IP:127.0.0.1", "-addext", "basicConstraints=CA:FALSE"]
        signer = ["-CA", self.cert, "-CAkey", self._key]
        openssl(*_NEW, "-subj", f"/CN={name}", "-out", cert, "-keyout", key, *signer, *extensions)
        return cert, key

    def trusted(self, client=None):
        context = ssl.create_default_context(cafile=self.cert)
        if client:
            context.load_cert_chain(*client)
        return context
