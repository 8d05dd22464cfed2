"""Reading a finished MISMO 3.4 credit report, ordered or attached, for a case's applicants."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, time
from itertools import permutations
from typing import Any
from xml.etree.ElementTree import Element

from pydantic import ValidationError

from underwriting.evidence.smartapi.accounts import account_values
from underwriting.evidence.smartapi.alerts import kinds_of
from underwriting.evidence.smartapi.mismo import Unusable, amount, day, named, text, texts, whole
from underwriting.evidence.smartapi.replies import Progress, Reply, read_reply
from underwriting.lending.credit_figures import summarize
from underwriting.lending.credit_lines import AlertKind, CreditLines, FileState, as_label
from underwriting.lending.evidence import LONGEST_LABEL, CreditReport
from underwriting.lending.masking import Mask
from underwriting.lending.people import Identifiers, Person

SOMEONE_ELSE = "is about someone else"
_NOT_BUREAUS = ("Other", "MergedData")  # the reseller's own edits
_SCREENS = {"OFAC": AlertKind.OFAC, "MLA": AlertKind.MILITARY, "MILITARY": AlertKind.MILITARY}


def read_file(
    content: bytes, applicants: Sequence[Person], mask: Mask
) -> tuple[CreditReport, CreditLines]:
    """Raises Unusable. It needs no settings, so it can run in a capped process."""
    return read_report(read_reply(content), applicants, mask)


def read_report(
    reply: Reply, applicants: Sequence[Person], mask: Mask
) -> tuple[CreditReport, CreditLines]:
    """Raises Unusable, as for a report that is not about exactly these applicants."""
    if reply.progress is Progress.PENDING:
        raise Unusable("is not finished")
    if reply.progress is not Progress.COMPLETED or reply.service is None:
        raise Unusable("is an error message, with no credit file in it")
    try:
        reader = _Reader(reply.service, applicants, mask)
        lines = CreditLines.model_validate(reader.lines())
        if any(borrower.state is None for borrower in lines.borrowers):
            raise Unusable("holds only the bureaus' errors")
        return summarize(lines, reader.source, reader.as_of), lines
    except ValidationError as error:
        raise Unusable(f"is not valid in its {error.errors()[0]['loc'][0]}") from None


class _Reader:
    def __init__(self, service: Element, applicants: Sequence[Person], mask: Mask) -> None:
        responses = service.findall(".//CREDIT_RESPONSE")
        if len(responses) != 1:
            raise Unusable("holds several reports")
        self.response, self.applicants, self.mask = responses[0], applicants, mask
        self.links: dict[str, set[str]] = defaultdict(set)  # by label, in both directions
        for link in service.iter("RELATIONSHIP"):
            if (one := link.get("from")) and (other := link.get("to")):
                self.links[one].add(other)
                self.links[other].add(one)
        self.positions = self._match_borrowers()
        self.files = [
            file
            for file in self.response.iter("CREDIT_FILE")
            if text(file, "CreditRepositorySourceType") not in _NOT_BUREAUS
        ]
        if len(self.files) > 12:
            raise Unusable("has too many parts")

    @property
    def source(self) -> str:
        return self._label(text(self.response, "CreditBureauName")) or "Credit bureau"

    @property
    def as_of(self) -> datetime:
        """Noon, which is the same day in every American time zone."""
        names = ("CreditReportFirstIssuedDate", "CreditScoreDate", "CreditReportLastUpdatedDate")
        if dated := next(filter(None, (day(self.response, name) for name in names)), None):
            return datetime.combine(dated, time(12), UTC)
        raise Unusable("has no date")

    def lines(self) -> dict[str, Any]:
        every = self.response.iter
        return {
            "borrowers": [self._borrower(n) for n in range(1, len(self.applicants) + 1)],
            "accounts": [
                account_values(line) | {"creditor": self._name(line), "owed_by": self._about(line)}
                for line in every("CREDIT_LIABILITY")
            ],
            "inquiries": [
                {
                    "about": self._about(line),
                    "creditor": self._name(line),
                    "made": day(line, "CreditInquiryDate"),
                }
                for line in every("CREDIT_INQUIRY")
            ],
            "public_records": [self._public_record(line) for line in every("CREDIT_PUBLIC_RECORD")],
        }

    def _match_borrowers(self) -> dict[str, int]:
        """The position on the case for the label of each borrower, in whichever order they come."""
        borrowers = [
            (role.get("label", ""), _person(party))
            for party in self.response.findall("PARTIES/PARTY")
            for role in party.iter("ROLE")
            if role.find("BORROWER") is not None
        ]
        if len(borrowers) != len(self.applicants):
            more = "more" if len(borrowers) > len(self.applicants) else "fewer"
            raise Unusable(f"is about {more} people than have applied")
        for order in permutations(borrowers):
            pairs = zip(self.applicants, order, strict=True)
            if all(applicant.is_same_as(person) for applicant, (_, person) in pairs):
                return {label: position for position, (label, _) in enumerate(order, 1)}
        raise Unusable(SOMEONE_ELSE)

    def _links_of(self, item: Element) -> set[str]:
        return self.links.get(item.get("label", ""), set())

    def _about(self, item: Element) -> list[int]:
        """The positions of the borrowers whom an item is about.

        They come from the item's own links, or else from those of its credit file. An item with no
        links is about everyone.
        """
        linked = self._links_of(item)
        if not linked & self.positions.keys():
            linked = linked.union(*map(self._links_of, self._files_of(item)))
        positions = [position for label, position in self.positions.items() if label in linked]
        if (
            not positions
            and len(self.positions) > 1
            and item.tag in ("CREDIT_SCORE", "CREDIT_FILE")
        ):
            raise Unusable("does not say whose each file and score is")
        return sorted(positions or self.positions.values())

    def _files_of(self, item: Element) -> list[Element]:
        return [file for file in self.files if file.get("label") in self._links_of(item)]

    def _own(self, name: str, position: int) -> list[Element]:
        return [item for item in self.response.iter(name) if position in self._about(item)]

    def _borrower(self, position: int) -> dict[str, Any]:
        files = [file for file in self.files if position in self._about(file)]
        alerts = [*self._alerts(position, files), *self._other_identities(position, files)]
        cleared = []
        for screen in self._own("REGULATORY_PRODUCT", position):
            product = named(screen, "RegulatoryProductSourceType").upper()
            result = named(screen, "RegulatoryProductResultStatusType")
            kind = next((kind for name, kind in _SCREENS.items() if name in product), None)
            if kind and re.fullmatch("Clear|No[nt]?(Match|Hit|Covered).*", result):
                cleared.append(kind)
            elif kind and re.search("Match|Hit|Covered|Alert", result):
                alerts.append((kind, f"{product} screen: {_spaced(result).lower()}"))
            else:
                alerts.append((AlertKind.OTHER, f"{product} screen: {_spaced(result).lower()}"))
        return {
            "position": position,
            "files": [self._file(file) for file in files],
            "scores": [self._score(score) for score in self._own("CREDIT_SCORE", position)],
            "alerts": [
                {"kind": kind, "text": self._label(words)} for kind, words in dict.fromkeys(alerts)
            ],
            "cleared": list(dict.fromkeys(cleared)),
        }

    def _alerts(self, position: int, files: list[Element]) -> Iterator[tuple[AlertKind, str]]:
        for alert in self._own("CREDIT_RESPONSE_ALERT_MESSAGE", position):
            category = named(alert, "CreditResponseAlertMessageCategoryType")
            words = " ".join(texts(alert, "CreditResponseAlertMessageText")) or _spaced(category)
            if category != "FACTARiskScoreValue":  # The score's factors say the same.
                yield from ((kind, words) for kind in kinds_of(category, words))
        comments = self.response.findall("CREDIT_COMMENTS/CREDIT_COMMENT")
        for holder in (*files, *(each for each in comments if position in self._about(each))):
            for words in texts(holder, "CreditCommentText"):
                yield from ((kind, words) for kind in kinds_of("", words))

    def _other_identities(
        self, position: int, files: list[Element]
    ) -> Iterator[tuple[AlertKind, str]]:
        """Checks that each bureau found the person whom we asked about.

        The report's borrower only repeats our order, whereas each file names whom its bureau found.
        The same name with another SSN or birth date raises a fraud alert. Another name is refused.
        """
        applicant = self.applicants[position - 1]
        for file in files:
            party = file.find("PARTY")
            if party is None or _state_of(file) is not FileState.RETURNED:
                continue
            found = _person(party)
            if found.name and not applicant.is_same_as(found):
                if not applicant.has_name_of(found):
                    raise Unusable(SOMEONE_ELSE)
                bureau = text(file, "CreditRepositorySourceType")
                yield AlertKind.FRAUD, f"{bureau} has another SSN or birth date for this name."

    def _file(self, file: Element) -> dict[str, Any]:
        bureau = text(file, "CreditRepositorySourceType")
        referrals = self.response.iter("CREDIT_CONSUMER_REFERRAL")
        own = (
            each
            for each in referrals
            if bureau.lower() in self._name(each).lower().replace(" ", "")
        )
        contacts = map(self._contact, (*own, *self.response.iter("CREDIT_BUREAU")))
        contact = next(filter(None, contacts), None)
        return {"bureau": self._label(bureau), "state": _state_of(file), "contact": contact}

    def _contact(self, agency: Element) -> dict[str, str] | None:
        """Whom the applicant may ask for their report."""
        phone = text(agency, "ContactPointTelephoneValue")
        region = f"{text(agency, 'StateCode')} {text(agency, 'PostalCode')}".strip()
        address = filter(None, (text(agency, "AddressLineText"), text(agency, "CityName"), region))
        contact = {
            "name": text(agency, "FullName") or text(agency, "CreditBureauName"),
            "address": ", ".join(address),
            "phone": re.sub(r"^(\d{3})(\d{3})(\d{4})$", r"\1-\2-\3", phone),
        }
        masked = {name: self.mask.whole(value)[:LONGEST_LABEL] for name, value in contact.items()}
        return masked if all(contact.values()) else None

    def _score(self, score: Element) -> dict[str, Any]:
        model, files = named(score, "CreditScoreModelNameType"), self._files_of(score)
        values: dict[str, Any] = {
            "bureau": self._label(
                text(next(iter(files), score), "CreditRepositorySourceType") or model
            ),
            "model": self._label(model),
            "value": whole(score, "CreditScoreValue"),
            "factors": [self._label(words) for words in texts(score, "CreditScoreFactorText")[:10]],
            "inquiries_hurt": text(score, "CreditScoreFACTAInquiriesIndicator") == "true",
        }
        if (rank := whole(score, "CreditScoreRankPercentileValue")) is not None and rank <= 100:
            values["percentile"] = rank
        models = self.response.iter("CREDIT_SCORE_MODEL")
        fitting = [each for each in models if named(each, "CreditScoreModelNameType") == model]
        # That of the score's own file comes last, and so stands.
        for each in sorted(fitting, key=lambda each: self._files_of(each) == files):
            ends = whole(each, "CreditScoreMinimumValue"), whole(each, "CreditScoreMaximumValue")
            if all(ends):
                values["lowest"], values["highest"] = ends
        return values

    def _public_record(self, record: Element) -> dict[str, Any]:
        kind = named(record, "CreditPublicRecordType")
        return {
            "about": self._about(record),
            "kind": self._label(_spaced(kind)),
            "is_bankruptcy": "bankruptcy" in kind.lower(),
            "filed": day(record, "CreditPublicRecordFiledDate"),
            "outcome": self._label(_spaced(named(record, "CreditPublicRecordDispositionType"))),
            "amount": amount(record, "CreditPublicRecordLegalObligationAmount"),
        }

    def _name(self, item: Element) -> str:
        return self._label(text(item, "FullName")) or "Not named"

    def _label(self, words: str) -> str:
        return as_label(words, self.mask)


def _person(party: Element) -> Person:
    name = party.find("INDIVIDUAL/NAME")
    parts = [] if name is None else [text(name, f"{n}Name") for n in ("First", "Middle", "Last")]
    written = " ".join(filter(None, parts)) or party.findtext("INDIVIDUAL/NAME/FullName", "")
    ssn = re.sub(r"\D", "", text(party, "TaxpayerIdentifierValue"))
    born = day(party, "BorrowerBirthDate") or day(party, "BirthDate")
    return Person(written, identifiers=Identifiers(ssn if len(ssn) == 9 else "", born))


def _state_of(file: Element) -> FileState:
    """A frozen file, no file and an outage can all have one status. The words tell them apart."""
    status, errors = text(file, "CreditFileResultStatusType"), texts(file, "CreditErrorMessageText")
    if status == "FileReturned" or not (status or errors):
        return FileState.RETURNED
    if re.search(
        "FROZEN|FREEZE|LOCKED",
        " ".join([status, *errors, *texts(file, "CreditCommentText")]).upper(),
    ):
        return FileState.FROZEN
    no_file = r"NO ?HIT|\bNO (CREDIT )?(RECORD|FILE|MATCH)|(RECORD|FILE|SUBJECT|CONSUMER) NOT FOUND"
    if status == "NoFileReturned" or re.search(no_file, " ".join([status, *errors]).upper()):
        return FileState.NO_FILE
    return FileState.ERROR


def _spaced(name: str) -> str:
    """`BankruptcyChapter7` is "Bankruptcy Chapter 7"."""
    return re.sub(r"(?<=[a-z])(?=[A-Z0-9])", " ", name)
