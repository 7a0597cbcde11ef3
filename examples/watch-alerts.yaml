# Prometheus alerting rules for `drover watch`. See docs/watch.md.
groups:
  - name: drover-watch
    rules:
      - alert: DroverWatchIsBlind
        expr: time() - drover_watch_last_round_timestamp_seconds > 3600
        annotations: {summary: "watch has not read the state of {{ $labels.stack }} for an hour"}
      - alert: DroverWatchIsPaused
        expr: drover_watch_paused == 1
        for: 2h
        annotations: {summary: "watch does nothing for {{ $labels.stack }} until someone's drover up ends well"}
      - alert: DroverWatchRunsFail
        expr: increase(drover_watch_runs_total{status=~"failed|refused"}[30m]) > 0
        annotations: {summary: "a run of watch on {{ $labels.stack }} has {{ $labels.status }}"}
      - alert: DroverGroupIsFull
        expr: drover_watch_at_max == 1 and on (stack) drover_watch_pending_pods > 0
        for: 15m
        annotations: {summary: "pods wait in {{ $labels.stack }}, and the group {{ $labels.group }} is at its max"}
      - alert: DroverCertificatesEndSoon
        expr: drover_watch_certificate_expiry_timestamp_seconds - time() < 14 * 86400
        annotations: {summary: "a {{ $labels.kind }} certificate of {{ $labels.stack }} ends within 14 days"}
