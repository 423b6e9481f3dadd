"""Whether a set of conditions allows any point."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from sympy import Basic, sstr

from thetahat.algebra import smt
from thetahat.algebra.facts import Facts
from thetahat.algebra.failures import Stuck
from thetahat.algebra.prover import is_impossible
from thetahat.checking.witnesses import Witness, Witnesses
from thetahat.errors import InputError
from thetahat.theory.setting import Setting
from thetahat.theory.writer import Writer, is_slow_to_print


def some_point(setting: Setting, facts: Facts, *, thorough: bool = False) -> Witness | None:
    witnesses = Witnesses(setting, facts)
    found = witnesses.search(lambda _: True, *((40, 80) if thorough else (6, 8)))
    proposal = smt.propose_point(facts) if found is None and thorough else None
    if proposal is not None:
        return witnesses.at(proposal, lambda _: True)
    return found


def has_point(setting: Setting, facts: Facts) -> bool:
    return some_point(setting, facts) is not None


def refuse_if_empty(setting: Setting, hypotheses: Sequence[Basic]) -> None:
    """Everything holds of no points, so such a setting is a mistake rather than a proof."""
    digest = setting.facts.digest
    # Bounds on single symbols that clash are found as they are added.
    if not (digest.linked or digest.others):
        return
    if not has_point(setting, setting.facts) and is_impossible(setting.facts):
        if hypotheses:
            listed = ", ".join(map(str, hypotheses))
            raise InputError(
                f"the hypotheses {listed} allow no point, given the assumptions and laws. "
                "Correct or remove one"
            )
        raise InputError(
            "the laws' parameter spaces and the symbols' assumptions allow no point. Correct one of them"
        )


def spelled(error: Stuck, setting: Setting | None) -> str:
    """The reason, in the user's own names."""
    if setting is None:
        return str(error)
    write = Writer(setting.names)

    def spell(term: Any) -> str:
        written = write(term)
        slow = isinstance(written, Basic) and is_slow_to_print(written)
        return str(sstr(written, order="none") if slow else written)[:300]

    return error.spelled(spell)
