minutes: 27
classes: [excavator, haul_truck]
augment: {scaling: [0.9, 1.1]}
# Above the 0.6 that validation gives, at which real streets yield false boxes. See the model card.
threshold: 0.75
