"""The words for what an audit found. Apart from the audit, so that printing them loads no numerics."""

OF_PROVED = {"agrees": "numbers agree", "disagrees": "numbers disagree", "not audited": "not audited"}
OF_UNDECIDED = OF_PROVED | {
    "agrees": "numbers agree, which proves nothing",
    "not audited": "not compared by numbers",
}
