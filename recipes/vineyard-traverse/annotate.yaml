splits: {val: 0.12, test: 0}
