import base64
import json
import unittest
from decimal import Decimal
from pathlib import Path

import jsonschema
from confluent_kafka import Producer
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey

import wire

SPEC = Path(__file__).parents[2] / "docs" / "wire"
VECTORS = json.loads((SPEC / "vectors.json").read_text(encoding="utf-8"))


class Vectors(unittest.TestCase):
    def test_batches(self):
        trusted = [Ed25519PublicKey.from_public_bytes(base64.b64decode(VECTORS["public_key"]))]
        for case in VECTORS["batches"]:
            with self.subTest(case["name"]):
                try:
                    batch = wire.read(case["key"].encode(), case["value"].encode(), case["headers"], "default", trusted)
                    got = (len(batch.orders), batch.total)
                    if "ids" in case:
                        self.assertEqual([order.id for order in batch.orders], case["ids"])
                except wire.RefusedError as refusal:
                    got = str(refusal)
                self.assertEqual(got, case.get("error_type") or (case["count"], Decimal(case["total"])))

    def test_schemas(self):
        examples = {
            "batch": [json.loads(case["value"]) for case in VECTORS["batches"] if "error_type" not in case],
            "receipt": [VECTORS["receipt"]],
            "dead-letter": [VECTORS["dead_letter"]],
        }
        for name, messages in examples.items():
            schema = json.loads((SPEC / f"{name}.schema.json").read_text())
            for message in messages:
                jsonschema.validate(message, schema)

    def test_partitions(self):
        got = {}

        def on_delivery(_, message):
            got[message.key().decode()] = message.partition()

        producer = Producer({"test.mock.num.brokers": 1, "partitioner": "murmur2", "log_level": 0})
        for key in VECTORS["partitions_of_12"]:
            producer.produce("t", b"", key, on_delivery=on_delivery)
        producer.flush(30)
        # A topic of librdkafka's own mock cluster has four partitions.
        want = {key: partition % 4 for key, partition in VECTORS["partitions_of_12"].items()}
        self.assertEqual(got, want)
