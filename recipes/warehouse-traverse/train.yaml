recipe: patches-imagenet
minutes: 22
