steps: 19000
stages: {outline: 3500, lift: 8500, autoencoder: 2500, diffusion: 4500}
