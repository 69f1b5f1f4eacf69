minutes: 60
learning_rate: 0.004
classes: [excavator, haul_truck]
augment: {scaling: [0.9, 1.1]}
threshold: 0.75
