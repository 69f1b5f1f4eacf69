"""The camera of every world: from a staged frame to a picture, its depth and its instance mask."""
