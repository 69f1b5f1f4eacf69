# 64 lines that mostly look down, on a car's roof.
preset: near
frames: 2700
seed: 201
frames_per_site: 60
lidar: {lines: 64, columns: 2048, vertical_fov_deg: [-24, 3], height_m: [1.5, 2.4]}
