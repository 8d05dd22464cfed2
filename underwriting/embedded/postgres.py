"""A Postgres server of our own."""

import os
import pwd
import secrets
import shutil
import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg

from underwriting.embedded import programs
from underwriting.embedded.ports import HOST, free_port
from underwriting.embedded.service import Service

USER = "underwriting"


class Postgres(Service):
    name = "postgres"
    stop_signal = signal.SIGINT  # On SIGTERM it would wait for every client to leave.

    def __init__(
        self,
        folder: Path,
        *,
        port: int | None = None,
        password: str | None = None,
        durable: bool = True,
    ) -> None:
        super().__init__(folder)
        self.port = port or free_port()
        self.password = password or secrets.token_hex(24)
        self.durable = durable
        self._account = pwd.getpwnam("nobody") if os.geteuid() == 0 else None

    @property
    def url(self) -> str:
        return f"postgresql://{USER}:{self.password}@{HOST}:{self.port}/postgres"

    def launch(self) -> None:
        binaries = programs.install(programs.POSTGRES)
        self.stop()
        if not (self.folder / "data").exists():
            self._create_cluster(binaries)
        # The last server has gone, but Postgres would take a reused pid for it.
        (self.folder / "data/postmaster.pid").unlink(missing_ok=True)
        settings = {
            "listen_addresses": HOST,
            "port": self.port,
            "unix_socket_directories": "",
            "max_connections": 200,
            "shared_buffers": "512MB",  # taken only as it is used
            "fsync": "on" if self.durable else "off",
            # Failed statements and their details can quote an applicant's name.
            "log_error_verbosity": "terse",
            "log_min_error_statement": "panic",
        }
        flags = [f"--{name}={value}" for name, value in settings.items()]
        with self._unprivileged() as (folder, options):
            self.spawn([binaries / "postgres", "-D", folder / "data", *flags], **options)

    def is_ready(self) -> bool:
        try:
            psycopg.connect(self.url, connect_timeout=2, sslmode="disable").close()
        except psycopg.OperationalError:
            return False
        return True

    def _create_cluster(self, binaries: Path) -> None:
        # Built aside and then renamed, so that an interrupted first start leaves no half cluster.
        staging = self.folder / "staging"
        shutil.rmtree(staging, ignore_errors=True)
        self.folder.mkdir(parents=True, exist_ok=True)
        staging.mkdir(mode=0o700)
        (staging / "password").write_text(self.password)
        if self._account:
            self.folder.chmod(0o711)
            for path in (staging / "password", staging):
                os.chown(path, self._account.pw_uid, self._account.pw_gid)
        with self._unprivileged() as (folder, options):
            flags = [
                f"--pgdata={folder}/staging/data",
                f"--pwfile={folder}/staging/password",
                f"--username={USER}",
                "--auth=scram-sha-256",
                "--encoding=UTF8",
                "--locale=C",
                "--locale-provider=builtin",
                "--builtin-locale=C.UTF-8",
                *([] if self.durable else ["--no-sync"]),
            ]
            self.run([binaries / "initdb", *flags], **options)
        (staging / "data").rename(self.folder / "data")
        shutil.rmtree(staging)

    @contextmanager
    def _unprivileged(self) -> Iterator[tuple[Path, dict[str, Any]]]:
        """Yield the path by which Postgres reaches our folder, and the options to spawn it with.

        Postgres refuses to run as root, and another user may not be able to pass through the
        folders above ours. An inherited descriptor leads straight in, and opens up nothing else.
        """
        options: dict[str, Any] = {"cwd": "/", "env": {"PATH": os.defpath, "TZ": "UTC"}}
        if not self._account:
            yield self.folder.absolute(), options
            return
        descriptor = os.open(self.folder, os.O_RDONLY)
        options.update(
            user=self._account.pw_uid,
            group=self._account.pw_gid,
            extra_groups=[],
            pass_fds=[descriptor],
        )
        try:
            yield Path(f"/proc/self/fd/{descriptor}"), options
        finally:
            os.close(descriptor)
