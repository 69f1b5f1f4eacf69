"""ROS 1 and ROS 2 recordings, with no ROS installed."""
