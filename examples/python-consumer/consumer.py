"""Posts each batch to a ledger table, once.

An outage of PostgreSQL or Kafka ends the process with its offset uncommitted. Have it restarted.
"""

import json
import logging
import os
import signal
import threading
from datetime import UTC, datetime
from pathlib import Path

import psycopg
import redis
from confluent_kafka import Consumer, KafkaError, KafkaException, Message, Producer
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from cryptography.hazmat.primitives.serialization import load_pem_public_key

import wire

GROUP = os.environ.get("GROUP", "ledger")
TOPIC = os.environ.get("TOPIC", "settlement.batches")
RECEIPTS_TOPIC = os.environ.get("RECEIPTS_TOPIC", "settlement.receipts")
DEAD_LETTER_TOPIC = os.environ.get("DEAD_LETTER_TOPIC", TOPIC + ".DLT")
SOURCE = os.environ.get("SOURCE", "default")
log = logging.getLogger(GROUP)


def trusted_key(path: str) -> Ed25519PublicKey:
    key = load_pem_public_key(Path(path).read_bytes())
    if not isinstance(key, Ed25519PublicKey):
        raise TypeError(f"{path} is not an Ed25519 key")
    return key


class Ledger:
    def __init__(self) -> None:
        self.db = psycopg.connect(os.environ["DATABASE_URL"], autocommit=True, connect_timeout=5)
        self.db.execute("set statement_timeout = '60s'; set idle_in_transaction_session_timeout = '60s'")
        self.cache = redis.Redis.from_url(os.environ["REDIS_URL"], socket_timeout=0.5, socket_connect_timeout=0.5)
        self.trusted = [trusted_key(path) for path in os.environ.get("TRUSTED_KEYS", "").split(",") if path]
        self.producer = Producer(
            {
                "bootstrap.servers": os.environ["KAFKA_BROKERS"],
                "enable.idempotence": True,
                "partitioner": "murmur2",
                "message.timeout.ms": 30_000,
            }
        )

    def handle(self, message: Message) -> None:
        key, value = message.key() or b"", message.value() or b""
        headers = {n: v.decode(errors="replace") for n, v in dict(message.headers() or []).items() if isinstance(v, bytes)}
        sha256 = wire.digest(value)
        about = {"group": GROUP, "sha256": sha256}
        try:
            batch = wire.read(key, value, headers, SOURCE, self.trusted)
            self.take(batch, sha256)
            about |= {"source": batch.source, "batch_id": batch.id}
            result = {"outcome": "done", "count": len(batch.orders), "total": f"{batch.total:f}"}
        except wire.RefusedError as refusal:
            about |= {"source": headers.get("ce_source", ""), "batch_id": headers.get("ce_id", "")}
            place = {"topic": TOPIC, "partition": message.partition(), "offset": message.offset(), "attempt": 1}
            why = {"error_type": str(refusal), "error_message": str(refusal), "time": datetime.now(UTC).isoformat()}
            self.send(DEAD_LETTER_TOPIC, key, {"schema": "settlement.dead_letter.v1", **about, **place, **why})
            result = {"outcome": "dead_lettered", "count": 0, "total": "0"}
        if about["batch_id"]:
            self.send(RECEIPTS_TOPIC, key, {"schema": "settlement.receipt.v1", **about, **result})
        log.info("batch %r: %s", about["batch_id"], result["outcome"])

    def take(self, batch: wire.Batch, sha256: str) -> None:
        seen = f"dedup:{GROUP}:{sha256}"
        try:
            if self.cache.get(seen) == b"done":
                return
        except redis.RedisError as error:
            log.warning("Redis failed; the inbox answers alone: %s", error)
        self.post_once(batch, sha256)
        # Only after the commit: a key set any sooner would, after a crash, drop every redelivery.
        try:
            self.cache.set(seen, "done", ex=24 * 3600)
        except redis.RedisError as error:
            log.warning("Redis failed: %s", error)

    def post_once(self, batch: wire.Batch, sha256: str) -> None:
        name = (GROUP, batch.source, batch.id)
        with self.db.transaction(), self.db.cursor() as db:
            db.execute(
                "insert into settlement_consumer.inbox (consumer_group, source, batch_id, sha256, owner)"
                " values (%s, %s, %s, %s, 'python') on conflict do nothing",
                (*name, sha256),
            )
            if db.rowcount == 1:
                db.execute(
                    "select from settlement_consumer.holds where (consumer_group, source, payer) = (%s, %s, %s) and released_at is null",
                    (GROUP, batch.source, batch.payer),
                )
                if db.rowcount:
                    raise wire.RefusedError("payer_held")  # This rolls the inbox row back.
                rows = [(GROUP, batch.id, o.id, o.attempt, o.payee, o.amount, batch.currency) for o in batch.orders]
                db.executemany("insert into ledger values (%s, %s, %s, %s, %s, %s, %s)", rows)
                return
            db.execute("select sha256 from settlement_consumer.inbox where (consumer_group, source, batch_id) = (%s, %s, %s)", name)
            [(known,)] = db.fetchall()
            if known == sha256:
                return
            db.execute(
                "insert into settlement_consumer.holds (consumer_group, source, batch_id, payer, known_sha256, other_sha256)"
                " values (%s, %s, %s, %s, %s, %s) on conflict do nothing",
                (*name, batch.payer, known, sha256),
            )
        raise wire.RefusedError("conflict")  # Only now, so that the hold is committed.

    def send(self, topic: str, key: bytes, value: dict[str, object]) -> None:
        answers: list[KafkaError | None] = []
        self.producer.produce(topic, json.dumps(value).encode(), key, on_delivery=lambda error, _: answers.append(error))
        self.producer.flush(40)
        if answers != [None]:
            raise KafkaException(f"{topic} gave no acknowledgment: {answers}")


def main() -> None:
    logging.basicConfig(level=logging.INFO)
    stop = threading.Event()
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    ledger = Ledger()
    consumer = Consumer(
        {
            "bootstrap.servers": os.environ["KAFKA_BROKERS"],
            "group.id": GROUP,
            "auto.offset.reset": "earliest",
            "enable.auto.offset.store": False,
            "session.timeout.ms": 10_000,
        }
    )
    consumer.subscribe([TOPIC])
    try:
        while not stop.is_set():
            if (message := consumer.poll(1)) is None:
                continue
            if message.error():
                raise KafkaException(message.error())
            ledger.handle(message)
            consumer.store_offsets(message)  # Last, after the effect and the receipt.
    finally:
        consumer.close()


if __name__ == "__main__":
    main()
