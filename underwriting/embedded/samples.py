"""The starter policy and synthetic cases that `demo` begins with. None of these people exist."""

import random
from dataclasses import replace
from datetime import timedelta
from decimal import Decimal
from importlib.resources import files
from typing import Any

from django.utils import timezone

from underwriting.cases.receiving import Intake
from underwriting.lending.application import Application
from underwriting.lending.figures import Employment, Verification
from underwriting.models import (
    SYSTEM,
    CreditBureau,
    Lender,
    PolicyDraft,
    PolicyVersion,
    Source,
    User,
)
from underwriting.policy.drafts import begin_draft
from underwriting.policy.versions import publish, published_in_force, read_policy, starter_policy

GIVEN_NAMES = (
    "Amara",
    "Bruno",
    "Chiyo",
    "Dmitri",
    "Elena",
    "Farid",
    "Greta",
    "Hugo",
    "Inés",
    "Jun",
)
FAMILY_NAMES = (
    "Abara",
    "Brandt",
    "Castellano",
    "Dunmore",
    "Eklund",
    "Fontaine",
    "Gallego",
    "Haddad",
)
STREETS = ("Alder Court", "Birch Lane", "Cedar Way", "Dogwood Road", "Elm Terrace")
SAMPLE_BUREAU = "Example Credit Bureau (fictional)"
PURPOSES = ("debt_consolidation", "home_improvement", "major_purchase", "medical", "other")


def _sample(
    kind: str, name: str, score: int, lines: int, debt: int, stated: int, verified: int
) -> Application:
    return Application(
        reference=f"SAMPLE-{kind}",
        applicant_name=name,
        applicant_address=f"{score} Larkspur Avenue\nSpringfield, IL 62701",
        amount=Decimal(25_000),
        purpose="debt_consolidation",
        stated_annual_income=Decimal(stated),
        credit_score=score,
        open_trade_lines=lines,
        late_payments=0,
        serious_delinquencies=0,
        bankruptcies=0,
        monthly_debt=Decimal(debt),
        verified_annual_income=Decimal(verified),
        income_verification=Verification.VERIFIED,
    )


# The five applicants' figures are those of the published Temporal + Lakebase underwriting demo.
CLEAN = _sample("CLEAN", "Noor Whitfield", 785, 9, 1100, 132_000, 132_000)
BORDERLINE = replace(
    _sample("BORDERLINE", "Tomas Reinholt", 665, 5, 2400, 82_000, 76_000), late_payments=1
)
DECLINE = replace(
    _sample("DECLINE", "Petra Oyelaran", 585, 7, 2700, 56_000, 48_000), serious_delinquencies=2
)
NEW_CREDIT = _sample("NEW-CREDIT", "Kai Lindqvist", 715, 1, 800, 70_000, 68_000)
SELF_EMPLOYED = replace(
    _sample("SELF-EMPLOYED", "Marisol Achterberg", 735, 7, 3100, 140_000, 96_000),
    income_verification=Verification.PARTIAL,
    employment=Employment.SELF_EMPLOYED,
)
SAMPLE_APPLICANTS = (CLEAN, BORDERLINE, DECLINE, NEW_CREDIT, SELF_EMPLOYED)


def synthetic_application(reference: str, dice: random.Random) -> Application:
    income = dice.randrange(42_000, 165_000, 500)
    return Application(
        reference=reference,
        applicant_name=f"{dice.choice(GIVEN_NAMES)} {dice.choice(FAMILY_NAMES)}",
        applicant_address=f"{dice.randint(10, 990)} {dice.choice(STREETS)}\nSpringfield, IL 62704",
        received_on=timezone.localdate() - timedelta(days=int(dice.triangular(0, 28, 0))),
        amount=Decimal(dice.randrange(3_000, 60_000, 500)),
        purpose=dice.choice(PURPOSES),
        term_months=dice.choice((36, 36, 48, 60)),
        stated_annual_income=Decimal(income),
        credit_score=min(850, max(520, round(dice.gauss(730, 55)))),
        open_trade_lines=dice.randint(1, 14),
        late_payments=int(dice.random() < 0.12),
        serious_delinquencies=int(dice.random() < 0.05),
        bankruptcies=int(dice.random() < 0.02),
        monthly_debt=Decimal(round(income / 12 * dice.uniform(0.08, 0.36))),
        verified_annual_income=Decimal(round(income * min(1, dice.uniform(0.87, 1.15)), -2)),
        income_verification=Verification.PARTIAL if dice.random() < 0.1 else Verification.VERIFIED,
        employment=dice.choice((Employment.EMPLOYED,) * 6 + (Employment.RETIRED,)),
    )


def load_starter_policy(**changes: Any) -> PolicyVersion:
    policy = starter_policy().model_copy(update=changes)
    return publish(policy, source="Starter policy", author=SYSTEM, published_by=SYSTEM)


def draft_tiered_policy(author: User) -> PolicyDraft:
    with (files("underwriting.embedded") / "tiered-policy.toml").open("rb") as file:
        tiered = read_policy(file)
    note = "An example: price by risk, forgive old trouble, and verify income as a condition."
    return begin_draft(author, tiered, note, published_in_force())


def load_sample_lender() -> None:
    Lender.objects.create(
        name="Example Lending Company (fictional)",
        address="100 Example Street\nAnytown, IL 00000",
        phone="(800) 555-0100",
        agency_name="Example Supervisory Agency (fictional)",
        agency_address="1 Example Plaza\nWashington, DC 00000",
    )
    CreditBureau.objects.create(
        name=SAMPLE_BUREAU,
        address="PO Box 0000\nAnytown, TX 00000",
        phone="(800) 555-0199",
    )


def load_sample_cases() -> None:
    dice = random.Random(7)
    others = [synthetic_application(f"LN-{number}", dice) for number in range(1001, 1021)]
    others += [_clean_application(f"LN-{number}", dice) for number in range(1021, 1026)]
    with Intake(source=Source.IMPORT) as intake:
        intake.add([*SAMPLE_APPLICANTS, *others])


def _clean_application(reference: str, dice: random.Random) -> Application:
    """One that passes every rule, for the page of clean approvals."""
    drawn = synthetic_application(reference, dice)
    return replace(
        drawn,
        amount=Decimal(dice.randrange(4_000, 15_000, 500)),
        credit_score=dice.randint(720, 820),
        open_trade_lines=dice.randint(3, 12),
        late_payments=0,
        serious_delinquencies=0,
        bankruptcies=0,
        monthly_debt=round(drawn.stated_annual_income / 60, 0),
        verified_annual_income=drawn.stated_annual_income,
        income_verification=Verification.VERIFIED,
    )
