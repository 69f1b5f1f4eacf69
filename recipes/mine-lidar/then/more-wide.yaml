# A coarser, wider sensor on a lower mast, among more clutter.
frames: 1440
seed: 104
frames_per_site: 48
frames_per_run: 3
frame_interval_s: 5
excavators: [7, 13]
haul_trucks: [3, 8]
clutter: 1.6
lidar: {height_m: [1.6, 5], lines: 64, columns: 2048, vertical_fov_deg: 40, max_range_m: 160, range_noise_m: [0.01, 0.04]}
platform: mixed
