recipe: patches-imagenet
steps: 8000
