"""A real Prometheus on loopback, with the shipped settings."""

import subprocess
from contextlib import contextmanager

import urllib3
import yaml

from pitsight_console.up.install import conda_programs
from tests.support.cluster import ROOT
from tests.support.running import eventually, free_port

SHIPPED = ROOT / "deploy" / "prometheus"


def rules():
    return yaml.safe_load((SHIPPED / "rules.yaml").read_text())["groups"][0]["rules"]


@contextmanager
def prometheus(folder, targets, own_rules, **scraping):
    """Gives a function from an expression to its rows."""
    settings = yaml.safe_load((SHIPPED / "prometheus.yaml").read_text())
    settings["global"] = dict.fromkeys(settings["global"], "2s")
    settings["scrape_configs"][0] |= scraping
    (folder / "prometheus.yaml").write_text(yaml.safe_dump(settings))
    (folder / "rules.yaml").write_text(yaml.safe_dump({"groups": [{"name": "own", "rules": own_rules}]}))
    (folder / "targets.json").write_text(targets)
    address = f"127.0.0.1:{free_port()}"
    flags = ["--config.file=prometheus.yaml", f"--web.listen-address={address}"]

    def query(expression):
        reply = urllib3.request("GET", f"http://{address}/api/v1/query", fields={"query": expression}).json()
        assert reply["status"] == "success", (expression, reply)
        return reply["data"]["result"]

    with subprocess.Popen([conda_programs("prometheus=2.34") / "prometheus", *flags], cwd=folder) as process:
        try:
            eventually(lambda: query("up"), tolerating=[urllib3.exceptions.HTTPError, ValueError])
            yield query
        finally:
            process.kill()
