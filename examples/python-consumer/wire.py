"""Reads and checks a batch message, as docs/wire.md describes it."""

import base64
import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from cryptography.exceptions import InvalidSignature
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

SCHEMA = "settlement.batch.v1"

# Text has 1 to 140 characters, and no control character or lone surrogate.
_TEXT = r"[^\x00-\x1f\ud800-\udfff]{1,140}"
_AMOUNT = r"[0-9]{1,18}(\.[0-9]{1,4})?"
_CURRENCY = r"[A-Z]{3}"


class RefusedError(Exception):
    """A message that no retry can fix. Its text is the dead letter's error_type."""


@dataclass(frozen=True)
class Order:
    id: str
    """As its sender gave it, with up to 64 characters."""
    short_id: str
    """The one to give a bank, with up to 35."""
    attempt: int
    payee: str
    amount: Decimal


@dataclass(frozen=True)
class Batch:
    source: str
    id: str
    payer: str
    currency: str
    orders: list[Order]

    @property
    def total(self) -> Decimal:
        return sum((order.amount for order in self.orders), Decimal(0))


def digest(value: bytes) -> str:
    return hashlib.sha256(value).hexdigest()


def read(
    key: bytes,
    value: bytes,
    headers: Mapping[str, str],
    source: str,
    trusted: Sequence[Ed25519PublicKey],
) -> Batch:
    """Raises RefusedError for a message that fails a check. With no trusted keys, it needs no signature."""
    sha256 = digest(value)
    signature = headers.get("signature", "")
    signed = any(_signed_by(signer, sha256, signature) for signer in trusted)
    if trusted and not signed:
        raise RefusedError("bad_signature")
    if headers.get("sha256", sha256).lower() != sha256:
        raise RefusedError("sha256_mismatch")
    try:
        document = json.loads(value.decode(), object_pairs_hook=_without_repeated_names)
        batch = _batch(document)
    except (ValueError, KeyError, TypeError, RecursionError):
        raise RefusedError("invalid_batch") from None  # The cause could quote an order.
    if key != batch.payer.encode():
        raise RefusedError("key_mismatch")
    if batch.source != source:
        raise RefusedError("wrong_source")
    return batch


def _signed_by(key: Ed25519PublicKey, sha256: str, signature: str) -> bool:
    try:
        key.verify(base64.b64decode(signature, validate=True), f"{SCHEMA}\n{sha256}".encode())
    except (InvalidSignature, ValueError):
        return False
    return True


def _without_repeated_names(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) != len(pairs):
        raise ValueError
    return members


def _text(value: object, pattern: str = _TEXT) -> str:
    if not isinstance(value, str) or not re.fullmatch(pattern, value):
        raise ValueError
    return value


def _number(value: object) -> int:
    # isinstance would let True pass as 1.
    if type(value) is not int or value < 1:
        raise ValueError
    return value


def _amount(value: object) -> Decimal:
    amount = Decimal(_text(value, _AMOUNT))
    if amount == 0:
        raise ValueError
    return amount


def _order(document: Any) -> Order:
    return Order(
        id=_text(document.get("full_id", document["id"])),
        short_id=_text(document["id"]),
        attempt=_number(document.get("attempt", 1)),
        payee=_text(document["payee"]),
        amount=_amount(document["amount"]),
    )


def _batch(document: Any) -> Batch:
    batch = Batch(
        source=_text(document["source"]),
        id=_text(document["id"]),
        payer=_text(document["payer"]),
        currency=_text(document["currency"], _CURRENCY),
        orders=[_order(order) for order in document["orders"]],
    )
    sequence = _number(document["sequence"])
    distinct_ids = {order.short_id for order in batch.orders}
    _require(document["schema"] == SCHEMA)
    _require(batch.id == f"{batch.payer}-{sequence}")
    _require(_number(document["count"]) == len(batch.orders))
    _require(len(distinct_ids) == len(batch.orders))
    _require(_amount(document["total"]) == batch.total)
    return batch


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError
