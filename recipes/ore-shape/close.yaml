# Many views of each, for small changes of view.
seed: 602
frames: 28000
views: 28
camera: {noise_deg: 8}
