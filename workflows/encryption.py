"""Encrypting everything that Temporal stores for us: payloads, and failures' messages too.

Only the fixed phrases in `progress` are left readable, for Temporal's UI.
"""

import json
import logging
import os
from collections.abc import Sequence
from copy import deepcopy
from functools import cache
from hashlib import sha256

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from temporalio.api.common.v1 import Payload
from temporalio.api.failure.v1 import Failure
from temporalio.contrib.pydantic import PydanticPayloadConverter
from temporalio.converter import (
    DataConverter,
    DefaultFailureConverterWithEncodedAttributes,
    PayloadCodec,
    PayloadConverter,
)

from workflows.progress import PHRASES

log = logging.getLogger(__name__)

ENCODING = b"binary/encrypted"
NONCE_BYTES = 12
_PHRASES = {json.dumps(phrase).encode() for phrase in PHRASES}
_DESCRIPTION = b"temporal.api.sdk.v1.WorkflowMetadata"  # its signal's name and its present phrase


class Encryption(PayloadCodec):
    """AES-256-GCM. The first secret encrypts; any of them decrypts, so keys can rotate."""

    def __init__(self, secrets: Sequence[str]) -> None:
        keys = [HKDF(SHA256(), 32, None, b"payloads").derive(each.encode()) for each in secrets]
        self._ciphers = {sha256(key).hexdigest()[:8].encode(): AESGCM(key) for key in keys}
        self._key_id = next(iter(self._ciphers))

    async def encode(self, payloads: Sequence[Payload]) -> list[Payload]:
        return [each if _is_for_the_ui(each) else self._encrypt(each) for each in payloads]

    async def decode(self, payloads: Sequence[Payload]) -> list[Payload]:
        return [self._decrypt(payload) for payload in payloads]

    def _encrypt(self, payload: Payload) -> Payload:
        nonce = os.urandom(NONCE_BYTES)
        sealed = self._ciphers[self._key_id].encrypt(nonce, payload.SerializeToString(), None)
        return Payload(metadata={"encoding": ENCODING, "key": self._key_id}, data=nonce + sealed)

    def _decrypt(self, payload: Payload) -> Payload:
        """Returns a payload that cannot be decrypted as it is, so only code that reads it fails.

        If this raised, one malformed Signal would stop its workflow for good, though nothing reads
        it.
        """
        if not is_encrypted(payload):
            # Anyone who can reach Temporal could have written it.
            log.warning("A payload was refused, because it is not encrypted")
            return Payload(metadata={"encoding": ENCODING})
        nonce, sealed = payload.data[:NONCE_BYTES], payload.data[NONCE_BYTES:]
        try:
            cipher = self._ciphers[payload.metadata.get("key", b"")]
            return Payload.FromString(cipher.decrypt(nonce, sealed, None))
        except (KeyError, ValueError, InvalidTag):
            log.error("A payload is damaged, or its key is not in UNDERWRITING_PAYLOAD_KEYS")
            return payload


def _is_for_the_ui(payload: Payload) -> bool:
    return payload.data in _PHRASES or payload.metadata.get("messageType") == _DESCRIPTION


def is_encrypted(payload: Payload) -> bool:
    return payload.metadata.get("encoding") == ENCODING


class EncryptedFailures(DefaultFailureConverterWithEncodedAttributes):
    """A failure's message is stored and shown, so only an encrypted one is believed."""

    def from_failure(self, failure: Failure, payload_converter: PayloadConverter) -> BaseException:
        if failure.HasField("application_failure_info"):
            failure = deepcopy(failure)
            failure.message = "an unreadable failure"  # unless the encrypted one replaces it
        return super().from_failure(failure, payload_converter)


def data_converter(secrets: Sequence[str]) -> DataConverter:
    return DataConverter(
        # The SDK asks for a new converter many times in each case, and each would have to build its
        # validators again. So it gets the same one every time.
        payload_converter_class=cache(PydanticPayloadConverter),  # type: ignore[arg-type]
        payload_codec=Encryption(secrets),
        failure_converter_class=EncryptedFailures,
    )
