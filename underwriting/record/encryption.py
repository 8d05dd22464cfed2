"""Encrypting identifiers and credit reports before they reach the database.

Each row has a key of its own, which is stored beside it, wrapped in the installation's. So a
change of the installation's key rewrites only those wrapped keys, and never the encrypted
content that the audit trail vouches for.
"""

from base64 import urlsafe_b64encode
from functools import cache

from cryptography.fernet import Fernet, InvalidToken, MultiFernet
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.kdf.hkdf import HKDF
from django.conf import settings


class CannotDecrypt(Exception):
    def __init__(self) -> None:
        super().__init__(
            "its key is in neither UNDERWRITING_DATA_KEYS nor UNDERWRITING_AUDIT_KEYS, "
            "or it was changed"
        )


def new_key() -> str:
    """A row's key, wrapped."""
    return _installation_keys().encrypt(Fernet.generate_key()).decode()


def encrypt(wrapped_key: str, content: bytes) -> str:
    return Fernet(_unwrapped(wrapped_key)).encrypt(content).decode()


def decrypt(wrapped_key: str, encrypted: str) -> bytes:
    try:
        return Fernet(_unwrapped(wrapped_key)).decrypt(encrypted)
    except (InvalidToken, ValueError):
        raise CannotDecrypt from None


def rewrapped(wrapped_key: str) -> str:
    """The same key of a row, wrapped in the installation's first key."""
    return _installation_keys().encrypt(_unwrapped(wrapped_key)).decode()


def _unwrapped(wrapped_key: str) -> bytes:
    try:
        return _installation_keys().decrypt(wrapped_key)
    except (InvalidToken, ValueError):
        raise CannotDecrypt from None


def _installation_keys() -> MultiFernet:
    """The data keys, and then the audit keys, which are used if no data key is set.

    An installation must keep its audit keys for good anyway, so they are a safe default.
    """
    return MultiFernet(map(_derived, (*settings.DATA_KEYS, *settings.AUDIT_KEYS)))


@cache
def _derived(secret: str) -> Fernet:
    key = HKDF(SHA256(), 32, None, b"data at rest").derive(secret.encode())
    return Fernet(urlsafe_b64encode(key))
