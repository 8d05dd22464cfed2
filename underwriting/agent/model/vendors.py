"""Choosing how to speak to the configured model, from what the library knows of it."""

import re
from typing import Any
from urllib.parse import urlsplit

import httpx2
from django.conf import settings
from openai import AsyncOpenAI
from pydantic_ai.models import Model
from pydantic_ai.models.openai import (
    OpenAIChatModel,
    OpenAIChatModelSettings,
    OpenAIResponsesModel,
    OpenAIResponsesModelSettings,
)
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers.azure import AzureProvider
from pydantic_ai.providers.openai import OpenAIProvider
from pydantic_ai.providers.openai_compatible import OpenAICompatibleProvider

AZURE_HOSTS = (".azure.com", ".azure.us", ".azure-api.net")
OPENAI_HOSTS = (".openai.com",)


def library_model(connection: httpx2.AsyncClient) -> Model:
    name, host = settings.MODEL_NAME, urlsplit(settings.MODEL_URL).hostname or ""
    no_tools_on_chat = _refuses_tools_on_chat(name)
    provider = OpenAICompatibleProvider(
        "azure" if host.endswith(AZURE_HOSTS) else "openai-compatible",
        # The connection signs in. The key given here keeps the client from looking for one.
        openai_client=AsyncOpenAI(
            base_url=settings.MODEL_URL, api_key="unused", max_retries=0, http_client=connection
        ),
        profile=OpenAIModelProfile(
            json_schema_transformer=None,  # The tools are sent as the record holds them.
            openai_chat_supports_max_completion_tokens=_takes_max_completion_tokens(name, host),
        ),
    )
    # Current Claude models refuse to be forced, and an endpoint's name need not say what it serves.
    tool_choice = "required" if settings.MODEL_FORCE_TOOLS else "auto"
    common: Any = {"max_tokens": settings.MODEL_MAX_TOKENS, "tool_choice": tool_choice}

    if (settings.MODEL_API or ("responses" if no_tools_on_chat else "chat")) == "responses":
        # The record holds the conversation, so the provider is asked to keep none of it.
        unkept = OpenAIResponsesModelSettings(openai_store=False, openai_send_reasoning_ids=False)
        return OpenAIResponsesModel(name, provider=provider, settings=common | unkept)
    if no_tools_on_chat:
        common |= OpenAIChatModelSettings(openai_reasoning_effort="none")
    return OpenAIChatModel(name, provider=provider, settings=common)


def _refuses_tools_on_chat(name: str) -> bool:
    """Newer OpenAI models take tools on Chat Completions only with reasoning off, if at all."""
    # Gateways add a prefix and may drop the dot: databricks-gpt-5-6-terra is gpt-5.6-terra.
    openai_name = re.sub(r"^gpt-(\d)-(\d)\b", r"gpt-\1.\2", name[max(name.find("gpt-"), 0) :])
    known = OpenAIProvider.model_profile(openai_name) or {}
    return bool(
        known.get("openai_chat_function_tools_require_reasoning_off")
        and known.get("thinking_enabled_by_default")
    )


def _takes_max_completion_tokens(name: str, host: str) -> bool:
    """OpenAI's reasoning models refuse `max_tokens`, the only name that most servers know."""
    if host.endswith(AZURE_HOSTS):
        at_azure = AzureProvider.model_profile(name) or {}
        return bool(at_azure.get("openai_chat_supports_max_completion_tokens", True))
    known = OpenAIProvider.model_profile(name) or {}
    return host.endswith(OPENAI_HOSTS) or bool(known.get("openai_supports_reasoning"))
