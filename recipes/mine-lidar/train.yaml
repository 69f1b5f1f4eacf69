steps: 16000
augment: {scaling: [0.9, 1.1]}
