apiVersion: v2
name: pitsight
description: Perception for mining machines, vessels and field robots, with no manual labelling.
type: application
version: 0.1.0
appVersion: 0.1.0
# For the preStop sleep.
kubeVersion: ">=1.30.0-0"
