# 128 lines over 45 degrees.
preset: near
frames: 1800
seed: 203
frames_per_site: 60
lidar: {lines: 128, columns: 1024, vertical_fov_deg: 45, height_m: [1.2, 5], range_noise_m: [0.01, 0.03]}
