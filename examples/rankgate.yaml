# The boards that `make run` and `make up` start with.
# docs/configuration.md lists every setting.
boards:
  # Each player's best score, ranked globally and in each region.
  arcade:
    regions: [eu, na, asia]

  # Points add up over a month. Then the top 50 share a pool, and the first three get a badge.
  quiz:
    regions: [eu, na, asia]
    op: incr
    periods: [monthly]
    rewards:
      top: 50
      pool: 100000
      split: by_score
      tiers:
        - to_rank: 1
          reward: {badge: champion}
        - to_rank: 3
          reward: {badge: podium}

  # Lap times in seconds: lower is better.
  laps:
    order: asc
    decimals: 3
    min_score: 0.001
