from tests.notices.conftest import clock, lender  # noqa: F401
