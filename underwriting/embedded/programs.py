"""Finds the Postgres and Temporal programs, installing them on first use."""

import os
import subprocess
import sys
from pathlib import Path

import platformdirs

from underwriting.embedded import EmbeddedError

POSTGRES = "postgresql=17"
# Server 1.31. A demo keeps its workflows in a SQLite file that another version may not open.
TEMPORAL = "temporalio-cli=1.7.0"
FINISHED = ".finished"
SCRIPT = Path(__file__).with_name("download.py")


def cache_folder() -> Path:
    # Root runs Postgres as another user, who cannot load programs from root's own cache.
    if os.geteuid() == 0:
        return Path("/var/cache/underwriting")
    return platformdirs.user_cache_path("underwriting")


def install(package: str, cache: Path | None = None) -> Path:
    """Return the folder that holds the package's programs."""
    prefix = (cache or cache_folder()) / package.replace("=", "-")
    if not (prefix / FINISHED).exists():
        channel = os.environ.get("UNDERWRITING_CONDA_CHANNEL", "conda-forge")
        print(f"Downloading {package} into {prefix} (first run only)", file=sys.stderr)
        # In a process of its own, so that Ctrl-C ends it at once and it can have its own umask.
        download = subprocess.run(
            [sys.executable, "-P", SCRIPT, package, channel, prefix, FINISHED],
            capture_output=True,
            text=True,
            umask=0o022,
        )
        if not (prefix / FINISHED).exists():
            raise EmbeddedError(
                f"Could not download {package}: {download.stderr.strip()}\n"
                "Check the network and try again, set UNDERWRITING_CONDA_CHANNEL to a mirror of "
                "conda-forge, or set DATABASE_URL and TEMPORAL_ADDRESS to use your own servers."
            )
    return prefix / "bin"
