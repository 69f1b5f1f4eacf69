preset: camera
frames: 2700
frames_per_site: 60
frames_per_run: 1
seed: 512
scans: false
camera: {width: 640, height: 360, fov_deg: [50, 90]}
