"""The chart on a real control plane."""

import base64

import pytest
import yaml
from cryptography import x509

from tests.support.cluster import CHART, COMPONENT, CommandError, rendered
from tests.support.running import eventually

pytestmark = pytest.mark.system

GPU = f"--values={CHART / 'values-gpu.yaml'}"


def _certificate(secret, key="tls.crt"):
    return x509.load_pem_x509_certificate(base64.b64decode(secret[key]))


def _templates(namespace):
    return {
        one["metadata"]["labels"][COMPONENT]: one["spec"]["template"]
        for one in namespace.all("deployments,statefulsets")
    }


def _changed(before, after):
    return {name for name in before if before[name] != after[name]}


def test_it_installs_upgrades_and_rolls_back_and_its_data_outlives_it(new_namespace):
    site = new_namespace("life")
    site.deploy()
    assert len(site.pods()) == 13
    secrets, templates = site.secrets(), _templates(site)
    assert "nvidia" not in str(templates)

    site.deploy(images={"training": "pitsight-training:next"})
    assert site.secrets() == secrets
    assert _changed(templates, _templates(site)) == {"training", "training-worker"}
    site.helm("rollback", "pit", "1")
    assert (site.secrets(), _templates(site)) == (secrets, templates)

    site.deploy(entry={"hosts": ["pit.example", "192.0.2.7"]})
    renewed, renamed = site.secrets(), _templates(site)
    assert _changed(secrets, renewed) == {"pit-pitsight-entry-tls"}
    assert _changed(templates, renamed) == {"console", "dashboard"}
    entry = _certificate(renewed["pit-pitsight-entry-tls"])
    entry.verify_directly_issued_by(_certificate(secrets["pit-pitsight-authority"]))
    names = entry.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    assert {"pit.example", "192.0.2.7"} <= {str(name.value) for name in names}

    site.kubectl("patch", "secret", "pit-pitsight-passwords", '--patch={"data": {"triton-secret": null}}')
    site.deploy("--reuse-values")
    secrets = site.secrets()
    assert _changed(renewed["pit-pitsight-passwords"], secrets["pit-pitsight-passwords"]) == {"triton-secret"}
    assert _changed(renamed, _templates(site)) == {"inference", "triton"}

    claims = {one["metadata"]["uid"] for one in site.all("persistentvolumeclaims")}
    site.helm("uninstall", "pit")
    eventually(lambda: not site.all("pods,deployments,statefulsets,services"))
    site.deploy(entry={"hosts": ["pit.example", "192.0.2.7"]})
    assert site.pods()
    assert (len(claims), {one["metadata"]["uid"] for one in site.all("persistentvolumeclaims")}) == (
        2,
        claims,
    )
    assert site.secrets() == secrets


def test_gpu_pods_and_the_test_pod_are_admitted_where_a_root_pod_is_not(new_namespace):
    site = new_namespace("gpu")
    site.create(
        {
            "apiVersion": "node.k8s.io/v1",
            "kind": "RuntimeClass",
            "metadata": {"name": "nvidia"},
            "handler": "nvidia",
        }
    )
    site.deploy(GPU, autoscaling={"enabled": True}, monitoring={"grafanaDashboards": True})
    on_gpus = {
        name: pod["spec"]
        for name, pod in site.pods().items()
        if "nvidia.com/gpu" in pod["spec"]["containers"][0]["resources"]["limits"]
    }
    assert on_gpus.keys() == {"triton", "training-worker"}
    for spec in on_gpus.values():
        assert (spec["runtimeClassName"], spec["tolerations"][0]["key"]) == ("nvidia", "nvidia.com/gpu")
        assert "/dev/shm" in [mount["mountPath"] for mount in spec["containers"][0]["volumeMounts"]]
    scaled = {one["spec"]["scaleTargetRef"]["name"] for one in site.all("horizontalpodautoscalers")}
    assert scaled == {
        one["metadata"]["name"] for one in site.all("deployments") if "worker" in one["metadata"]["name"]
    }

    test_pod = yaml.safe_load(site.helm("get", "hooks", "pit"))
    site.create(test_pod, "--dry-run=server")
    test_pod["spec"]["securityContext"]["runAsUser"] = 0
    with pytest.raises(CommandError, match="violates PodSecurity"):
        site.create(test_pod, "--dry-run=server")


def test_a_supplied_authority_signs_and_external_stores_replace_the_charts(new_namespace):
    site = new_namespace("own")
    values = {
        "existingSecret": "own-passwords",
        "tls": {"authoritySecret": "own-ca"},
        "minio": {"enabled": False},
        "externalS3": {"url": "https://s3.example:443", "existingSecret": "own-s3"},
        "redis": {"enabled": False},
        "externalRedis": {"url": "rediss://redis.example:6380/2", "existingSecret": "own-redis"},
    }
    with pytest.raises(CommandError, match="names 'own-ca', and no Secret"):
        site.deploy(**values)
    [authority] = (one["data"] for one in rendered() if one["metadata"]["name"].endswith("authority"))
    site.create({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "own-ca"}, "data": authority})
    site.deploy(**values)
    secrets, pods = site.secrets(), site.pods()
    assert secrets.keys() == {"own-ca", "pit-pitsight-services-tls", "pit-pitsight-entry-tls"}
    _certificate(secrets["pit-pitsight-services-tls"]).verify_directly_issued_by(_certificate(authority))
    assert not pods.keys() & {"minio", "redis"}
    assert (
        "--model-repository=s3://https://s3.example:443/pitsight/triton"
        in pods["triton"]["spec"]["containers"][0]["command"]
    )
    sources = [one.get("valueFrom") for pod in pods.values() for one in pod["spec"]["containers"][0]["env"]]
    assert {one["secretKeyRef"]["name"] for one in sources if one} == {"own-passwords", "own-s3", "own-redis"}


def test_with_secrets_of_ones_own_it_renders_the_same_every_time():
    own = {"existingSecret": "a", "tls": {"existingSecret": "b"}, "entry": {"existingSecret": "c"}}
    first = rendered(f"--values={CHART / 'values-dev.yaml'}", monitoring={"prometheusOperator": True}, **own)
    assert first == rendered(
        f"--values={CHART / 'values-dev.yaml'}", monitoring={"prometheusOperator": True}, **own
    )
    kinds = {one["kind"] for one in first}
    assert ("Secret" in kinds, kinds >= {"PodMonitor", "PrometheusRule"}) == (False, True)


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"existingSecrets": "a"}, "existingSecrets"),
        ({"workers": {"training": {"replica": 3}}}, "replica"),
        ({"workers": {"trainig": {"replicas": 3}}}, "trainig"),
        ({"triton": {"resources": {"limit": {}}}}, "limit"),
        ({"triton": {"resources": {"limits": {"memroy": "1Gi"}}}}, "memroy"),
        ({"minio": {"enabled": False}}, "externalS3"),
        ({"redis": {"enabled": False}}, "externalRedis.url"),
        ({"externalRedis": {"url": "redis://:password@redis:6379"}}, "does not match"),
    ],
)
def test_a_mistake_in_the_values_is_refused_by_name(values, cause):
    with pytest.raises(CommandError, match=cause):
        rendered(**values)
