import os
import runpy
from unittest.mock import patch

import pytest


@pytest.fixture
def configure(settings):
    """Applies the named settings as the settings module derives them from an environment."""

    def apply(environment, *names):
        with patch.dict(os.environ, environment):
            derived = runpy.run_path("underwriting/site/settings.py")
        assert derived["MALFORMED_SETTINGS"] == []
        for name in derived:
            if name.startswith(names):
                setattr(settings, name, derived[name])

    return apply
