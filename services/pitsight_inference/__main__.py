from pitsight.service.main import main
from pitsight_inference.service import build
from pitsight_inference.settings import InferenceSettings

main("inference", InferenceSettings, build)
