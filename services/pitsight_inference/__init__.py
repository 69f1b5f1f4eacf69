"""The gateway that vehicles call, and the model that Triton runs."""
