"""What a SmartAPI reply says about its order."""

import re
from dataclasses import dataclass, field
from enum import StrEnum
from xml.etree.ElementTree import Element

from underwriting.evidence.smartapi.mismo import Unusable, parse, text


class Progress(StrEnum):
    REFUSED = "refused"  # the request, before any order was looked at
    PENDING = "pending"
    FAILED = "failed"
    COMPLETED = "completed"


_STATUSES = {
    "new": Progress.PENDING,
    "processing": Progress.PENDING,
    "pending": Progress.PENDING,
    "error": Progress.FAILED,
    "completed": Progress.COMPLETED,
}


@dataclass(frozen=True)
class Reply:
    progress: Progress
    order_id: str = ""
    explanation: str = field(default="", repr=False)  # the vendor's words, which may name a person
    is_bad_login: bool = False
    service: Element | None = None  # holds the report


def read_reply(content: bytes) -> Reply:
    """Raises Unusable."""
    root = parse(content)
    if (error := root.find(".//DEAL_SET_SERVICE//ERROR_MESSAGE")) is not None:
        bad_login = text(error, "ErrorMessageCategoryCode") == "AuthenticationFailure"
        return Reply(Progress.REFUSED, "", text(error, "ErrorMessageText"), bad_login)
    services = [each for each in root.iter("SERVICE") if each.find("CREDIT") is not None]
    if len(services := services or list(root.iter("SERVICE"))) != 1:
        raise Unusable("does not hold exactly one credit order")
    [service] = services
    order_id = text(service, "VendorOrderIdentifier")
    if not re.fullmatch(r"[A-Za-z0-9._-]{0,64}", order_id):
        raise Unusable("has an order id that is not one")

    has_files = service.find(".//CREDIT_RESPONSE//CREDIT_FILE") is not None
    # A report that another system has saved may have lost its status.
    status = service.findtext("STATUSES/STATUS/StatusCode", "Completed" if has_files else "")
    if (progress := _STATUSES.get(status.strip().lower())) is None:
        raise Unusable("has no status that is known")
    if progress is Progress.COMPLETED and not has_files:
        return Reply(Progress.FAILED, order_id, text(service, "CreditErrorMessageText"))
    return Reply(progress, order_id, text(service, "StatusDescription"), service=service)
