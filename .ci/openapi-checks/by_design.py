"""Hooks for Schemathesis: the findings that follow from the API's design, and a guard for webhooks."""

import re
from typing import Any

import schemathesis
from schemathesis.core.failures import Failure
from schemathesis.openapi.checks import AllowHeaderMismatch, RejectedPositiveData

# A request may fit the document and still be refused with 422, if the fault is in one of these fields.
FIELDS_WITH_RULES_BEYOND_A_SCHEMA = {
    "only what an earlier answer gave is valid": "cursor after before event skip version",
    "it must name something in this book": "payer payers types schedule run batch batch_id order_id",
    "it is trimmed first, or taken in any letter case and several spellings, which a pattern would deny": (
        "status kind held_for reason_code as type date from to month business_date received_from received_to "
        "older_than overlap map decimal encoding person"
    ),
    "an order's rules depend on its currency and its schedule's format, and a released schema may not be narrowed": (
        "id ids new_id amount min_amount max_amount currency payee account payee_account payee_agent reference "
        "settle_on payee_street payee_postcode payee_town payee_country creditor_reference purpose "
        "payee_account_type metadata orders"
    ),
    "whether it is needed depends on another field": "reason",
}

# These refuse for the same reasons, or a combination of fields, without naming a single one.
OPERATIONS_THAT_NAME_NO_FIELD = {
    "a month goes with neither from nor to, and a date has several spellings": (
        "get-report export-orders list-audit list-runs list-orders"
    ),
    "a status is taken in any letter case, and a cursor only from an earlier answer": (
        "list-batches list-run-orders list-screening"
    ),
    "the schedule must be one of this book's": "list-cutoffs get-next",
    "exactly one of three fields must be given": "pause resume",
    "a filter must have a condition": "cancel-orders hold-orders release-orders requeue-orders",
}

# The document can say only that the body is bytes.
OPERATIONS_THAT_READ_A_FILE = "import-run read-bank-status read-bank-statement"


def is_among(name: str, table: dict[str, str]) -> bool:
    return any(name in names.split() for names in table.values())


def field_of(location: str) -> str:
    """Gives amount for body.orders[3].amount, and metadata for body.metadata.cart."""
    return re.sub(r"^\w+\.(orders\[\d+\]\.)?(\w+).*", r"\2", location, flags=re.DOTALL)


def is_rightly_refused(operation: str, problem: dict[str, Any]) -> bool:
    if problem["detail"] == "validation failed":
        # This is how the server says that the document was broken, so it is wrong but for two cases. Schemathesis
        # guesses links, and so passes an order's id for a break's number. And metadata is checked as it is decoded.
        error = problem["errors"][0]
        is_break = operation in ("get-break", "resolve-break") and error["location"] == "path.id"
        return bool(is_break or (operation == "replace-order" and error["message"].startswith("metadata ")))
    if operation in OPERATIONS_THAT_READ_A_FILE.split():
        return problem["code"] in ("malformed_request", "bad_file", "invalid_rows", "invalid")
    if problem["code"] != "invalid":
        return False
    if "errors" in problem:
        return is_among(field_of(problem["errors"][0]["location"]), FIELDS_WITH_RULES_BEYOND_A_SCHEMA)
    return is_among(operation, OPERATIONS_THAT_NAME_NO_FIELD)


@schemathesis.hook
def filter_failure(
    context: schemathesis.HookContext, failure: Failure, case: schemathesis.Case[Any], response: schemathesis.Response
) -> bool:
    """Returns False to drop a finding."""
    if isinstance(failure, RejectedPositiveData):
        return not is_rightly_refused(case.operation.definition.raw["operationId"], response.json())
    if isinstance(failure, AllowHeaderMismatch):
        # GET /v1/orders/bulk/cancel is rightly allowed: it reads the order "cancel" of the payer BULK.
        return not case.path.startswith("/v1/orders/bulk/")
    return True


@schemathesis.hook
def before_call(context: schemathesis.HookContext, case: schemathesis.Case[Any], kwargs: dict[str, Any]) -> None:
    """Keeps a URL that was made up from the server, even if an argument has overridden schemathesis.toml."""
    if case.method.upper() == "POST" and case.path in ("/v1/webhooks", "/v1/webhooks/{id}/update"):
        raise RuntimeError(f"POST {case.path} would have the server call a URL that was made up")
