"""Recipes, metrics and reports for 3D boxes in point clouds."""
