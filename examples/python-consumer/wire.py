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


class RefusedError(Exception):
    """A message that no retry mends. Its text is the dead letter's error_type."""


@dataclass(frozen=True)
class Order:
    id: str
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


def read(key: bytes, value: bytes, headers: Mapping[str, str], source: str, trusted: Sequence[Ed25519PublicKey]) -> Batch:
    sha256 = digest(value)
    if trusted and not any(_signed(k, sha256, headers.get("signature", "")) for k in trusted):
        raise RefusedError("bad_signature")
    if headers.get("sha256", sha256).lower() != sha256:
        raise RefusedError("sha256_mismatch")
    try:
        batch = _decode(json.loads(value.decode(), object_pairs_hook=_unique))
    except (ValueError, KeyError, TypeError, RecursionError):
        raise RefusedError("invalid_batch") from None  # The cause could quote an order.
    if key != batch.payer.encode():
        raise RefusedError("key_mismatch")
    if batch.source != source:
        raise RefusedError("wrong_source")
    return batch


def _signed(key: Ed25519PublicKey, sha256: str, signature: str) -> bool:
    try:
        key.verify(base64.b64decode(signature, validate=True), f"{SCHEMA}\n{sha256}".encode())
    except (InvalidSignature, ValueError):
        return False
    return True


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    members = dict(pairs)
    if len(members) != len(pairs):
        raise ValueError
    return members


def _text(value: object, pattern: str = r"[^\x00-\x1f\ud800-\udfff]{1,140}") -> str:
    if not isinstance(value, str) or not re.fullmatch(pattern, value):
        raise ValueError
    return value


def _number(value: object) -> int:
    if type(value) is not int or value < 1:
        raise ValueError
    return value


def _amount(value: object) -> Decimal:
    amount = Decimal(_text(value, r"[0-9]{1,18}(\.[0-9]{1,4})?"))
    if not amount:
        raise ValueError
    return amount


def _decode(m: Any) -> Batch:
    orders = [Order(_text(o["id"]), _number(o.get("attempt", 1)), _text(o["payee"]), _amount(o["amount"])) for o in m["orders"]]
    batch = Batch(_text(m["source"]), _text(m["id"]), _text(m["payer"]), _text(m["currency"], "[A-Z]{3}"), orders)
    counts = {_number(m["count"]), len(orders), len({order.id for order in orders})}
    if m["schema"] != SCHEMA or batch.id != f"{batch.payer}-{_number(m['sequence'])}" or len(counts) != 1:
        raise ValueError
    if _amount(m["total"]) != batch.total:
        raise ValueError
    return batch
