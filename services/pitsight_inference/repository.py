"""Making Triton's repository, as Triton will not start on one that has no key. Run this module before it."""

from pitsight.s3 import S3Store
from pitsight_inference.bundles import REPOSITORY


def prepare(store: S3Store) -> None:
    store.create_bucket()
    store.put(f"{REPOSITORY}/README", b"The gateway keeps Triton's models here.")


if __name__ == "__main__":
    from pitsight.service.main import await_bucket
    from pitsight.service.settings import ServiceSettings

    own = ServiceSettings.from_environment().store()
    await_bucket(own)
    prepare(own)
