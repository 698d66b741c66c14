# Alerting rules for Prometheus. They expect the scrape job to be named ebbtide; the chart puts in its own.
# docs/operations.md says what to do when one fires.
groups:
  - name: ebbtide
    rules:
      - alert: EbbtideDown
        expr: absent(up{job="ebbtide"} == 1)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: No replica of ebbtide can be scraped.

      # Each start begins a cycle with fresh limits, so a crash loop can evict faster than intended.
      - alert: EbbtideRestarting
        expr: changes(process_start_time_seconds{job="ebbtide"}[1h]) > 2
        labels: {severity: warning}
        annotations:
          summary: ebbtide has restarted {{ $value }} times in an hour.

      - alert: EbbtideNoLeader
        expr: max by (job, namespace) (ebbtide_leader{job="ebbtide"}) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Every replica of ebbtide stands by, so none evicts.

      - alert: EbbtideCacheStale
        expr: ebbtide_cache_age_seconds{job="ebbtide"} > 300
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: ebbtide cannot read the cluster, and evicts nothing meanwhile.

      # A cycle may outlast the interval while it waits for replacements, hence the hour.
      - alert: EbbtideNoSuccessfulCycle
        expr: |
          time() - (
            ebbtide_last_success_timestamp_seconds{job="ebbtide"} > 0
            or process_start_time_seconds{job="ebbtide"}
          ) > 2 * ebbtide_interval_seconds{job="ebbtide"} + 3600
          and ebbtide_leader{job="ebbtide"} == 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: No cycle of ebbtide has succeeded for two intervals and an hour.

      - alert: EbbtidePolicyBroken
        expr: ebbtide_policy_broken{job="ebbtide"} == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The policy of ebbtide does not load. The last good one holds until the pod restarts.

      - alert: EbbtideRuleErrors
        expr: increase(ebbtide_rule_errors_total{job="ebbtide"}[1h]) > 0
        labels: {severity: warning}
        annotations:
          summary: The rule {{ $labels.rule }} has failed in the last hour.

      - alert: EbbtideEvictionsFailing
        expr: |
          sum by (job, namespace) (increase(ebbtide_evictions_total{job="ebbtide", outcome="failed"}[1h])) > 2
        labels: {severity: warning}
        annotations:
          summary: Several evictions have failed in the last hour.

      - alert: EbbtideMovesMissing
        expr: |
          sum by (job, namespace, rule) (increase(ebbtide_moves_total{job="ebbtide", result="missed"}[6h]))
          - sum by (job, namespace, rule) (increase(ebbtide_moves_total{job="ebbtide", result="helped"}[6h]))
          > 5
        labels: {severity: info}
        annotations:
          summary: Many pods that {{ $labels.rule }} moves land where they do not help.

      # Only the leader's view of the state is current. The max lets `for` outlast a change of leader.
      - alert: EbbtideBreakerOpen
        expr: max by (job, namespace) (ebbtide_breaker_open{job="ebbtide"} and ebbtide_leader == 1) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Replacements of evicted pods do not become Ready, so ebbtide has stopped evicting serving pods.

      - alert: EbbtideReplacementsOverdue
        expr: max by (job, namespace) (ebbtide_overdue_workloads{job="ebbtide"} and ebbtide_leader == 1) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Workloads that still lack a pod that ebbtide evicted: {{ $value }}."

      - alert: EbbtidePausedLong
        expr: max by (job, namespace) (ebbtide_paused_seconds{job="ebbtide"} and ebbtide_leader == 1) > 86400
        labels: {severity: info}
        annotations:
          summary: ebbtide has been paused for {{ $value | humanizeDuration }}.

      - alert: EbbtidePodGated
        expr: max by (job, namespace) (ebbtide_gated_seconds{job="ebbtide"}) > 120
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: A pod has waited behind ebbtide's scheduling gate for {{ $value | humanizeDuration }}.

      # A held pod still serves, and a slow replacement may take all of pacing.timeout.
      - alert: EbbtidePodHeld
        expr: max by (job, namespace) (ebbtide_held_seconds{job="ebbtide"}) > 3600
        labels: {severity: warning}
        annotations:
          summary: A pod has been held for a surge for {{ $value | humanizeDuration }}, and misses every rollout.

      # Some workloads always start slowly, so each rule is measured against its own past.
      - alert: EbbtideReplacementsSlow
        expr: |
          histogram_quantile(0.5, sum by (job, namespace, rule, le) (
            increase(ebbtide_replacement_ready_seconds_bucket{job="ebbtide"}[6h])
          )) > 60
          > 2 * histogram_quantile(0.5, sum by (job, namespace, rule, le) (
            increase(ebbtide_replacement_ready_seconds_bucket{job="ebbtide"}[7d] offset 6h)
          ))
          and sum by (job, namespace, rule) (
            increase(ebbtide_replacement_ready_seconds_count{job="ebbtide"}[6h])
          ) >= 5
        for: 15m
        labels: {severity: info}
        annotations:
          summary: Pods that {{ $labels.rule }} evicts take over twice as long to be replaced as they used to.
