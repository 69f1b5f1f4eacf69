splits: {val: 0.06, test: 0}
