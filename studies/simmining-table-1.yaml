# The nine augmentations of SimMining-3D's Table 1, and the default recipe, on a much shorter schedule.
simulate:
  table-1-train: {preset: paper, frames: 960, seed: 1, annotate: {splits: {val: 0.08, test: 0}}}
  table-1-same: {preset: paper, frames: 240, seed: 7011, frames_per_site: 24, annotate: {splits: {val: 0, test: 1}}}
  # Another sensor on a taller mast, to see whether the ranking holds on other data.
  table-1-other:
    preset: paper
    frames: 240
    seed: 7012
    frames_per_site: 24
    lidar: {lines: 64, columns: 2048, vertical_fov_deg: 33, height_m: [6, 9]}
    annotate: {splits: {val: 0, test: 1}}
train: table-1-train
test: [table-1-same, table-1-other]
seeds: [0, 1]

variants:
  None: &pillars
    recipe: pointpillars
    steps: 1200
    learning_rate: 0.006
    points_per_pillar: 16
    widths: {pillar: [16], layers: [1, 2, 1], filters: [24, 32, 48], upsampled: [16, 16, 16]}
    augment: &none {flip: false, scaling: 1}
  RAS 2: {<<: *pillars, augment: {<<: *none, random_altitude_shift_m: [-2, 2]}}
  RAS 0.5: {<<: *pillars, augment: {<<: *none, random_altitude_shift_m: [-0.5, 0.5]}}
  CAS 0.5: {<<: *pillars, augment: {<<: *none, constant_altitude_shift_m: 0.5}}
  RWT z 0.5: {<<: *pillars, augment: {<<: *none, translation_std_m: [0, 0, 0.5]}}
  Standard: {<<: *pillars, augment: &standard {flip: true, scaling: [0.95, 1.05]}}
  # The paper does not say which range goes with Standard. This is the one that did better there.
  Standard + RAS: {<<: *pillars, augment: {<<: *standard, random_altitude_shift_m: [-2, 2]}}
  Standard + CAS: {<<: *pillars, augment: {<<: *standard, constant_altitude_shift_m: 0.5}}
  Standard + RWT z: {<<: *pillars, augment: {<<: *standard, translation_std_m: [0, 0, 0.5]}}
  Default recipe: {steps: 400}

# The mean of each row's six figures in the paper, on its own data.
published:
  None: 80.61
  RAS 2: 83.80
  RAS 0.5: 81.85
  CAS 0.5: 61.62
  RWT z 0.5: 79.86
  Standard: 83.53
  Standard + RAS: 82.82
  Standard + CAS: 78.29
  Standard + RWT z: 81.99
