"""Point clouds to 3D boxes: the stored formats and the predictors."""
