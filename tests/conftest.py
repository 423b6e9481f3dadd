import pytest

import thetahat


@pytest.fixture
def audited():
    """Asserts that `check` proves a claim and that plain numerics agree with it. Returns the result."""
    from thetahat.audit import audit

    def prove_and_audit(subject, link, assuming=()):
        result = thetahat.check(subject, link, assuming=assuming)
        assert result.verdict == "proved", repr(result)
        opinion = audit(result.claim)
        assert opinion.outcome == "agrees", f"{result.claim}\n{opinion}"
        return result

    return prove_and_audit
