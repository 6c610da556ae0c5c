# Each alert is quiet at 30 minutes, and firing at 59.
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - series: 'settlebatch_oldest_unpublished_seconds'
        values: 0x40 130x20
    alert_rule_test:
      - {alertname: BatchNotPublished, eval_time: 30m}
      - alertname: BatchNotPublished
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: page}
            exp_annotations:
              summary: "A batch has not reached Kafka for two minutes."
              runbook: docs/monitoring.md#batchnotpublished

  - interval: 1m
    input_series:
      - series: 'settlebatch_oldest_unconfirmed_seconds'
        values: 500x40 700x20
    alert_rule_test:
      - {alertname: BatchNotConfirmed, eval_time: 30m}
      - alertname: BatchNotConfirmed
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: page}
            exp_annotations:
              summary: "A published batch has had no receipt for ten minutes."
              runbook: docs/monitoring.md#batchnotconfirmed

  - interval: 1m
    input_series:
      - series: 'settlebatch_missed_cutoffs'
        values: 0x40 1x20
    alert_rule_test:
      - {alertname: CutoffMissed, eval_time: 30m}
      - alertname: CutoffMissed
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: page}
            exp_annotations:
              summary: "A cutoff passed with no scheduler, and its orders join the next window."
              runbook: docs/monitoring.md#cutoffmissed

  - interval: 1m
    input_series:
      - series: 'settlebatch_dependency_up{dependency="postgresql"}'
        values: 1x40 0x20
    alert_rule_test:
      - {alertname: SchedulerSilent, eval_time: 30m}
      - alertname: SchedulerSilent
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: page}
            exp_annotations:
              summary: "No serve is closing windows, or none can read the book."
              runbook: docs/monitoring.md#schedulersilent

  - interval: 1m
    input_series:
      - series: 'settlebatch_overdue_orders_seconds'
        values: 20x40 400x20
    alert_rule_test:
      - {alertname: OrdersOverdue, eval_time: 30m}
      - alertname: OrdersOverdue
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: page}
            exp_annotations:
              summary: "Orders are still pending five minutes after their cutoff."
              runbook: docs/monitoring.md#ordersoverdue

  - interval: 1m
    input_series:
      - series: 'settlebatch_frozen_payers'
        values: 0x40 1x20
    alert_rule_test:
      - {alertname: PayerFrozen, eval_time: 30m}
      - alertname: PayerFrozen
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: page}
            exp_annotations:
              summary: "The topic has batches that the book doesn't know."
              runbook: docs/monitoring.md#payerfrozen

  - interval: 1m
    input_series:
      - series: 'settlebatch_consumer_lag_batches{group="g"}'
        values: 5x40 200x20
    alert_rule_test:
      - {alertname: ConsumerLag, eval_time: 30m}
      - alertname: ConsumerLag
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: ticket, group: g}
            exp_annotations:
              summary: "A required group is more than a hundred batches behind."
              runbook: docs/monitoring.md#consumerlag

  - interval: 1m
    input_series:
      - series: 'settlebatch_consumer_rebalances_total{group="g"}'
        values: 1x40 1+2x20
    alert_rule_test:
      - {alertname: Rebalancing, eval_time: 30m}
      - alertname: Rebalancing
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: ticket, group: g}
            exp_annotations:
              summary: "A consumer group keeps rebalancing."
              runbook: docs/monitoring.md#rebalancing

  - interval: 1m
    input_series:
      - series: 'settlebatch_consumer_longest_attempt_seconds{group="g"}'
        values: 2x40 30x20
    alert_rule_test:
      - {alertname: HandlerTooSlow, eval_time: 30m}
      - alertname: HandlerTooSlow
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: ticket, group: g}
            exp_annotations:
              summary: "A handler is running past the rebalance timeout."
              runbook: docs/monitoring.md#handlertooslow

  - interval: 1m
    input_series:
      - series: 'settlebatch_consumer_failed_offset_commits_total{group="g"}'
        values: 0x40 0+1x20
    alert_rule_test:
      - {alertname: OffsetCommitsFail, eval_time: 30m}
      - alertname: OffsetCommitsFail
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: ticket, group: g}
            exp_annotations:
              summary: "A consumer can't commit its offsets."
              runbook: docs/monitoring.md#offsetcommitsfail

  - interval: 1m
    input_series:
      - series: 'settlebatch_consumer_attempts_total{group="g",outcome="duplicate_inbox"}'
        values: 0+1x40 40+10x20
    alert_rule_test:
      - {alertname: Duplicates, eval_time: 30m}
      - alertname: Duplicates
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: ticket, group: g}
            exp_annotations:
              summary: "Many duplicates are being dropped."
              runbook: docs/monitoring.md#duplicates

  - interval: 1m
    input_series:
      - series: 'settlebatch_consumer_expired_leases_total{group="g"}'
        values: 0x50 1x10
    alert_rule_test:
      - {alertname: LeaseExpired, eval_time: 30m}
      - alertname: LeaseExpired
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: ticket, group: g}
            exp_annotations:
              summary: "A consumer stopped responding while it was processing a batch."
              runbook: docs/monitoring.md#leaseexpired

  - interval: 1m
    input_series:
      - series: 'settlebatch_consumer_attempts_total{group="g",outcome="dead_lettered"}'
        values: 0x50 1x10
    alert_rule_test:
      - {alertname: DeadLetter, eval_time: 30m}
      - alertname: DeadLetter
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: page}
            exp_annotations:
              summary: "A consumer gave up on a message."
              runbook: docs/monitoring.md#deadletter

  - interval: 1m
    input_series:
      - series: 'settlebatch_consumer_sequence_gaps_total{group="g"}'
        values: 0x50 1x10
    alert_rule_test:
      - {alertname: SequenceGap, eval_time: 30m}
      - alertname: SequenceGap
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: ticket, group: g}
            exp_annotations:
              summary: "A batch took effect before the one that it follows."
              runbook: docs/monitoring.md#sequencegap

  - interval: 1m
    input_series:
      - series: 'settlebatch_open_breaks'
        values: 0x40 3x20
    alert_rule_test:
      - {alertname: BreaksOpen, eval_time: 30m}
      - alertname: BreaksOpen
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: ticket}
            exp_annotations:
              summary: "Something that the bank reported does not match the book."
              runbook: docs/monitoring.md#breaksopen

  - interval: 1m
    input_series:
      - series: 'settlebatch_unanswered_batches'
        values: 0x40 2x20
    alert_rule_test:
      - {alertname: BankSilent, eval_time: 30m}
      - alertname: BankSilent
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: ticket}
            exp_annotations:
              summary: "The bank is late in answering for a delivered batch."
              runbook: docs/monitoring.md#banksilent

  - interval: 1m
    input_series:
      - series: 'settlebatch_clock_refused'
        values: 0x40 1x20
    alert_rule_test:
      - {alertname: ClockRefused, eval_time: 30m}
      - alertname: ClockRefused
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: page}
            exp_annotations:
              summary: "The database's clock has made a jump that can't be real."
              runbook: docs/monitoring.md#clockrefused

  - interval: 1m
    input_series:
      - series: 'settlebatch_book_ahead_seconds'
        values: 0x40 172800x20
    alert_rule_test:
      - {alertname: BookAhead, eval_time: 30m}
      - alertname: BookAhead
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: page}
            exp_annotations:
              summary: "The book has times in the future, and orders may wait for them."
              runbook: docs/monitoring.md#bookahead

  - interval: 1m
    input_series:
      - series: 'settlebatch_clock_skew_seconds'
        values: 1x40 -90x20
    alert_rule_test:
      - {alertname: ClockSkew, eval_time: 30m}
      - alertname: ClockSkew
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: ticket}
            exp_annotations:
              summary: "A host's clock and the database's disagree."
              runbook: docs/monitoring.md#clockskew

  - interval: 1m
    input_series:
      - series: 'settlebatch_unfit_orders'
        values: 0x40 1x20
    alert_rule_test:
      - {alertname: UnfitOrders, eval_time: 30m}
      - alertname: UnfitOrders
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: page}
            exp_annotations:
              summary: "The close has held orders that their schedule's format can't carry."
              runbook: docs/monitoring.md#unfitorders

  - interval: 1m
    input_series:
      - series: 'settlebatch_uploads_in_doubt'
        values: 0x40 1x20
    alert_rule_test:
      - {alertname: UploadInDoubt, eval_time: 30m}
      - alertname: UploadInDoubt
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: page}
            exp_annotations:
              summary: "A gateway can't know whether the bank has a batch, and has stopped its payer."
              runbook: docs/monitoring.md#uploadindoubt

  - interval: 1m
    input_series:
      - series: 'settlebatch_late_uploads'
        values: 0x40 1x20
    alert_rule_test:
      - {alertname: UploadLate, eval_time: 30m}
      - alertname: UploadLate
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: page}
            exp_annotations:
              summary: "A batch has not reached its bank by the deadline."
              runbook: docs/monitoring.md#uploadlate

  - interval: 1m
    input_series:
      - series: 'settlebatch_changed_host_keys'
        values: 0x40 1x20
    alert_rule_test:
      - {alertname: HostKeyChanged, eval_time: 30m}
      - alertname: HostKeyChanged
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: page}
            exp_annotations:
              summary: "A gateway has stopped because its bank's host key is not pinned."
              runbook: docs/monitoring.md#hostkeychanged

  - interval: 1m
    input_series:
      - series: 'settlebatch_unreachable_banks'
        values: 0x27 1x3 0x8 1x20
    alert_rule_test:
      - {alertname: BankUnreachable, eval_time: 30m}
      - alertname: BankUnreachable
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: page}
            exp_annotations:
              summary: "A gateway has failed to connect, upload or fetch for ten minutes."
              runbook: docs/monitoring.md#bankunreachable

  - interval: 1m
    input_series:
      - series: 'settlebatch_unreadable_bank_files'
        values: 0x27 1x3 0x8 1x20
    alert_rule_test:
      - {alertname: BankFileUnreadable, eval_time: 30m}
      - alertname: BankFileUnreadable
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: ticket}
            exp_annotations:
              summary: "A gateway can't read a file of its bank's."
              runbook: docs/monitoring.md#bankfileunreadable

  - interval: 1m
    input_series:
      - series: 'settlebatch_pauses'
        values: 0x40 1x20
    alert_rule_test:
      - {alertname: Paused, eval_time: 30m}
      - alertname: Paused
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: ticket}
            exp_annotations:
              summary: "A payer, a schedule or everything is paused."
              runbook: docs/monitoring.md#paused

  - interval: 1m
    input_series:
      - series: 'settlebatch_paused_past_cutoff_seconds'
        values: 0x40 400x20
    alert_rule_test:
      - {alertname: PausedPastCutoff, eval_time: 30m}
      - alertname: PausedPastCutoff
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: ticket}
            exp_annotations:
              summary: "Orders have missed their cutoff because they are paused."
              runbook: docs/monitoring.md#pausedpastcutoff

  - interval: 1m
    input_series:
      - series: 'settlebatch_failing_endpoints'
        values: 0x27 1x3 0x8 1x20
    alert_rule_test:
      - {alertname: EndpointFailing, eval_time: 30m}
      - alertname: EndpointFailing
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: ticket}
            exp_annotations:
              summary: "A webhook endpoint has taken no event for ten minutes."
              runbook: docs/monitoring.md#endpointfailing

  - interval: 1m
    input_series:
      - series: 'settlebatch_disabled_endpoints'
        values: 0x40 1x20
    alert_rule_test:
      - {alertname: EndpointDisabled, eval_time: 30m}
      - alertname: EndpointDisabled
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: ticket}
            exp_annotations:
              summary: "A webhook endpoint is disabled, and gets no events."
              runbook: docs/monitoring.md#endpointdisabled

  - interval: 1m
    input_series:
      - series: 'settlebatch_oldest_unnumbered_event_seconds'
        values: 60x40 61x20
    alert_rule_test:
      - {alertname: EventsNotNumbered, eval_time: 30m}
      - alertname: EventsNotNumbered
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: ticket}
            exp_annotations:
              summary: "Events are committed, but nobody can read them."
              runbook: docs/monitoring.md#eventsnotnumbered

  - interval: 1m
    input_series:
      - series: 'settlebatch_events_topic_behind_seconds'
        values: 300x40 301x20
    alert_rule_test:
      - {alertname: EventsTopicBehind, eval_time: 30m}
      - alertname: EventsTopicBehind
        eval_time: 59m
        exp_alerts:
          - exp_labels: {service: settlebatch, severity: ticket}
            exp_annotations:
              summary: "Events have waited five minutes to be sent to their topic."
              runbook: docs/monitoring.md#eventstopicbehind
