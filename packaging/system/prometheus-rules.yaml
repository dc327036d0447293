# Example alerts for Prometheus. Name this file under `rule_files`, and adjust the times.
groups:
  - name: siphon-site    # from a site's /metrics, or `siphon status --prometheus`
    rules:
      - alert: SiphonRunHeld
        expr: siphon_resource_held_since_timestamp_seconds > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.connection }}/{{ $labels.resource }} is held. Run `siphon drift show`."
      - alert: SiphonResourceFailing
        expr: siphon_resource_state{state="failing"} == 1
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.connection }}/{{ $labels.resource }} is failing. Run `siphon status`."
      - alert: SiphonSourceStale
        expr: siphon_resource_state{state="stale"} == 1
        labels: { severity: warning }
        annotations:
          summary: "The source of {{ $labels.connection }}/{{ $labels.resource }} has nothing new."
      - alert: SiphonWarning
        expr: siphon_resource_warnings == 1
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: "The warning {{ $labels.code }} stands. Run `siphon status`."
      - alert: SiphonOutboxFilling
        expr: siphon_outbox_bytes > 0.8 * siphon_outbox_max_bytes
        labels: { severity: critical }
        annotations:
          summary: "The outbox is nearly full, and then reading stops."
      - alert: SiphonAlertsFailing
        expr: siphon_alerts_failing == 1
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: "Siphon cannot send its own alerts. Run `siphon test alerts`."

  - name: siphon-fleet    # from home's /metrics
    rules:
      - alert: SiphonSiteSilent
        expr: siphon_site_state{state="silent"} == 1
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.site }} has stopped sending heartbeats."
      - alert: SiphonSiteFailing
        expr: siphon_site_state{state="failing"} == 1
        for: 15m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.site }} is failing. Run `siphon home sites`."
      - alert: SiphonSitesHeld
        expr: count(siphon_site_held_runs > 0)
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Sites that hold a run: {{ $value }}. Run `siphon home sites`."
      - alert: SiphonCertificateEnding
        expr: siphon_site_certificate_left_seconds < 14 * 86400
        labels: { severity: warning }
        annotations:
          summary: "The certificate of {{ $labels.site }} needs renewing."
      - alert: SiphonSiteCloned
        expr: siphon_site_duplicate == 1
        labels: { severity: warning }
        annotations:
          summary: "Two agents use the identity of {{ $labels.site }}."
