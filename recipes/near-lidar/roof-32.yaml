# 32 lines on a light vehicle or a low mast.
preset: near
frames: 1800
seed: 202
frames_per_site: 60
lidar: {lines: 32, columns: 1800, vertical_fov_deg: [-25, 12], height_m: [1.5, 4], range_noise_m: [0.02, 0.04]}
