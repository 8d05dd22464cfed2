"""The compose file's shell steps and roles.sql, run by the real programs. No container starts."""

import json
import os
import subprocess
from pathlib import Path

import pytest
import yaml

from tests.conftest import embedded
from tests.support.cases import eventually
from underwriting.embedded import programs
from underwriting.embedded.postgres import Postgres
from underwriting.embedded.temporal import Temporal

SERVICES = yaml.safe_load(Path("deploy/compose/compose.yaml").read_text())["services"]


def run(package, *command, **environment):
    """With only the given variables, as in a container. Compose reads `$$` as `$`."""
    path = f"{programs.install(package)}:{os.defpath}"
    return subprocess.run(
        [word.replace("$$", "$") for word in command],
        env=environment | {"PATH": path, "HOME": "/nonexistent"},
        capture_output=True,
        text=True,
        timeout=60,
    )


@pytest.fixture(scope="module")
def postgres():
    """Its own server, for roles belong to the whole of one."""
    with embedded(Postgres, durable=False) as server:
        yield server


def psql(postgres, *arguments):
    return run(programs.POSTGRES, "psql", "-X", postgres.url, *arguments)


def test_the_namespace_that_the_app_uses_is_created_and_the_step_can_be_repeated():
    step = SERVICES["temporal-namespace"]
    wanted = SERVICES["worker"]["environment"]["TEMPORAL_NAMESPACE"]
    describe = ["temporal", "operator", "namespace", "describe", "-o", "json", "-n", wanted]
    with embedded(Temporal) as temporal:
        environment = step["environment"] | {"TEMPORAL_ADDRESS": temporal.address}
        assert run(programs.TEMPORAL, *describe, **environment).returncode != 0

        for _ in range(2):
            done = run(programs.TEMPORAL, *step["entrypoint"], *step["command"], **environment)
            assert done.returncode == 0, done.stderr

        found = json.loads(run(programs.TEMPORAL, *describe, **environment).stdout)
    assert found["config"]["workflowExecutionRetentionTtl"] == f"{90 * 24 * 3600}s"


def test_temporal_is_one_patched_release_that_reports_to_nobody():
    images = [each["image"] for each in SERVICES.values() if "temporalio/" in each["image"]]
    (release,) = {image.partition(":")[2] for image in images}

    assert tuple(map(int, release.split("."))) >= (1, 31, 2)
    assert SERVICES["temporal"]["environment"]["TEMPORAL_VERSION_CHECK_DISABLED"]


@pytest.mark.parametrize("name", ["postgres", "temporal-postgres"])
def test_the_health_check_asks_as_a_user_that_the_image_creates(postgres, name):
    """Otherwise it asks as the container's root, and Postgres logs an error every two seconds."""
    user = SERVICES[name]["environment"]["POSTGRES_USER"]
    kind, script = SERVICES[name]["healthcheck"]["test"]
    # A rule that turns this user away makes the server log who asked.
    rules = postgres.folder / "data" / "pg_hba.conf"
    rules.write_text(f"host {user} {user} 127.0.0.1/32 reject\n{rules.read_text()}")
    psql(postgres, "-c", "SELECT pg_reload_conf()")

    def asks_as_that_user():
        shell = {"PGPORT": str(postgres.port), "POSTGRES_USER": user}
        assert run(programs.POSTGRES, "sh", "-c", script, **shell).returncode == 0
        return f'user "{user}", database "{user}"' in postgres.log.read_text()

    assert kind == "CMD-SHELL"
    eventually(asks_as_that_user, seconds=10)


@pytest.mark.parametrize("strong", ["databricks_superuser", "pg_write_all_data"])
def test_the_apps_login_may_not_belong_to_a_role_that_writes_everything(postgres, strong):
    for role in ("owner", "app", "purger", "databricks_superuser"):
        psql(postgres, "-c", f"CREATE ROLE {role}")
    set_up = ["-vowner=owner", "-vapp=app", "-vpurger=purger", "--file=deploy/roles.sql"]

    psql(postgres, "-c", f"GRANT {strong} TO app")
    refused = psql(postgres, *set_up)
    psql(postgres, "-c", f"REVOKE {strong} FROM app")

    assert f"has the powers of {strong}" in refused.stderr
    assert refused.returncode != 0
    assert psql(postgres, *set_up).returncode == 0
