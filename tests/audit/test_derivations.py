"""Plain numerics agree with every link of the derivations, and with none that they reject."""

import runpy
from pathlib import Path

import pytest

from thetahat.audit import audit
from thetahat.checking.derivation import Chain, Written

FILES = sorted((Path(__file__).parents[2] / "derivations").rglob("*.py"))
DERIVATIONS = [
    pytest.param(each, id=f"{file.stem}-{each.function.__name__}")
    for file in FILES
    for each in runpy.run_path(str(file)).values()
    if isinstance(each, Written)
]


@pytest.mark.parametrize("written", DERIVATIONS)
def test_every_link_gets_the_same_opinion_from_numerics(written):
    chains = [entry for entry in written.record().entries if isinstance(entry, Chain)]
    opinions = [(chain.rejected, claim, audit(claim)) for chain in chains for claim in chain.claims]
    assert [
        f"{claim}: {opinion}"
        for rejected, claim, opinion in opinions
        if (opinion.outcome == "agrees") == rejected
    ] == []
