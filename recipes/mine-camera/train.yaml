recipe: yolov5-mobilenet
minutes: 36
augment: {zoom: [0.7, 1.8]}
