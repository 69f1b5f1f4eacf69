"""Poses to 3D boxes, and LiDAR datasets in other layouts."""
