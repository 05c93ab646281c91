# Prometheus rules for gateways that are scraped as the job "balance". Name this file in rule_files.
groups:
  - name: balance
    rules:
      - alert: BalanceDown
        expr: up{job="balance"} == 0 or balance_database_up == 0
        for: 1m
        annotations:
          summary: A gateway is down or cannot use its database. Its log has the cause.
      - alert: BalanceCallsFail
        # The second half sees a series' first failure, which increase() misses.
        expr: >
          increase(balance_calls_total{outcome=~"internal|timeout"}[10m]) > 0
          or (balance_calls_total{outcome=~"internal|timeout"} unless balance_calls_total offset 10m)
        annotations:
          summary: Calls time out or meet a fault. See the logs of the gateway and of PostgreSQL.
      - alert: BalanceSlow
        expr: histogram_quantile(0.95, sum by (le) (rate(balance_call_duration_seconds_bucket[5m]))) > 1
        for: 10m
        annotations:
          summary: One call in twenty takes over a second.
      - alert: BalancePoolFull
        expr: balance_pool_waiting_calls > 0
        for: 5m
        annotations:
          summary: Calls wait for a connection. Look for long transactions, or raise --connections.
      - alert: BalanceRefusing
        expr: rate(balance_rate_limited_total[5m]) > 0
        for: 15m
        annotations:
          summary: Requests keep meeting a limit. A client is in a loop, or someone is guessing keys.
