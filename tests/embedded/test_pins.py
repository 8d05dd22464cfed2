import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


@pytest.mark.parametrize(
    ("file", "extras"),
    [("requirements.txt", []), ("requirements-dev.txt", PROJECT["optional-dependencies"]["dev"])],
)
def test_the_pins_cover_every_declared_dependency(file, extras):
    pins = map(Requirement, (ROOT / "deploy" / file).read_text().splitlines())
    versions = {pin.name: str(pin.specifier).removeprefix("==") for pin in pins}

    for wanted in map(Requirement, PROJECT["dependencies"] + extras):
        version = versions.get(canonicalize_name(wanted.name))
        assert version, f"{wanted} is not pinned: run `make pins`"
        assert version in wanted.specifier, f"{wanted} is pinned at {version}: run `make pins`"
