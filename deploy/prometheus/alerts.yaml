groups:
  - name: settlebatch
    rules:
      - alert: BatchNotPublished
        expr: 'max(settlebatch_oldest_unpublished_seconds) > 120'
        labels: {service: settlebatch, severity: page}
        annotations:
          summary: "A batch has not reached Kafka for two minutes."
          runbook: docs/monitoring.md#batchnotpublished

      - alert: BatchNotConfirmed
        expr: 'max(settlebatch_oldest_unconfirmed_seconds) > 600'
        labels: {service: settlebatch, severity: page}
        annotations:
          summary: "A published batch has had no receipt for ten minutes."
          runbook: docs/monitoring.md#batchnotconfirmed

      - alert: CutoffMissed
        expr: 'max(settlebatch_missed_cutoffs) > 0'
        labels: {service: settlebatch, severity: page}
        annotations:
          summary: "A cutoff passed with no scheduler, and its orders join the next window."
          runbook: docs/monitoring.md#cutoffmissed

      - alert: SchedulerSilent
        expr: >-
          max(settlebatch_scheduler_behind_seconds) > 60
          or absent(max(settlebatch_dependency_up{dependency="postgresql"}) == 1)
        for: 2m
        labels: {service: settlebatch, severity: page}
        annotations:
          summary: "No serve is closing windows, or none can read the book."
          runbook: docs/monitoring.md#schedulersilent

      - alert: OrdersOverdue
        expr: 'max(settlebatch_overdue_orders_seconds) > 300'
        labels: {service: settlebatch, severity: page}
        annotations:
          summary: "Orders are still pending five minutes after their cutoff."
          runbook: docs/monitoring.md#ordersoverdue

      - alert: Paused
        expr: 'max(settlebatch_pauses) > 0'
        labels: {service: settlebatch, severity: ticket}
        annotations:
          summary: "A payer, a schedule or everything is paused."
          runbook: docs/monitoring.md#paused

      - alert: PausedPastCutoff
        expr: 'max(settlebatch_paused_past_cutoff_seconds) > 300'
        labels: {service: settlebatch, severity: ticket}
        annotations:
          summary: "Orders have missed their cutoff because they are paused."
          runbook: docs/monitoring.md#pausedpastcutoff

      - alert: ClockRefused
        expr: 'max(settlebatch_clock_refused) > 0'
        labels: {service: settlebatch, severity: page}
        annotations:
          summary: "The database's clock has made a jump that can't be real."
          runbook: docs/monitoring.md#clockrefused

      - alert: BookAhead
        expr: 'max(settlebatch_book_ahead_seconds) > 0'
        labels: {service: settlebatch, severity: page}
        annotations:
          summary: "The book has times in the future, and orders may wait for them."
          runbook: docs/monitoring.md#bookahead

      - alert: ClockSkew
        expr: 'max(abs(settlebatch_clock_skew_seconds)) > 30'
        for: 10m
        labels: {service: settlebatch, severity: ticket}
        annotations:
          summary: "A host's clock and the database's disagree."
          runbook: docs/monitoring.md#clockskew

      - alert: PayerFrozen
        expr: 'max(settlebatch_frozen_payers) > 0'
        labels: {service: settlebatch, severity: page}
        annotations:
          summary: "The topic has batches that the book doesn't know."
          runbook: docs/monitoring.md#payerfrozen

      - alert: ConsumerLag
        expr: 'max by (group) (settlebatch_consumer_lag_batches) > 100'
        for: 5m
        labels: {service: settlebatch, severity: ticket}
        annotations:
          summary: "A required group is more than a hundred batches behind."
          runbook: docs/monitoring.md#consumerlag

      - alert: Rebalancing
        expr: 'max by (group) (increase(settlebatch_consumer_rebalances_total[15m])) > 10'
        labels: {service: settlebatch, severity: ticket}
        annotations:
          summary: "A consumer group keeps rebalancing."
          runbook: docs/monitoring.md#rebalancing

      - alert: HandlerTooSlow
        expr: 'max by (group) (settlebatch_consumer_longest_attempt_seconds) > 25'
        labels: {service: settlebatch, severity: ticket}
        annotations:
          summary: "A handler is running past the rebalance timeout."
          runbook: docs/monitoring.md#handlertooslow

      - alert: OffsetCommitsFail
        expr: 'sum by (group) (increase(settlebatch_consumer_failed_offset_commits_total[15m])) > 2'
        labels: {service: settlebatch, severity: ticket}
        annotations:
          summary: "A consumer can't commit its offsets."
          runbook: docs/monitoring.md#offsetcommitsfail

      - alert: Duplicates
        expr: 'sum by (group) (increase(settlebatch_consumer_attempts_total{outcome=~"duplicate.*"}[15m])) > 50'
        labels: {service: settlebatch, severity: ticket}
        annotations:
          summary: "Many duplicates are being dropped."
          runbook: docs/monitoring.md#duplicates

      - alert: LeaseExpired
        expr: 'sum by (group) (increase(settlebatch_consumer_expired_leases_total[15m])) > 0'
        labels: {service: settlebatch, severity: ticket}
        annotations:
          summary: "A consumer stopped responding while it was processing a batch."
          runbook: docs/monitoring.md#leaseexpired

      - alert: DeadLetter
        expr: >-
          max(settlebatch_dead_lettered_batches) > 0
          or sum(increase(settlebatch_consumer_attempts_total{outcome=~"dead_lettered|held"}[15m])) > 0
        labels: {service: settlebatch, severity: page}
        annotations:
          summary: "A consumer gave up on a message."
          runbook: docs/monitoring.md#deadletter

      - alert: SequenceGap
        expr: 'sum by (group) (increase(settlebatch_consumer_sequence_gaps_total[15m])) > 0'
        labels: {service: settlebatch, severity: ticket}
        annotations:
          summary: "A batch took effect before the one that it follows."
          runbook: docs/monitoring.md#sequencegap

      - alert: BreaksOpen
        expr: 'max(settlebatch_open_breaks) > 0'
        for: 15m
        labels: {service: settlebatch, severity: ticket}
        annotations:
          summary: "Something that the bank reported does not match the book."
          runbook: docs/monitoring.md#breaksopen

      - alert: BankSilent
        expr: 'max(settlebatch_unanswered_batches) > 0'
        for: 15m
        labels: {service: settlebatch, severity: ticket}
        annotations:
          summary: "The bank is late in answering for a delivered batch."
          runbook: docs/monitoring.md#banksilent

      - alert: UnfitOrders
        expr: 'max(settlebatch_unfit_orders) > 0'
        labels: {service: settlebatch, severity: page}
        annotations:
          summary: "The close has held orders that their schedule's format can't carry."
          runbook: docs/monitoring.md#unfitorders

      - alert: UploadInDoubt
        expr: 'max(settlebatch_uploads_in_doubt) > 0'
        labels: {service: settlebatch, severity: page}
        annotations:
          summary: "A gateway can't know whether the bank has a batch, and has stopped its payer."
          runbook: docs/monitoring.md#uploadindoubt

      - alert: UploadLate
        expr: 'max(settlebatch_late_uploads) > 0'
        labels: {service: settlebatch, severity: page}
        annotations:
          summary: "A batch has not reached its bank by the deadline."
          runbook: docs/monitoring.md#uploadlate

      - alert: HostKeyChanged
        expr: 'max(settlebatch_changed_host_keys) > 0'
        labels: {service: settlebatch, severity: page}
        annotations:
          summary: "A gateway has stopped because its bank's host key is not pinned."
          runbook: docs/monitoring.md#hostkeychanged

      - alert: BankUnreachable
        expr: 'max(settlebatch_unreachable_banks) > 0'
        for: 10m
        labels: {service: settlebatch, severity: page}
        annotations:
          summary: "A gateway has failed to connect, upload or fetch for ten minutes."
          runbook: docs/monitoring.md#bankunreachable

      - alert: BankFileUnreadable
        expr: 'max(settlebatch_unreadable_bank_files) > 0'
        for: 5m
        labels: {service: settlebatch, severity: ticket}
        annotations:
          summary: "A gateway can't read a file of its bank's."
          runbook: docs/monitoring.md#bankfileunreadable

      - alert: EndpointFailing
        expr: 'max(settlebatch_failing_endpoints) > 0'
        for: 5m
        labels: {service: settlebatch, severity: ticket}
        annotations:
          summary: "A webhook endpoint has taken no event for ten minutes."
          runbook: docs/monitoring.md#endpointfailing

      - alert: EndpointDisabled
        expr: 'max(settlebatch_disabled_endpoints) > 0'
        labels: {service: settlebatch, severity: ticket}
        annotations:
          summary: "A webhook endpoint is disabled, and gets no events."
          runbook: docs/monitoring.md#endpointdisabled

      - alert: EventsNotNumbered
        expr: 'max(settlebatch_oldest_unnumbered_event_seconds) > 60'
        for: 5m
        labels: {service: settlebatch, severity: ticket}
        annotations:
          summary: "Events are committed, but nobody can read them."
          runbook: docs/monitoring.md#eventsnotnumbered

      - alert: EventsTopicBehind
        expr: 'max(settlebatch_events_topic_behind_seconds) > 300'
        for: 5m
        labels: {service: settlebatch, severity: ticket}
        annotations:
          summary: "Events have waited five minutes to be sent to their topic."
          runbook: docs/monitoring.md#eventstopicbehind
