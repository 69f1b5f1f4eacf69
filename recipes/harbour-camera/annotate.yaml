splits: {val: 0.07, test: 0}
