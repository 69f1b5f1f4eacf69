minutes: 42
classes: [light_vehicle, person]
reach_m: 50
augment: {scaling: [0.92, 1.08], thinning_share: 0.25}
