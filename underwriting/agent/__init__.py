"""The agent: what turns a policy check into a recommendation and a memo."""

from django.conf import settings

from underwriting.record.callers import Caller
from underwriting.record.messages import MODEL


def configured_model() -> dict[str, Caller]:
    if not settings.MODEL_URL:
        return {}
    # The provider library takes seconds to import, which a worker with no model is spared.
    from underwriting.agent.model.caller import Model

    return {MODEL: Model()}
