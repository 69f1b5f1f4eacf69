recipe: yolov5-mobilenet
minutes: 66
