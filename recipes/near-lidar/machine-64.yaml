# 64 lines, high on a machine.
preset: near
frames: 900
seed: 205
frames_per_site: 60
platform: machine
lidar: {lines: 64, columns: 2048, vertical_fov_deg: [-40, 8]}
