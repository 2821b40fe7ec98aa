groups:
  - name: matchreel
    rules:
      - alert: MatchreelUnreachable
        expr: up{job="matchreel"} == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: The API or Postgres does not answer. See /readyz.

      - alert: MatchreelQueueHasNoWorker
        expr: matchreel_workers{queue!="live"} == 0
        for: 2m
        labels: {severity: page}
        annotations:
          summary: No worker serves the {{ $labels.queue }} queue.

      - alert: MatchreelQueueStalled
        expr: matchreel_queue_depth > 0 and on () sum(rate(matchreel_stage_seconds_count[15m])) == 0
        for: 15m
        labels: {severity: page}
        annotations:
          summary: Steps wait on the {{ $labels.queue }} queue, and none ends. Check Redis and S3.

      - alert: MatchreelQueueBehind
        expr: matchreel_queue_age_seconds > 1800
        for: 10m
        labels: {severity: ticket}
        annotations:
          summary: A step has waited over half an hour on the {{ $labels.queue }} queue. Add workers.

      - alert: MatchreelStreamsDelayed
        expr: matchreel_stream_delay_seconds > 20 or matchreel_queue_age_seconds{queue="live"} > 20
        for: 1m
        labels: {severity: page}
        annotations:
          summary: A stream is analysed late, or waits for a worker. Add workers to the live queue.

      - alert: MatchreelStepsFailing
        expr: >-
          sum by (stage, code) (increase(matchreel_step_failures_total{code!~"invalid_input|unreadable_media|limit_exceeded|nothing_to_show|source_changed"}[15m])) > 10
        labels: {severity: page}
        annotations:
          summary: The {{ $labels.stage }} stage keeps failing with {{ $labels.code }}.

      - alert: MatchreelJobsFailing
        expr: >-
          sum(increase(matchreel_jobs_finished_total{state="failed"}[1h]))
          > 5 + 0.1 * sum(increase(matchreel_jobs_finished_total[1h]))
        labels: {severity: ticket}
        annotations:
          summary: Over a tenth of the last hour's jobs failed.

      - alert: MatchreelSlowerThanRealTime
        expr: rate(matchreel_real_time_factor_sum[1h]) / rate(matchreel_real_time_factor_count[1h]) > 1
        for: 1h
        labels: {severity: ticket}
        annotations:
          summary: Jobs take longer than their recordings. Has a worker lost its GPU?

      - alert: MatchreelWeightsMissing
        expr: matchreel_workers_lacking_weights > 0
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: A {{ $labels.queue }} worker lacks weights, so jobs fail or lack a signal.

      - alert: MatchreelDeletionsFailing
        expr: matchreel_failed_deletions > 0
        for: 30m
        labels: {severity: ticket}
        annotations:
          summary: Storage still holds files that tenants deleted. /readyz has the cause.

      - alert: MatchreelWebhooksDelayed
        expr: matchreel_webhook_delay_seconds > 300
        for: 5m
        labels: {severity: ticket}
        annotations:
          summary: Webhooks are due, and no worker gets to them.
