from pitsight.service.main import main
from pitsight.service.settings import ServiceSettings
from pitsight_training.service import build
from pitsight_training.steps import EVALUATE, TRAIN

main("training", ServiceSettings, build, [TRAIN, EVALUATE])
