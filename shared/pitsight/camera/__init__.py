"""The camera task: pictures, their boxes, and the predictor."""
