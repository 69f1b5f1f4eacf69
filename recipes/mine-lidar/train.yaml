minutes: 27
augment: {scaling: [0.9, 1.1]}
