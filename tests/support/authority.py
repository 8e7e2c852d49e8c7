"""A time-stamping authority on loopback: `openssl ts` behind a small HTTP server."""

import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

_CONFIG = """
[tsa]
default_tsa = own
[own]
serial = serial
signer_cert = tsa.pem
signer_key = tsa.key
signer_digest = sha256
default_policy = 1.2.3.4.1
digests = sha256
ess_cert_id_alg = sha256
"""
_NEW = ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "2"]


class LocalAuthority:
    """`.answer` may be replaced by a function from the query to a reply, or to None for an outage."""

    def __init__(self, folder):
        self.folder, self.ca, self.answer, self.asked = folder, folder / "ca.pem", self.sign, 0
        (folder / "tsa.cnf").write_text(_CONFIG)
        for name in ("ca", "other"):
            self.openssl(*_NEW, "-subj", f"/CN={name}", "-keyout", f"{name}.key", "-out", f"{name}.pem")
        uses = ["-addext", "extendedKeyUsage=critical,timeStamping", "-addext", "basicConstraints=CA:FALSE"]
        signed = ["-CA", "ca.pem", "-CAkey", "ca.key"]
        self.openssl(*_NEW, "-subj", "/CN=tsa", "-keyout", "tsa.key", "-out", "tsa.pem", *signed, *uses)
        authority = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                reply = authority.answer(self.rfile.read(int(self.headers["Content-Length"])))
                authority.asked += 1
                self.send_response(200 if reply else 503)
                self.end_headers()
                self.wfile.write(reply or b"")

            def log_message(self, *arguments):
                pass

        self._server = HTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def openssl(self, *arguments):
        return subprocess.run(["openssl", *arguments], cwd=self.folder, capture_output=True, check=True).stdout

    def sign(self, query):
        (self.folder / "query.tsq").write_bytes(query)
        return self.openssl("ts", "-reply", "-config", "tsa.cnf", "-queryfile", "query.tsq")

    def close(self):
        self._server.shutdown()
        self._server.server_close()
