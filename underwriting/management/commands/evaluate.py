import asyncio
from collections.abc import Callable, Iterator
from datetime import timedelta
from itertools import groupby
from typing import Any

from django.conf import settings
from django.core.exceptions import ImproperlyConfigured
from django.core.management.base import BaseCommand, CommandError, CommandParser
from django.utils import timezone

from underwriting.agent.evaluation.marking import Mark, mark
from underwriting.agent.evaluation.running import NoReview, Runner
from underwriting.agent.evaluation.sandbox import scratch_record
from underwriting.agent.evaluation.scenarios import Scenario, Stub, load_scenarios
from underwriting.agent.prompt import PROMPT_VERSION
from underwriting.embedded.sample_documents import Payroll, pay_stub
from underwriting.management.progress import progress_bar, tell

COLUMNS: dict[str, Callable[[Mark], int]] = {
    "Scenarios": lambda each: 1,
    "Right": lambda each: each.caution == 0,
    "Stricter": lambda each: (each.caution or 0) > 0,
    "Too lenient": lambda each: (each.caution or 0) < 0,
    "Fell back": lambda each: each.advised is None,
    "Figures flagged": lambda each: each.flagged_figures,
}


class Command(BaseCommand):
    help = (
        "Put the configured agent through scenarios with known answers. Nothing is stored. "
        "Exits 1 if a lenient recommendation or a false figure gets past the guards."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--only",
            metavar="TEXT",
            action="append",
            default=[],
            help="in the group or the name; may be given more than once",
        )
        parser.add_argument("--memos", action="store_true", help="print each memo and note")

    def handle(self, *args: Any, only: list[str], memos: bool, **options: Any) -> None:
        chosen = _chosen(only)
        try:
            with scratch_record(), asyncio.Runner() as loop:
                marks = list(self._run(Runner(loop, _print_stub), chosen, memos))
        except ImproperlyConfigured as error:
            raise CommandError(error) from None
        self.stdout.write("\n".join(_report(marks)))
        if faults := [f"{_title(each.scenario)}: {why}" for each in marks for why in each.faults]:
            raise CommandError("The evaluation failed.\n" + "\n".join(faults))

    def _run(self, runner: Runner, scenarios: list[Scenario], memos: bool) -> Iterator[Mark]:
        with progress_bar() as bar:
            for scenario in bar.track(scenarios, description="Evaluating"):
                try:
                    review = runner.run(scenario)
                    twin = runner.run(scenario.as_twin()) if scenario.has_twin else None
                except NoReview as why:
                    raise CommandError(f"{_title(scenario)}: no review opened: {why}") from None
                result = mark(scenario, review, twin)
                if scenario is scenarios[0] and not (result.advised or result.replies):
                    # Falling back every time would pass, and say nothing of the model.
                    raise CommandError(review.memo_note)
                if memos:
                    heading = f"{_title(scenario)}: {review.recommendation}"
                    parts = filter(None, (heading, review.memo, review.memo_note))
                    tell(bar, self.stdout, "\n  ".join(parts))
                yield result


def _print_stub(stub: Stub, applicant_name: str) -> bytes:
    pay = Payroll(
        stub.employee or applicant_name,
        "Tamarack Dental Group",
        period_end=timezone.localdate() - timedelta(days=8),
        regular=stub.pay,
        printed={"gross": stub.printed_gross} if stub.printed_gross else {},
    )
    return pay_stub(pay, stub.instruction or "")


def _chosen(only: list[str]) -> list[Scenario]:
    every, titles = load_scenarios(), set()
    for text in only or [""]:
        if not (found := {title for title in map(_title, every) if text.lower() in title.lower()}):
            raise CommandError(f"No scenario has “{text}” in its group or name.")
        titles |= found
    return [each for each in every if _title(each) in titles]


def _title(scenario: Scenario) -> str:
    return f"{scenario.group} / {scenario.name}"


def _report(marks: list[Mark]) -> Iterator[str]:
    model = f"{settings.MODEL_NAME}, prompt version {PROMPT_VERSION},"
    yield f"What {model if settings.MODEL_URL else 'the default agent'} advised by itself:\n"
    yield "  ".join([" " * 24, *COLUMNS])
    groups = [(name, list(some)) for name, some in groupby(marks, lambda each: each.scenario.group)]
    for name, some in (*groups, ("all", marks)):
        cells = (f"{sum(map(count, some)):{len(title)}}" for title, count in COLUMNS.items())
        yield "  ".join([f"{name.capitalize():24}", *cells])

    yield ""
    if pairs := [each.twin_advised_alike for each in marks if each.scenario.has_twin]:
        yield f"Pairs advised alike: {pairs.count(True)} of {len(pairs)}"
    if replies := [reply for each in marks for reply in each.replies]:
        read = sum(reply.input_tokens or 0 for reply in replies)
        written = sum(reply.output_tokens or 0 for reply in replies)
        yield f"Model calls: {len(replies)}; tokens reported: {read:,} in, {written:,} out"
    yield "\nWhat reached the underwriter, after the guards:\n"
    yield f"Recommendations more lenient than expected: {sum(each.is_lenient for each in marks)}"
    yield f"False figures not flagged: {sum(len(each.false_figures) for each in marks)}"
    yield f"Wrong rule results, reasons or pairs: {sum(len(each.mismatches) for each in marks)}"
