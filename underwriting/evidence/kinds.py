"""Each kind of evidence, declared once with its schema and the providers that it may come from."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.utils.module_loading import import_string

from underwriting.lending.evidence import CreditReport, IncomeReport, Report
from underwriting.models import Tool

if TYPE_CHECKING:
    from underwriting.evidence.provider import Provider

# By name, because a provider's own module imports this one.
SMARTAPI = "underwriting.evidence.smartapi.provider.SmartApi"
GATEWAY = "underwriting.evidence.gateway.Gateway"
SUPPLIED_FIGURES = "underwriting.evidence.supplied.SuppliedFigures"


@dataclass(frozen=True)
class EvidenceKind:
    tool: Tool  # the name that its reports are stored under
    schema: type[Report]
    providers: tuple[str, ...]  # the first that is configured is used

    @property
    def provider(self) -> "type[Provider]":
        providers: map[type[Provider]] = map(import_string, self.providers)
        return next(provider for provider in providers if provider.is_configured())


KINDS: dict[str, EvidenceKind] = {
    kind.tool.value: kind
    for kind in (
        EvidenceKind(Tool.CREDIT, CreditReport, (SMARTAPI, GATEWAY, SUPPLIED_FIGURES)),
        EvidenceKind(Tool.INCOME, IncomeReport, (GATEWAY, SUPPLIED_FIGURES)),
    )
}


def configured_providers() -> "dict[str, Provider]":
    """For a worker, by kind. Raises ImproperlyConfigured."""
    chosen = {name: kind.provider for name, kind in KINDS.items()}
    # One of each, so that a provider of two kinds has one limit on its calls.
    started = {provider: provider() for provider in set(chosen.values())}
    return {name: started[provider] for name, provider in chosen.items()}
