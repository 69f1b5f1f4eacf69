"""Changing the version that vehicles get: the comparison that guards it, and the switch itself."""

from collections.abc import Callable
from dataclasses import dataclass

from pitsight.catalog import Catalog, is_starter
from pitsight.errors import ConflictError, InputError, NotFoundError
from pitsight.evaluation import Evaluation
from pitsight.items import Dataset, Model, Promotions, Record
from pitsight.jobs.requests import Evaluate

REMEMBERED_REQUESTS = 100
MOST_CLASS_LOSS = 5.0
"""Points of AP. A better mean must not hide that people are now missed."""


class Comparison(Record):
    dataset: str
    score: float
    current_score: float


@dataclass(frozen=True)
class Switch:
    """A change that has been checked and not yet made."""

    before: Promotions
    versions: list[int]
    model: Model | None
    """What vehicles will get."""
    comparisons: list[Comparison]

    def commit(self, catalog: Catalog, request_id: str) -> Promotions:
        name = self.before.name
        with catalog.locked():
            now = catalog.promotions(name)
            if request_id in now.requests:
                return now
            if now.revision != self.before.revision:
                raise ConflictError(f"'{name}' was promoted or rolled back meanwhile; look, and try again.")
            if self.model:
                catalog.model(self.model.reference)
            requests = [*now.requests, request_id][-REMEMBERED_REQUESTS:]
            after = Promotions(
                name=name, versions=self.versions, revision=now.revision + 1, requests=requests
            )
            catalog.store.put(f"promotions/{name}.json", after.to_bytes())
        return after


def plan_promotion(
    catalog: Catalog,
    reference: str,
    dataset: str | None,
    force: bool,
    evaluate: Callable[[list[Evaluate]], list[Evaluation]],
) -> Switch:
    """Refuses a version that scores below the promoted one, on test frames that neither has seen."""
    name, colon, _ = reference.partition(":")
    before, model = _changeable(catalog, name), catalog.model(reference)
    if not colon:
        raise InputError(f"Name the version to promote, such as {name}:{max(catalog.versions(name))}.")
    if before.versions[-1:] == [model.version]:
        return Switch(before, before.versions, model, [])
    comparisons = []
    if before.versions and not force:
        current = catalog.model(f"{name}:{before.versions[-1]}")
        for test in _test_sets(catalog, model, current, dataset):
            pairs = ((model, current), (current, model))
            new, old = evaluate(
                [Evaluate(model=a.reference, rival=b.reference, dataset=test, split="test") for a, b in pairs]
            )
            if new.score < old.score:
                raise ConflictError(
                    f"{model.reference} scores {new.score:.2f} on the test split of '{test}', below the "
                    f"{old.score:.2f} of {current.reference}; add --force to promote it anyway."
                )
            _require_no_riskier(new, old)
            comparisons.append(Comparison(dataset=test, score=new.score, current_score=old.score))
    return Switch(before, [*before.versions, model.version], model, comparisons)


def _require_no_riskier(new: Evaluation, old: Evaluation) -> None:
    for label, score in new.class_scores.items():
        if score < (earlier := old.class_scores.get(label, 0)) - MOST_CLASS_LOSS:
            raise ConflictError(
                f"For {label}, {new.model} scores {score:.2f} on '{new.dataset}', well below the "
                f"{earlier:.2f} of {old.model}; add --force to promote it anyway."
            )
    for name, rate in new.risks.items():
        if rate is None or (before := old.risks[name]) is None:
            raise ConflictError(
                f"The test split of '{new.dataset}' cannot show the {name} rate; name another dataset with "
                "--dataset, or add --force."
            )
        if rate > before:
            raise ConflictError(
                f"The {name} rate of {new.model} on '{new.dataset}' is {rate:.2f} %, above the "
                f"{before:.2f} % "
                f"of {old.model}; add --force to promote it anyway."
            )


def plan_rollback(catalog: Catalog, name: str, force: bool) -> Switch:
    if ":" in name:
        raise InputError(f"Name the model without a version, as in `pitsight rollback {name.split(':')[0]}`.")
    before = _changeable(catalog, name)
    if not before.versions:
        catalog.model(name)
        raise ConflictError(f"No version of '{name}' is promoted, so there is nothing to roll back.")
    earlier = earlier_versions(catalog, before)
    if not (earlier or force):
        raise ConflictError(
            f"No version was promoted before {name}:{before.versions[-1]}; "
            "add --force to leave vehicles with none."
        )
    return Switch(before, earlier, catalog.model(f"{name}:{earlier[-1]}") if earlier else None, [])


def earlier_versions(catalog: Catalog, promotions: Promotions) -> list[int]:
    """Those that rollbacks would return to, the next one last."""
    existing = catalog.versions(promotions.name)
    earlier = [version for version in promotions.versions[:-1] if version in existing]
    while earlier[-1:] == promotions.versions[-1:] != []:
        earlier.pop()
    return earlier


def _changeable(catalog: Catalog, name: str) -> Promotions:
    if is_starter(name):
        raise InputError(f"'{name}' ships with Pitsight and is always promoted; train under another name.")
    return catalog.promotions(name)


def _test_sets(catalog: Catalog, model: Model, current: Model, chosen: str | None) -> list[str]:
    if chosen:
        return [catalog.get(Dataset, chosen).name]
    usable = []
    for name in dict.fromkeys([*current.lineage.datasets, *model.lineage.datasets]):
        try:
            usable += [name] if catalog.get(Dataset, name).splits["test"].objects else []
        except NotFoundError:
            continue
    if not usable:
        raise ConflictError(
            f"The datasets of {model.reference} and {current.reference} have no test split to compare them "
            "on; name one that has with --dataset, or add --force."
        )
    return usable
