"""A script that installs one conda package: download.py PACKAGE CHANNEL PREFIX MARKER."""

import asyncio
import shutil
import sys
from pathlib import Path

import rattler
from filelock import FileLock


async def fetch(package: str, channel: str, prefix: Path) -> None:
    downloads = prefix / "downloads"
    records = await rattler.solve(
        [channel],
        [package],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=False)
    shutil.rmtree(downloads)


def main(package: str, channel: str, prefix: Path, marker: str) -> None:
    # Conda packages have their path written into them, so they cannot be installed aside and
    # moved into place. A marker, written last, tells a whole install from an interrupted one.
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{prefix}.lock"):
        if not (prefix / marker).exists():
            shutil.rmtree(prefix, ignore_errors=True)
            asyncio.run(fetch(package, channel, prefix))
            (prefix / marker).touch()


if __name__ == "__main__":
    try:
        main(sys.argv[1], sys.argv[2], Path(sys.argv[3]), sys.argv[4])
    except Exception as error:  # rattler's errors share no narrower base class.
        sys.exit(" ".join(str(error).split()))
