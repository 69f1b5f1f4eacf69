from pitsight.service.main import main
from pitsight.service.settings import ServiceSettings
from pitsight_capture.service import build
from pitsight_capture.simulate import SIMULATE

main("capture", ServiceSettings, build, [SIMULATE])
