"""A full disk, on a small file system of the test's own."""

import subprocess
import sys

import pytest

from tests.support.kubelet import can_mount

pytestmark = pytest.mark.system

SCRIPT = """
mount -t tmpfs -o size=6m small "$PITSIGHT_HOME"
pitsight() { "$0" -m pitsight_console "$@"; }
stored() { (cd "$PITSIGHT_HOME" && sha256sum recordings/*.json $(find data/$first -type f)); }
pitsight simulate mine --name kept --frames 1
first=$(ls "$PITSIGHT_HOME/data") before=$(stored)
pitsight simulate mine --name large --frames 12 && exit 1
test "$before" = "$(stored)"
mount -o remount,size=60m "$PITSIGHT_HOME"
pitsight simulate mine --name large --frames 12
pitsight annotate large
"""


def test_it_damages_nothing_and_the_job_resumes_once_there_is_room(workspace):
    if not can_mount():
        pytest.skip("it needs a mount namespace, which `unshare` may not make here")
    workspace.store.root.mkdir(exist_ok=True)
    command = ["unshare", "--map-root-user", "--mount", "bash", "-ec", SCRIPT, sys.executable]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "Error: No space left on device" in done.stderr
    assert "Recording large: 12 frames" in done.stdout
