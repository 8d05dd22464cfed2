"""All that an API token may do to a case: report what the applicant did. None of it decides."""

from typing import Any

from underwriting.cases.actions.action import Action
from underwriting.cases.actions.closing import WITHDRAW
from underwriting.cases.actions.items import RECORD_REPLY
from underwriting.cases.actions.offers import ACCEPT_OFFER, REFUSE_OFFER

RELAYED: tuple[Action[Any], ...] = (RECORD_REPLY, ACCEPT_OFFER, REFUSE_OFFER, WITHDRAW)
