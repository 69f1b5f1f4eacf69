frames: 32000
seed: 7002
frames_per_site: 100
frame_interval_s: 1.6
blocked_runs: 0.85
approach_s: [1, 3.5]
