from pitsight.service.main import main
from pitsight_inference.service import build
from pitsight_inference.settings import InferenceSettings
from pitsight_inference.shape.step import RECONSTRUCT

main("inference", InferenceSettings, build, [RECONSTRUCT])
