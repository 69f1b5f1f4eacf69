# The mine's long-range sensor, on trailers and machines.
preset: near
frames: 1200
seed: 204
frames_per_site: 60
lidar: {range_noise_m: [0.025, 0.045]}
street_share: 0.3
