"""A shovel's perception loop. Run it as `python vehicle.py SCAN...`, with PITSIGHT_SERVER set."""

import sys
import time

import pitsight

mounting = pitsight.Mounting(position=(2.0, 0.0, 8.0))  # on the cab's roof; angles are in radians
own_body = pitsight.Volume(center=(4.0, 0.0, 6.0), size=(22.0, 9.0, 11.0))
client = pitsight.Client(mounting=mounting, ignore=[own_body], max_age_s=0.3, on_board="models")

with client, client.stream() as stream:
    for scan in sys.argv[1:]:  # on a vehicle, each array from the sensor's driver
        stream.send(scan, captured_at=time.time())
        try:
            answer = stream.wait()
        except pitsight.NoAnswerError as error:
            print("STOP:", error)  # no answer is not an empty road
        else:
            print(answer.models, [(found.label, found.center) for found in answer.detections])
