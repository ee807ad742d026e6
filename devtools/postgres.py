"""A throwaway PostgreSQL server on loopback, and a PgBouncer to put before it."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

import psutil
import psycopg

from devtools.ports import free_port

DEBIAN_FOLDERS = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)


class Postgres:
    def __init__(self) -> None:
        self.port = free_port()
        self._folder = Path(tempfile.mkdtemp(prefix="gistline-postgres-"))
        self._user = "postgres" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root.

    def __enter__(self) -> Self:
        if self._user:
            shutil.chown(self._folder, self._user)
        self._control("init", "-o", "--auth=trust --username=gistline --encoding=UTF8 --no-sync")
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.crash()
        shutil.rmtree(self._folder)

    def start(self) -> None:
        options = f"-h 127.0.0.1 -p {self.port} -k {self._folder}"
        self._control("start", "-o", options, "-l", str(self._folder / "log"))

    def crash(self) -> None:
        self._control("stop", "-m", "immediate")

    def fill_disk(self) -> None:
        """Make every write to a file fail, until `free_disk`. A limit on file size does that without a mount."""
        server = psutil.Process(int((self._folder / "data/postmaster.pid").read_text().split()[0]))
        for process in (server, *server.children()):  # One may have ended since it was listed.
            subprocess.run(["prlimit", f"--pid={process.pid}", "--fsize=0"], check=process is server, user=self._user)

    def free_disk(self) -> None:
        """PostgreSQL ends itself when it cannot write its log, so it is started again."""
        with suppress(subprocess.CalledProcessError):
            self.crash()
        self.start()

    def new_database(self) -> str:
        """Create an empty database and return its URL."""
        server, name = f"postgresql://gistline@127.0.0.1:{self.port}", f"ledger_{uuid.uuid4().hex}"
        with psycopg.connect(f"{server}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{server}/{name}"

    def _control(self, *arguments: str) -> None:
        program = shutil.which("pg_ctl") or DEBIAN_FOLDERS[0] / "pg_ctl"
        command = [str(program), "-D", str(self._folder / "data"), "--silent", *arguments]
        subprocess.run(command, check=True, user=self._user, cwd=self._folder)


@contextmanager
def pgbouncer(program: str, url: str, pool_mode: str) -> Iterator[str]:
    """Pool the connections to a database, and give the URL to use in place of its own."""
    server, port = urlsplit(url), free_port()
    with tempfile.TemporaryDirectory(prefix="gistline-pgbouncer-") as folder:
        Path(folder).chmod(0o755)
        (config := Path(folder, "pgbouncer.ini")).write_text(
            f"[databases]\n* = host={server.hostname} port={server.port} user={server.username}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
            f"auth_type = any\npool_mode = {pool_mode}\n"
        )
        with subprocess.Popen([program, "--quiet", config], user="postgres" if os.geteuid() == 0 else None) as pooler:
            try:
                while pooler.poll() is None and not _listens(port):
                    time.sleep(0.05)
                yield f"postgresql://{server.username}@127.0.0.1:{port}{server.path}"
            finally:
                pooler.kill()


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
