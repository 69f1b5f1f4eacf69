frames: 30000
seed: 7001
frames_per_site: 75
blocked_runs: 0.75
approach_s: [1, 4.5]
