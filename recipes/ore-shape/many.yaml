# Many rocks, for reading shapes.
seed: 601
frames: 32000
views: 4
