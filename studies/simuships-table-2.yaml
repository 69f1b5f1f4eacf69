# SimuShips' Table II: real pictures alone (A) against real and simulated ones (B), scored on both kinds.
# First import the real ones:  pitsight import inland-vessels --name real-vessels --rename Ship=vessel
simulate:
  table-2-sim:
    world: harbour
    preset: bank
    frames: 600
    frames_per_site: 30
    seed: 21
    kinds: {motorboat: 1, tug: 1, warship: 1, yacht: 1, sailboat: 1, fishing_boat: 1, ferry: 1, cargo_ship: 7, buoy: 1, rock: 1}
    camera: {width: 640, height: 400}
    annotate: {splits: {val: 0, test: 0.15}}
train: real-vessels
test: [real-vessels, table-2-sim]
folds: {dataset: real-vessels, count: 3}

# The real set has no validation pictures to spare, so both get Ultralytics' usual threshold.
settings: {recipe: yolov5-mobilenet, steps: 260, threshold: 0.25}
variants:
  A, real: {}
  # About half of the crops are then real.
  B, real and simulated: {train: [real-vessels, table-2-sim], mix: {real-vessels: 9}}
  # The starter has seen 7,000 simulated pictures, and no real one.
  C, simulated and then real: {base: harbour-camera}
  D, simulated and then both: {base: harbour-camera, train: [real-vessels, table-2-sim], mix: {real-vessels: 9}}
