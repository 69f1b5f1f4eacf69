# The ore paper's Table 1: a model pre-trained on generic objects, before and after transfer to rocks.
simulate:
  ore-things: {world: ore, kinds: {generic: 1}, frames: 6000, views: 20, seed: 61}
  ore-rocks: {world: ore, seed: 62}
models:
  generic-shapes: {train: ore-things, steps: 1530, stages: {outline: 30, lift: 500, autoencoder: 600, diffusion: 400}}
train: ore-rocks
test: ore-rocks
seeds: [0]
evaluate: {lpips: true, sources: 48}
figure: PSNR all
settings: {base: generic-shapes}
variants:
  before transfer: {steps: 0}
  after transfer: {steps: 500}
published: {before transfer: 21.36, after transfer: 23.02}
