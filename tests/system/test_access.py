"""Tokens, TLS, and the passwords of what lies behind."""

import asyncio
import datetime
import ipaddress
from types import SimpleNamespace

import pytest
import redis
import tritonclient.grpc as triton
import urllib3
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from pitsight import Client, NoAnswerError, Spool
from pitsight.errors import BusyError, ForbiddenError, InputError, TokenError, UnavailableError
from pitsight.items import Model
from pitsight.service.guard import Guard
from pitsight.service.settings import ServiceSettings
from pitsight.store import FolderStore
from pitsight_console import Server
from tests.support.models import add_starter_copy
from tests.support.running import System, eventually

pytestmark = pytest.mark.system

OPERATOR = "an-operator-token-of-enough-length"


def _certificate(folder, name):
    """A self-signed certificate for loopback, and its key."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    subject, day = x509.Name.from_rfc4514_string(f"CN={name}"), datetime.timedelta(days=1)
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), 1, now - day, now + day)
        .add_extension(
            x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))]), False
        )
        .sign(key, hashes.SHA256())
    )
    pem, paths = serialization.Encoding.PEM, (folder / f"{name}.crt", folder / f"{name}.key")
    paths[0].write_bytes(certificate.public_bytes(pem))
    paths[1].write_bytes(
        key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    )
    return paths


def test_a_vehicle_may_predict_pull_and_upload_until_it_is_revoked(
    system, server, stored, busy_cloud, tmp_path
):
    secret = server.tokens.create("shovel-7")
    assert [token.role for token in server.tokens.all() if token.name == "shovel-7"] == ["vehicle"]
    assert not any(secret.encode() in stored.store.get(key) for key in stored.store.keys("tokens"))
    with Server(system.address, secret) as trespasser:
        for act in (
            lambda: trespasser.all(Model),
            lambda: trespasser.simulate("mine", "no"),
            lambda: trespasser.tokens.create("no", "operator"),
            lambda: trespasser.rollback("mine-lidar"),
            lambda: trespasser.load_model(add_starter_copy(stored, "unproven").reference),
        ):
            with pytest.raises(ForbiddenError):
                act()
    with Client(system.address, secret, max_age_s=5, on_board=tmp_path / "models") as client:
        assert client.pull() == ["mine-lidar:1", "near-lidar:1"]
        spool = Spool(tmp_path / "spool")
        spool.add(busy_cloud)
        assert client.upload(spool, "by-token").source == "uploaded by shovel-7"
    with Client(system.address, secret, max_age_s=5) as client, client.stream() as stream:

        def is_refused():
            stream.send(busy_cloud)
            try:
                stream.wait(0.5)
            except NoAnswerError as error:
                return "revoked" in str(error)

        stream.send(busy_cloud)
        assert stream.wait().detections
        server.tokens.revoke("shovel-7")
        eventually(is_refused)
        with pytest.raises(TokenError):
            client.detect(busy_cloud)


def test_minio_redis_and_triton_refuse_strangers(system):
    assert urllib3.request("GET", f"http://{system.address_of('minio')}/pitsight").status == 403
    with pytest.raises(redis.AuthenticationError):
        redis.Redis(port=system.state["ports"]["redis"], host="127.0.0.1").ping()
    with pytest.raises(triton.InferenceServerException, match="restricted"):
        triton.InferenceServerClient(system.address_of("triton")).get_model_repository_index()
    assert (system.folder / "secrets.json").stat().st_mode & 0o077 == 0
    listening = [
        end for child in system.descendants() for end in child.net_connections() if end.status == "LISTEN"
    ]
    assert {end.laddr.ip.removeprefix("::ffff:") for end in listening} <= {"127.0.0.1", "::1"}


def test_tls_with_client_certificates(tmp_path, busy_cloud):
    (cert, key), ours, theirs = (_certificate(tmp_path, name) for name in ("server", "shovel", "stranger"))
    options = ("--no-triton", "--tls-cert", cert, "--tls-key", key, "--client-ca", ours[0])
    with System(tmp_path, *options, PITSIGHT_OPERATOR_TOKEN=OPERATOR) as system:
        good = {"ca": cert, "client_cert": ours[0], "client_key": ours[1]}
        with Client(system.address, OPERATOR, max_age_s=10, **good) as client:
            assert client.detect(busy_cloud).detections
        stranger = {**good, "client_cert": theirs[0], "client_key": theirs[1]}
        for wrong in ({}, {"ca": cert}, stranger, {**good, "ca": theirs[0]}):
            with Server(system.address, OPERATOR, **wrong) as server, pytest.raises(UnavailableError):
                server.all(Model)


def test_beyond_loopback_it_will_not_start_without_tls(cli):
    status, _, err = cli("up", "--host", "0.0.0.0")
    assert (status, "needs a TLS certificate" in err) == (1, True)


def test_beyond_loopback_it_needs_an_operator_and_every_caller_a_token(tmp_path):
    def guard(**given):
        unused = dict.fromkeys(("s3_url", "s3_user", "s3_password", "redis_url"), "unused")
        made = Guard(ServiceSettings(host="0.0.0.0", **unused, **given), FolderStore(tmp_path))
        asyncio.run(made.refresh())
        made.require_operator()
        return made

    with pytest.raises(InputError, match="needs an operator's token"):
        guard()
    guarded = guard(operator_token=OPERATOR)
    assert guarded.check("Train", f"Bearer {OPERATOR}").role == "operator"
    assert guarded.check("Check", "").role == "vehicle"
    for authorization in ("", "Bearer ", "Bearer wrong"):
        with pytest.raises(TokenError):
            guarded.check("Detect", authorization)


def test_a_token_that_calls_too_often_waits_a_second_and_holds_up_no_other(tmp_path, monkeypatch):
    needed = dict.fromkeys(("s3_url", "s3_user", "s3_password", "redis_url"), "unused")
    guard = Guard(ServiceSettings(**needed, operator_token=OPERATOR, calls_per_s=3), FolderStore(tmp_path))
    monkeypatch.setattr("pitsight.service.guard.time", clock := SimpleNamespace(monotonic=lambda: 7.5))

    async def calls():
        await guard.refresh()
        for _ in range(3):
            await guard.admit("Detect", OPERATOR)
        with pytest.raises(BusyError, match="3 calls a second"):
            await guard.admit("Detect", OPERATOR)
        others = [await guard.admit("Check", OPERATOR), await guard.admit("Detect", "")]
        clock.monotonic = lambda: 8.0
        return [*others, await guard.admit("Detect", OPERATOR)]

    assert [token.name for token in asyncio.run(calls())] == ["(anyone)", "(loopback)", "(operator token)"]
