# The robot-vision paper's Table 1: seven sets of GONet's features in two worlds, with one GAN for each world.
simulate:
  vineyard: {world: vineyard, seed: 1}
  warehouse: {world: warehouse, seed: 1}
  # A test split of those has only about 30 NO GO pictures.
  vineyard-trial: {world: vineyard, seed: 3, frames: 1500, frames_per_site: 50, blocked_runs: 0.6}
  warehouse-trial: {world: warehouse, seed: 3, frames: 1500, frames_per_site: 50, blocked_runs: 0.6}
models:
  vineyard-gonet: {train: vineyard, recipe: gonet}
  warehouse-gonet: {train: warehouse, recipe: gonet}
test: [vineyard-trial, warehouse-trial]
each_test:
  vineyard-trial: {train: vineyard, base: vineyard-gonet}
  warehouse-trial: {train: warehouse, base: warehouse-gonet}
split: all
seeds: [0]
evaluate: {most_frames: 250}
settings: {steps: 0, false_go_rate: null}  # The paper's threshold of 0.5.
variants:
  R + D + F: {features: R+D+F}
  R + D: {features: R+D}
  D + F: {features: D+F}
  R + F: {features: R+F}
  R: {features: R}
  D: {features: D}
  F: {features: F}
# The accuracy of the physical robot, as the paper quotes it from Hirose and others.
published: {R + D + F: 94.25, R + D: 91.63, D + F: 93.0, R + F: 93.13, R: 85.38, D: 91.63, F: 92.25}
