"""What a pipeline is graded with. Its changes enter the ledger, so a stricter grader is not seen as a regression."""

from collections.abc import Iterable, Mapping
from typing import Self

import orjson
from msgspec import Struct, structs

import seamwatch
from seamwatch.contracts.declared import assertions_for, declared
from seamwatch.grading.runner import GraderRunner
from seamwatch.model.change import Change
from seamwatch.model.span import as_datetime
from seamwatch.primitives.digest import digest
from seamwatch.primitives.phrases import some

_FIRST_RELEASE = "0.1.0"


class GradingSetup(Struct):
    """The seamwatch release, grader versions and settings that one pipeline is graded with."""

    release: str
    graders: dict[str, int]
    """The version of each enabled grader."""
    rules: dict[str, str]
    """By section of the settings, a digest of what it says about this pipeline."""

    @classmethod
    def of(cls, runner: GraderRunner, pipeline: str) -> Self:
        rules = runner.rules
        # Without defaults, so that a setting which a release adds is not taken for an edit.
        sections = rules.model_dump(mode="json", exclude_defaults=True, exclude={"retention"})
        own = {"contracts": declared(rules, pipeline).contracts, "assertions": assertions_for(rules, pipeline)}
        sections |= {name: [rule.model_dump(mode="json", exclude_defaults=True) for rule in own[name]] for name in own}
        digests = {name: digest(orjson.dumps(said).decode()) for name, said in sections.items() if said}
        return cls(seamwatch.__version__, {grader.name: grader.version for grader in runner.graders}, digests)

    def in_first_release(self, graders: Iterable[str]) -> Self:
        """The setup to assume for a snapshot in format 1, which stores none."""
        return structs.replace(self, release=_FIRST_RELEASE, graders=dict.fromkeys(graders, 1))

    def change_from(self, earlier: "GradingSetup", time: int) -> Change | None:
        graders, sections = _differing(self.graders, earlier.graders), _differing(self.rules, earlier.rules)
        is_upgrade = self.release != earlier.release
        news = [f"seamwatch went from {earlier.release} to {self.release}"] if is_upgrade else []
        news += [f"seamwatch's settings under {_listed(sections)} were edited"] if sections else []
        news += [f"seamwatch's grading of {_listed(graders)} changed"] if graders and not is_upgrade else []
        if not news:
            return None
        is_one_grader = len(graders) == 1 and not is_upgrade and set(sections) <= {"graders"}
        return Change(
            kind="grading",
            agent=None,
            subject=graders[0] if is_one_grader else None,
            first_seen=as_datetime(time),
            summary=", and ".join(news),
            diff="",
        )


def _differing(now: Mapping[str, object], before: Mapping[str, object]) -> list[str]:
    return sorted(name for name in now.keys() | before.keys() if now.get(name) != before.get(name))


def _listed(names: list[str]) -> str:
    return some([f"`{name}`" for name in names])
