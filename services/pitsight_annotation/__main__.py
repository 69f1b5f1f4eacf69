from pitsight.service.main import main
from pitsight.service.settings import ServiceSettings
from pitsight_annotation.annotate import ANNOTATE
from pitsight_annotation.service import build

main("annotation", ServiceSettings, build, [ANNOTATE])
