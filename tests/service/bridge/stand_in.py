"""A stand-in for the original game: its wire format, and its three TCP connections."""

import csv
import lzma
import socket
from itertools import groupby

HOST = "127.0.0.1"
CODES = {"manual-on": 3, "manual-off": 0, "auto-on": 2, "auto-off": 1}
_LISTS = ("alarms", "keys", "clicks", "others", "shortcuts")


def quoted(items):
    return f"'{','.join(items) or -1}'"


def flags(digits):
    return quoted("true" if digit == "1" else "false" for digit in digits)


def message(remaining_s, auto=0, keys=(), trees="000000000", battery=64):
    return (
        f"{remaining_s} {auto} '-1' 2.5 -8.3e-7 1.05 {flags(trees)} {battery} 50 30 12.5 "
        f"{flags('010000000')} {quoted(keys)} 'push' '-1' 'keyboard'"
    )


def recorded_missions(real_data):
    """Each mission's messages, as lists of 16 fields, from 600 s down."""
    with lzma.open(real_data / "missions/seconds.csv.xz", "rt", encoding="utf-8") as lines:
        for _, rows in groupby(csv.DictReader(lines), key=lambda row: row.pop("mission")):
            yield [[_field(name, text) for name, text in row.items()] for row in rows]


def _field(name, text):
    if name in _LISTS:
        return quoted(text.split("|"))
    return flags(text) if name in ("trees", "leaks") else text


def connect(port):
    connection = socket.create_connection((HOST, port))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection


class ActionPort:
    """Where the game takes its action codes. It refuses connections until it is opened."""

    def __init__(self):
        self._server = socket.socket()
        self._server.bind((HOST, 0))
        self._server.setblocking(False)
        self.port = self._server.getsockname()[1]
        self._connection = None
        self._digits = ""

    def open(self):
        self._server.listen()

    def actions(self):
        """All that it has been told so far."""
        try:
            if self._connection is None:
                self._connection, _ = self._server.accept()
                self._connection.setblocking(False)
            self._digits += self._connection.recv(4096).decode()
        except BlockingIOError:
            pass
        names = {str(code): action for action, code in CODES.items()}
        return [names[digit] for digit in self._digits]

    def hang_up(self):
        if self._connection:
            self._connection.close()
        self._connection = None

    def close(self):
        self.hang_up()
        self._server.close()
