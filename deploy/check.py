"""What `make test` leaves out, as it takes minutes and 15 GB. Run it whenever dependencies change.

    python -m deploy.check [SKAFFOLD_SCHEMA.json]

It installs each image's extra alone in a clean environment, and runs the Compose file's commands from those,
on loopback. The schema is docs-v2/content/en/schemas/v4beta14.json in skaffold's repository.
"""

import json
import re
import secrets
import subprocess
import sys
import tempfile
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import jsonschema
import urllib3
import yaml

from pitsight_console.up.install import conda_programs
from tests.support.kubelet import as_in_its_image
from tests.support.running import eventually, free_port

DEPLOY = Path(__file__).parent
ROOT = DEPLOY.parent
IMPORT_ALL = (
    "import importlib, pkgutil, sys; package = importlib.import_module(sys.argv[1]); "
    "[importlib.import_module(one.name) "
    "for one in pkgutil.walk_packages(package.__path__, sys.argv[1] + '.') "
    "if not one.name.endswith(('__main__', 'triton_model'))]"
)


def run(*command: object, **options: Any) -> str:
    return subprocess.run(
        list(map(str, command)), check=True, stdout=subprocess.PIPE, text=True, **options
    ).stdout


def install_extras(folder: Path) -> None:
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, ROOT, stderr=subprocess.STDOUT)
    [wheel] = folder.glob("*.whl")
    for extra in re.findall(r"\.whl\)\[(\w+)\]", (DEPLOY / "Dockerfile").read_text()):
        python = folder / extra / "bin" / "python"
        run(sys.executable, "-m", "venv", folder / extra)
        run(
            python,
            "-m",
            "pip",
            "install",
            "--no-compile",
            "-c",
            ROOT / "constraints.txt",
            f"{wheel}[{extra}]",
        )
        run(python, "-c", IMPORT_ALL, f"pitsight_{extra}", cwd=folder)
        print(f"[{extra}] imports all of pitsight_{extra}.", flush=True)


def run_compose(folder: Path) -> None:
    given = {"PITSIGHT_PASSWORD": secrets.token_hex(16), "PITSIGHT_OPERATOR_TOKEN": secrets.token_hex(16)}
    [compose] = conda_programs("docker-compose=5").parent.glob("**/bin/docker-compose")
    config = run(compose, "--file", DEPLOY / "compose.yaml", "config", "--format=json", env=given)
    ports = defaultdict[str, str](lambda: str(free_port()))
    config = re.sub(r'(?<=[:="])[689]\d{3}(?=["/])', lambda found: ports[found[0]], config)
    config = re.sub(r"(?<!/tls)/(tls|data)\b", lambda found: f"{folder}{found[0]}", config).replace(
        "0.0.0.0", "127.0.0.1"
    )
    services = json.loads(config)["services"]
    for volume in ("tls", "data"):
        (folder / volume).mkdir()

    with ExitStack() as stack:

        def start(name: str) -> subprocess.Popen[bytes]:
            service = services.pop(name)
            command, environment = as_in_its_image(service.get("entrypoint") or service["command"])
            if command[0] == "python":
                command[0] = folder / service["build"]["target"] / "bin" / "python"
            environment |= {"HOME": str(folder), **service.get("environment", {})}
            log = stack.enter_context((folder / f"{name}.log").open("w"))
            process = stack.enter_context(
                subprocess.Popen(command, env=environment, cwd=folder, stdout=log, stderr=log)
            )
            stack.callback(process.terminate)
            return process

        probes = [
            one["environment"].get("PITSIGHT_METRICS_PORT")
            for one in services.values()
            if "environment" in one
        ]
        for name in ("minio", "redis", "certificate", "repository"):
            if (process := start(name)) and name not in ("minio", "redis") and process.wait():
                sys.exit((folder / f"{name}.log").read_text())
        for name in [name for name in services if name != "network"]:
            start(name)
        for port in filter(None, probes):
            url = f"http://127.0.0.1:{port}/ready"
            eventually(
                lambda url=url: urllib3.request("GET", url).status == 200, 300, [urllib3.exceptions.HTTPError]
            )
        client = {
            "PITSIGHT_SERVER": f"127.0.0.1:{ports['8470']}",
            "PITSIGHT_TOKEN": given["PITSIGHT_OPERATOR_TOKEN"],
            "PITSIGHT_CA": str(folder / "tls" / "tls.crt"),
        }
        print(run(folder / "console" / "bin" / "pitsight", "check", env=client), end="")
        with urllib3.PoolManager(ca_certs=client["PITSIGHT_CA"]) as browser:
            cookie = {"cookie": f"pitsight-{ports['8471']}={client['PITSIGHT_TOKEN']}"}
            for path in ("", "jobs/new", "models/mine-lidar", "try", "static/live.js"):
                if (
                    browser.request("GET", f"https://127.0.0.1:{ports['8471']}/{path}", headers=cookie).status
                    != 200
                ):
                    sys.exit((folder / "dashboard.log").read_text())
        print("The dashboard serves its pages.")


if __name__ == "__main__":
    for schema in sys.argv[1:]:
        jsonschema.validate(
            yaml.safe_load((ROOT / "skaffold.yaml").read_text()), json.loads(Path(schema).read_text())
        )
        print("skaffold.yaml fits its schema.", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        install_extras(Path(scratch))
        run_compose(Path(scratch))
