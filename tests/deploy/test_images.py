"""The Dockerfile, skaffold, the chart and `pitsight up` must speak of the same images."""

import re
import tomllib

import yaml

from pitsight_console.up import components, install
from tests.support.cluster import CHART, ROOT

DOCKERFILE = (ROOT / "deploy" / "Dockerfile").read_text()
STAGES = dict(re.findall(r"^FROM \S+ AS (\w+)\n(.*?)(?=^FROM|\Z)", DOCKERFILE, re.DOTALL | re.MULTILINE))
TARGETS = STAGES.keys() - {"wheel", "base"}


def test_each_target_is_not_root_and_has_only_its_own_extra():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    assert TARGETS - {"triton"} == extras.keys() - {"all", "dev", "service"}
    for target in TARGETS:
        assert "\nUSER 10001\n" in STAGES[target]
        assert re.findall(r"\.whl\)\[(.*?)\]", STAGES[target]) == [target] * (target != "triton")


def test_skaffold_builds_every_target_and_gives_it_to_the_chart():
    config, values = (
        yaml.safe_load(path.read_text()) for path in (ROOT / "skaffold.yaml", CHART / "values.yaml")
    )
    built = {one["docker"]["target"]: one["image"] for one in config["build"]["artifacts"]}
    assert built == {target: values["images"][target].partition(":")[0] for target in TARGETS}
    assert config["deploy"]["helm"]["releases"][0]["setValueTemplates"] == {
        f"images.{target}": f"{{{{.IMAGE_FULLY_QUALIFIED_{image.replace('-', '_')}}}}}"
        for target, image in built.items()
    }
    [(_, patch)] = (profile["patches"] for profile in config["profiles"] if profile["name"] == "gpu")
    assert config["build"]["artifacts"][int(patch["path"].split("/")[3])]["image"] == "pitsight-triton"


def test_triton_has_the_packages_and_restrictions_that_up_gives_it():
    assert set(STAGES["triton"].split()) >= {*install.PREDICTOR_NEEDS, install.OPENCV}
    for path in (CHART / "templates" / "triton.yaml", ROOT / "deploy" / "compose.yaml"):
        assert f"--grpc-restricted-protocol={components.RESTRICTED}:secret=" in path.read_text()
