# The ore paper's Tables 2 and 3: transfer with and without the SSIM loss, and how many views can then be posed.
# It shares its datasets and its pre-trained model with ore-table-1.yaml.
simulate:
  ore-things: {world: ore, kinds: {generic: 1}, frames: 6000, views: 20, seed: 61}
  ore-rocks: {world: ore, seed: 62}
models:
  generic-shapes: {train: ore-things, steps: 1530, stages: {outline: 30, lift: 500, autoencoder: 600, diffusion: 400}}
train: ore-rocks
test: ore-rocks
seeds: [0, 1]
evaluate: {lpips: true, posing: true, sources: 32}
figure: SSIM all
settings: {base: generic-shapes, steps: 200, stages: {diffusion: 1}}
variants:
  MSE: {ssim_weight: 0}
  MSE + 0.1 SSIM: {ssim_weight: 0.1}
published: {MSE: 0.737, MSE + 0.1 SSIM: 0.754}
