"""The credit score disclosure that goes with an offer priced by risk (12 CFR 1022.74(e), (f)).

A lender that gives it to every applicant need not work out who got worse terms than others.
It covers what model forms H-4 (with a score) and H-5 (with none) cover.
"""

from collections.abc import Iterator

from underwriting.lending.evidence import Bureau
from underwriting.notices.credit import CreditUse
from underwriting.notices.facts import Entered, ScoreBasis
from underwriting.notices.letter import Enclosure, Section, long_date


def score_disclosure(credit: CreditUse, entered: Entered) -> Enclosure:
    return Enclosure(
        title="Your credit score and the price you pay for credit",
        sections=(*_about_the_score(credit, entered), *_GENERAL),
    )


def score_figures(score: int, basis: ScoreBasis, bureau: Bureau) -> tuple[tuple[str, str], ...]:
    """What every letter that tells a score must say of it."""
    return (
        ("Your score", str(score)),
        ("Possible scores", f"{basis.lowest} to {basis.highest}"),
        ("Date of the score", long_date(basis.dated)),
        ("Provided by", bureau.name),
    )


def _about_the_score(credit: CreditUse, entered: Entered) -> Iterator[Section]:
    bureau = entered.bureau or credit.bureau
    assert bureau, "nothing is missing"
    if credit.score is None:
        yield Section(
            heading="Your credit score",
            paragraphs=(
                f"Your credit score is not available from {bureau.name}, which is a consumer "
                "reporting agency. Usually that is because the agency does not have enough "
                "information about a person's credit history to work out a score.",
                "Not having a credit score can affect whether you can get a loan, and how much "
                "you pay for it.",
            ),
        )
        return
    basis = credit.score_basis or entered.score_basis
    percentile = entered.percentile if credit.percentile is None else credit.percentile
    assert basis, "nothing is missing"
    yield Section(
        heading="Your credit score",
        figures=(
            *score_figures(credit.score, basis, bureau),
            ("How it compares", f"It ranks higher than {percentile} percent of U.S. consumers."),
        ),
    )


_GENERAL = (
    Section(
        heading="What credit reports and scores are",
        paragraphs=(
            "Your credit report is a record of your credit history. It says whether you pay your "
            "bills on time and how much you owe to creditors.",
            "A credit score is a number worked out from that report. It can change over time, as "
            "your credit history changes.",
        ),
    ),
    Section(
        heading="Why your score matters",
        paragraphs=(
            "Your credit score can affect whether you can get a loan, and how much you pay for it. "
            "People with higher scores are generally offered better terms.",
        ),
    ),
    Section(
        heading="Checking your credit report",
        paragraphs=(
            "We encourage you to check that your credit report is accurate. You have the right to "
            "dispute any inaccurate information in it with the consumer reporting agency.",
            "Under federal law, you have the right to get a copy of your report directly from the "
            "consumer reporting agencies, including a free copy from each of the nationwide "
            "agencies once every 12 months. To order your free reports:",
        ),
        figures=(
            ("On the web", "www.annualcreditreport.com"),
            ("By phone", "1-877-322-8228"),
            (
                "By mail",
                "Annual Credit Report Request Service, P.O. Box 105281, Atlanta, GA 30348-5281",
            ),
        ),
    ),
    Section(
        heading="More information",
        paragraphs=(
            "To learn more about credit reports and your rights under federal law, visit the "
            "Consumer Financial Protection Bureau's website at www.consumerfinance.gov/learnmore.",
        ),
    ),
)
