# Busier than the default mine: each frame that training loads then teaches more.
frames: 4800
seed: 103
frames_per_site: 48
frames_per_run: 3
frame_interval_s: 5
excavators: [9, 15]
haul_trucks: [4, 9]
