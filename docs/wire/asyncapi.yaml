asyncapi: 3.0.0
info:
  title: A consumer of settlebatch
  version: "1"
  description: Every message is keyed by payer. The rules are in wire.md.
defaultContentType: application/json
channels:
  batches:
    address: settlement.batches
    messages:
      batch:
        payload: {$ref: batch.schema.json}
        headers:
          type: object
          properties:
            sha256: {type: string}
            signature: {type: string}
            ce_specversion: {const: "1.0"}
            ce_type: {const: settlement.batch.v1}
            ce_source: {type: string}
            ce_id: {type: string}
  receipts:
    address: settlement.receipts
    messages:
      receipt: {payload: {$ref: receipt.schema.json}}
  deadLetters:
    address: settlement.batches.DLT
    messages:
      deadLetter: {payload: {$ref: dead-letter.schema.json}}
operations:
  takeBatch: {action: receive, channel: {$ref: "#/channels/batches"}}
  sendReceipt: {action: send, channel: {$ref: "#/channels/receipts"}}
  giveUp: {action: send, channel: {$ref: "#/channels/deadLetters"}}
