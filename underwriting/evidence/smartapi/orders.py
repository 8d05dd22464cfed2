"""Writing the two requests: an order for a credit report, and a question about its progress."""

import re
from collections.abc import Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from underwriting.lending.people import Person

NAMESPACES = {
    "xmlns": "http://www.mismo.org/residential/2009/schemas",
    "xmlns:xlink": "http://www.w3.org/1999/xlink",
    "xmlns:mcl": "inetapi/MISMO3_4_MCL_Extension.xsd",
}
_VERIFIED_BY = "urn:fdc:Meridianlink.com:2017:mortgage/PARTY_IsVerifiedBy_SERVICE"
_ADD_ONS = ("EquifaxScore", "ExperianFraud", "ExperianScore", "TransUnionFraud", "TransUnionScore")
_ADDRESS = re.compile(
    r"(?P<street>.+)[,\n] *(?P<city>[^,\n]+?),? +(?P<state>[A-Za-z]{2})\.?,? +(?P<zip>[0-9]{5})"
    r"(-?[0-9]{4})?([,\n] *(USA?|United States))?",
    re.DOTALL,
)


def lacks(person: Person) -> list[str]:
    """What an order needs, and is not known of this person."""
    needed = {
        "an SSN": person.identifiers.ssn,
        "a first and a last name": len(person.name_parts) > 1,
        "an address written like “12 Elm Street, Salem, OR 97301”": _ADDRESS.fullmatch(
            person.address
        ),
    }
    return [what for what, known in needed.items() if not known]


def add(parent: Element, path: str, **values: object) -> Element:
    """Adds the elements of a path, each inside the one before, and the values inside the last."""
    for name in path.split("/"):
        parent = SubElement(parent, name)
    for name, value in values.items():
        if value not in (None, ""):
            SubElement(parent, name).text = str(value)
    return parent


def request(applicants: Sequence[Person], order_id: str = "") -> bytes:
    """With no `order_id` this orders anew, and is billed."""
    message = Element("MESSAGE", NAMESPACES, MessageType="Request")
    add(message, "ABOUT_VERSIONS/ABOUT_VERSION", DataVersionIdentifier="201703")
    deal = add(message, "DEAL_SETS/DEAL_SET/DEALS/DEAL")
    parties, links = add(deal, "PARTIES"), add(deal, "RELATIONSHIPS")
    for number, person in enumerate(applicants, 1):
        label = f"Party{number}"
        party = SubElement(parties, "PARTY", {"SequenceNumber": str(number), "xlink:label": label})
        _describe(party, person, in_full=not order_id)
        ends = {"xlink:arcrole": _VERIFIED_BY, "xlink:from": label, "xlink:to": "Service1"}
        SubElement(links, "RELATIONSHIP", ends)

    service = SubElement(add(deal, "SERVICES"), "SERVICE", {"xlink:label": "Service1"})
    data = add(service, "CREDIT/CREDIT_REQUEST/CREDIT_REQUEST_DATAS/CREDIT_REQUEST_DATA")
    bureaus = (
        f"CreditRepositoryIncluded{b}Indicator" for b in ("Equifax", "Experian", "TransUnion")
    )
    included = add(data, "CREDIT_REPOSITORY_INCLUDED", **dict.fromkeys(bureaus, "true"))
    if not order_id:
        add(included, "EXTENSION/OTHER", **{f"mcl:Request{name}": "true" for name in _ADD_ONS})
    action = "StatusQuery" if order_id else "Submit"
    add(data, "CREDIT_REQUEST_DATA_DETAIL", CreditReportRequestActionType=action)
    path = "SERVICE_PRODUCT/SERVICE_PRODUCT_REQUEST/SERVICE_PRODUCT_DETAIL"
    product = add(service, path, ServiceProductDescription="CreditOrder")
    preferred = "mcl:SERVICE_PREFERRED_RESPONSE_FORMAT"
    path = f"EXTENSION/OTHER/{preferred}S/{preferred}/{preferred}_DETAIL"
    add(product, path, **{"mcl:PreferredResponseFormatType": "Xml"})
    if order_id:
        path = "SERVICE_PRODUCT_FULFILLMENT/SERVICE_PRODUCT_FULFILLMENT_DETAIL"
        add(service, path, VendorOrderIdentifier=order_id)
    written: bytes = tostring(message, "utf-8", xml_declaration=True)
    return written


def _describe(party: Element, person: Person, *, in_full: bool) -> None:
    first, *others = person.name_parts or [""]
    last, middle = "".join(others[-1:]), " ".join(others[:-1])
    add(party, "INDIVIDUAL/NAME", FirstName=first, LastName=last, MiddleName=middle)
    role = add(party, "ROLES/ROLE")
    if in_full and (address := _ADDRESS.fullmatch(person.address)):
        borrower = add(role, "BORROWER")
        if born := person.identifiers.date_of_birth:
            add(borrower, "BORROWER_DETAIL", BorrowerBirthDate=born)
        residence = add(borrower, "RESIDENCES/RESIDENCE")
        add(
            residence,
            "ADDRESS",
            AddressLineText=" ".join(address["street"].split()).rstrip(","),
            CityName=address["city"],
            CountryCode="US",
            PostalCode=address["zip"],
            StateCode=address["state"].upper(),
        )
        add(residence, "RESIDENCE_DETAIL", BorrowerResidencyType="Current")
    add(role, "ROLE_DETAIL", PartyRoleType="Borrower")
    add(
        party,
        "TAXPAYER_IDENTIFIERS/TAXPAYER_IDENTIFIER",
        TaxpayerIdentifierType="SocialSecurityNumber",
        TaxpayerIdentifierValue=person.identifiers.ssn,
    )
