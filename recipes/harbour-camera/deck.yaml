frames: 3200
seed: 501
camera: {width: 640, height: 360}
