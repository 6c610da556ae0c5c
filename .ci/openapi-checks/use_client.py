"""Does what a shop does, through nothing but the client that .ci/openapi has generated into the package `client`."""

import json
import os
import subprocess
import sys
import threading
import time
import uuid
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import TypeVar

from client import AuthenticatedClient, models
from client.api.default import (
    add_webhook,
    cancel_order,
    get_batch,
    list_events,
    list_orders,
    submit_order,
    submit_orders,
    update_webhook,
)

T = TypeVar("T")

PAYER = "SHOP"
PATIENCE_SECONDS = 60

api = AuthenticatedClient(
    base_url="http://" + os.environ["SETTLEBATCH_LISTEN"],
    token=os.environ["SETTLEBATCH_API_KEY"],
    raise_on_unexpected_status=True,
)


def expect(got: object, want: object) -> None:
    if got != want:
        raise AssertionError(f"got {got!r}, want {want!r}")


def as_a(kind: type[T], answer: object) -> T:
    if not isinstance(answer, kind):
        raise TypeError(f"got {answer!r}, want a {kind.__name__}")
    return answer


def wait_for(what: str, has_happened: Callable[[], bool]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not has_happened():
        if time.monotonic() > deadline:
            sys.exit(f"waited in vain for {what}")
        time.sleep(0.1)


def new_order(number: int) -> models.OrderFields:
    metadata = models.OrderFieldsMetadataType0.from_dict({"cart": f"c-{number}", "note": "für Zoë"})
    return models.OrderFields(
        id=str(uuid.uuid4()), payer=PAYER, payee="Ana", amount=f"{number}.25", currency="EUR", metadata=metadata
    )


def essentials(order: dict[str, object]) -> tuple[object, ...]:
    return tuple(order[field] for field in ("id", "amount", "currency", "metadata"))


def submit(orders: list[models.OrderFields]) -> None:
    """Sends the first order alone, twice, and the others as a bulk."""
    first = submit_order.sync_detailed(client=api, body=orders[0])
    repeat = submit_order.sync_detailed(client=api, body=orders[0])
    expect((first.status_code, repeat.status_code), (201, 200))
    expect(repeat.parsed, first.parsed)
    expect(essentials(as_a(models.AcceptedOrder, first.parsed).to_dict()), essentials(orders[0].to_dict()))

    bulk = as_a(models.AcceptedBulk, submit_orders.sync(client=api, body=models.Bulk(orders=orders[1:])))
    expect(bulk.totals, [models.Total(currency="EUR", orders=4, total="15.00")])


def read_a_conflict(order: models.OrderFields) -> None:
    changed = models.OrderFields.from_dict(order.to_dict() | {"amount": "99.00"})
    answer = submit_order.sync_detailed(client=api, body=changed)
    problem = as_a(models.ErrorModel, answer.parsed)
    expect((problem.code, problem.request_id), ("order_conflict", answer.headers["X-Request-Id"]))


def list_in_pages(orders: list[models.OrderFields]) -> None:
    pages = [as_a(models.OrderPage, list_orders.sync(client=api, payer=PAYER, limit=2))]
    while isinstance(cursor := pages[-1].next_, str):
        pages.append(as_a(models.OrderPage, list_orders.sync(client=api, payer=PAYER, limit=2, cursor=cursor)))
    expect([len(page.orders) for page in pages], [2, 2, 1])
    listed = {order.id: essentials(order.to_dict()) for page in pages for order in page.orders}
    expect(listed, {order.id: essentials(order.to_dict()) for order in orders})


def cancel_one_and_pay_the_others(orders: list[models.OrderFields]) -> None:
    why = models.Justification(reason="the customer asked")
    expect(as_a(models.Order, cancel_order.sync(PAYER, orders[0].id, client=api, body=why)).status, "CANCELLED")
    subprocess.run(["settlebatch", "close", "--reason", "a check"], check=True, stdout=subprocess.DEVNULL)
    too_late = cancel_order.sync(PAYER, orders[1].id, client=api, body=why)
    expect(as_a(models.ErrorModel, too_late).code, "already_batched")
    expect(as_a(models.BatchDetail, get_batch.sync(f"{PAYER}-1", client=api)).total, "15.00")


def read_events(orders: list[models.OrderFields]) -> list[models.BookEvent]:
    events: list[models.BookEvent] = []

    def read_on() -> bool:
        after = events[-1].id if events else ""
        events.extend(as_a(models.EventPage, list_events.sync(client=api, after=after, limit=4)).events)
        return any(event.type_ == "batch.consumed" for event in events)

    wait_for("the event batch.consumed", read_on)
    of_orders = [(e.type_, essentials(e.data.to_dict())) for e in events if e.type_.startswith("order.")]
    received = [("order.received", essentials(order.to_dict())) for order in orders]
    expect(sorted(of_orders[:-1]), sorted(received))  # A bulk's orders are stored in no promised order.
    expect(of_orders[-1], ("order.cancelled", essentials(orders[0].to_dict())))
    return events


def receive_webhooks(events: list[models.BookEvent]) -> None:
    """Leaves the endpoint "shop" for Schemathesis to work on. Its port is then closed."""
    received: list[str] = []

    class Receiver(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            received.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["id"])
            self.send_response(204)
            self.end_headers()

        def log_message(self, *_: object) -> None:
            pass

    receiver = HTTPServer(("127.0.0.1", 0), Receiver)
    threading.Thread(target=receiver.serve_forever, daemon=True).start()
    url = f"http://127.0.0.1:{receiver.server_port}/events"
    add_webhook.sync(client=api, body=models.NewWebhook(name="shop", url=url, from_="first"))
    wait_for("the webhooks", lambda: len(received) >= len(events))
    expect(received[: len(events)], [event.id for event in events])

    updated = update_webhook.sync("shop", client=api, body=models.UpdateWebhookRequestBody(types=["order.*"]))
    expect(as_a(models.WebhookEndpoint, updated).types, ["order.*"])


def main() -> None:
    orders = [new_order(number) for number in range(1, 6)]
    submit(orders)
    read_a_conflict(orders[0])
    list_in_pages(orders)
    cancel_one_and_pay_the_others(orders)
    events = read_events(orders)
    receive_webhooks(events)
    print(f"It submitted and listed {len(orders)} orders, and read {len(events)} events.")


if __name__ == "__main__":
    main()
