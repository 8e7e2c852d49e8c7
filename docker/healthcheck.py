#!/opt/cairn/bin/python -I
"""A container's health check: `cairn-healthcheck writer`, `indexer`, or a port for /healthz on that port.

Not `cairn health`, which would start a server of its own when none answers, and take the store from the writer.
"""

import socket
import sys

_TIMEOUT_SECONDS = 8


def ping(role: str) -> tuple[bool, bytes]:
    # Imported here, so that the web roles' checks cost a bare interpreter and no more.
    import json

    from cairn.client import frames
    from cairn.client.target import local_store

    paths, is_writer = local_store(), role == "writer"
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(str(paths.writer_socket if is_writer else paths.indexer_socket))
        connection.sendall(frames.pack(1, frames.Op.PING, b'"default"' if is_writer else b'["default"]'))
        received = bytearray()
        while chunk := connection.recv(4096):
            received += chunk
            for answer in frames.unpack(received):
                if answer.code != 200:
                    return False, answer.payload
                state = json.loads(answer.payload)
                return state["writer"]["ok"] if is_writer else state["ok"] or state["is_optional"], answer.payload
    return False, f"The {role} hung up.".encode()


def get_healthz(port: int) -> tuple[bool, bytes]:
    with socket.create_connection(("127.0.0.1", port)) as connection, connection.makefile("rb") as stream:
        connection.sendall(b"GET /healthz HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n")
        head, _, body = stream.read().partition(b"\r\n\r\n")
    return head.startswith(b"HTTP/1.1 200 "), body


def main(target: str) -> int:
    socket.setdefaulttimeout(_TIMEOUT_SECONDS)
    try:
        is_healthy, report = get_healthz(int(target)) if target.isdigit() else ping(target)
    except OSError as error:
        is_healthy, report = False, f"No answer from {target}: {error}".encode()
    # `docker inspect` shows this.
    print(report.decode(errors="replace"))
    return 0 if is_healthy else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
