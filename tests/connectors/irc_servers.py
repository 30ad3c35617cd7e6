"""IRC servers on loopback, and a person who talks to them."""

import base64
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress

import pytest

PATIENCE = 60
CONFIG = """
[Global]
Name = irc.test
Info = test
Listen = 127.0.0.1
Ports = {port}
MotdPhrase = hello
ServerUID = {user}
[Limits]
MaxConnectionsIP = 0
MaxPenaltyTime = 0
[Options]
DNS = no
Ident = no
PAM = no
IncludeDir = {folder}/none
[SSL]
CertFile = {folder}/certificate.pem
KeyFile = {folder}/key.pem
Ports = {tls_port}
"""


def until(condition):
    deadline = time.monotonic() + PATIENCE
    while not (found := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


class Ngircd:
    """With a self-signed certificate for the name `localhost`."""

    def __init__(self, folder):
        self.program = shutil.which("ngircd") or shutil.which("ngircd", path="/usr/sbin")
        if not self.program:
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("ngircd is not installed")
        self.folder, self.port, self.tls_port = folder, free_port(), free_port()
        self.certificate = folder / "certificate.pem"
        request = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost -days 2"
        files = "-addext subjectAltName=DNS:localhost -keyout key.pem -out certificate.pem"
        subprocess.run(f"{request} {files}".split(), cwd=folder, check=True, capture_output=True)
        config = CONFIG.format(folder=folder, port=self.port, tls_port=self.tls_port, user=os.getuid())
        (folder / "ngircd.conf").write_text(config)

    def __enter__(self):
        command = [self.program, "--nodaemon", "--config", self.folder / "ngircd.conf"]
        self.process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
        until(self.listens)
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def listens(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0


class Peer:
    """One end of a connection, a line at a time."""

    def __init__(self, connection):
        self.connection, self.lines, self.seen = connection, connection.makefile("rb"), []
        connection.settimeout(PATIENCE)

    def send(self, *lines):
        self.connection.sendall(
            b"".join((line.encode() if isinstance(line, str) else line) + b"\r\n" for line in lines)
        )

    def expect(self, phrase):
        """The next line that holds `phrase`."""
        for line in self.lines:
            self.seen.append(line.decode().removesuffix("\r\n"))
            if phrase in self.seen[-1]:
                return self.seen[-1]
        raise EOFError(f"{phrase!r} is not in {self.seen}")

    def close(self):
        self.lines.close()
        self.connection.close()


class Person(Peer):
    def __init__(self, server, nick, channel):
        super().__init__(socket.create_connection(("127.0.0.1", server.port)))
        self.channel = channel
        self.send(f"NICK {nick}", "USER person 0 * :person")
        self.expect(" 001 ")
        self.send(f"JOIN {channel}")
        self.expect(" 366 ")

    def say(self, *texts):
        self.send(*(f"PRIVMSG {self.channel} :{text}" for text in texts))
        self.wait()

    def wait(self):
        """Until the server has dealt with all that was sent."""
        self.send("PING :done")
        self.expect("PONG")

    def answer(self):
        return self.expect(" PRIVMSG ").split(" :", 1)[1]


class Puppet(Peer):
    """The server's end, for what ngircd cannot do."""

    def register(self, login=None, offered="sasl"):
        """Returns whether it let the client join."""
        if login is not None:
            self.expect("USER")
            self.send(f":irc.test CAP * LS :{offered}")
            if offered == "sasl":
                self.expect("CAP REQ sasl")
                self.send(":irc.test CAP * ACK :sasl")
                self.expect("AUTHENTICATE PLAIN")
                self.send("AUTHENTICATE +")
                right = base64.b64decode(self.expect("AUTHENTICATE").split()[1]) == login
                self.send(":irc.test 903 * :successful" if right else ":irc.test 904 * :SASL authentication failed")
        with suppress(EOFError, ConnectionError):
            self.expect("USER" if login is None else "CAP END")
            self.send(":irc.test 001 heterbot :Welcome", ":irc.test 005 heterbot BOT=B :are supported")
            self.send(f":heterbot!bot@host {self.expect('JOIN')}")
            return True
        return False


@contextmanager
def puppets():
    """Yields a port, and the function that accepts its next client."""
    accepted = []
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE)

        def accept():
            accepted.append(Puppet(listener.accept()[0]))
            return accepted[-1]

        try:
            yield listener.getsockname()[1], accept
        finally:
            for puppet in accepted:
                puppet.close()
