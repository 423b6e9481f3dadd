"""Collects the findings of a document, and settles conventions such as rate or scale by the whole of it."""

from collections import Counter
from dataclasses import asdict, dataclass

from thetahat.reading.findings.trials import Finding
from thetahat.reading.meaning.scope import FAVOURED, Model
from thetahat.reading.outcomes import CheckedLink, Outcome
from thetahat.reading.source.directives import as_comment
from thetahat.reading.source.tokens import Token

Variants = list[tuple[dict[object, int], Finding]]


@dataclass(frozen=True)
class Entry:
    order: tuple[int, ...]
    place: Token
    claim: str
    latex: str
    section: str
    variants: Variants
    weight: int = 1  # a density says more about the convention than a moment does


class Ledger:
    def __init__(self) -> None:
        self.entries: list[Entry] = []

    def links(self) -> tuple[CheckedLink, ...]:
        votes: Counter[tuple[object, int]] = Counter()
        for entry in self.entries:
            holding = [fixed for fixed, finding in entry.variants if finding.holds]
            for key, option in holding[0].items() if holding else ():
                if all(fixed.get(key) == option for fixed in holding):
                    votes[key, option] += entry.weight
        links = []
        for entry in sorted(self.entries, key=lambda each: each.order):
            fields = asdict(_under_convention(entry.variants, votes))
            fields["directive"] = as_comment(fields["directive"], entry.place.file)
            place = entry.place
            links.append(
                CheckedLink(
                    place.file,
                    place.line,
                    claim=entry.claim,
                    latex=entry.latex,
                    section=entry.section,
                    **fields,
                )
            )
        return tuple(links)


def _under_convention(variants: Variants, votes: Counter[tuple[object, int]]) -> Finding:
    def support(key: object, option: int) -> int:
        favoured = key.spec.favoured if isinstance(key, Model) else isinstance(key, tuple) and FAVOURED in key
        return votes[key, option] + (favoured and option == 0)

    def stands(fixed: dict[object, int]) -> bool:
        return all(
            support(key, option) >= support(key, other) for key, option in fixed.items() for other in (0, 1)
        )

    findings = [finding for fixed, finding in variants if stands(fixed)] or [variants[0][1]]
    if all(each.holds for each in findings) or len({each.verdict for each in findings}) == 1:
        return findings[0]
    if not any(each.holds or each.verdict is Outcome.REFUTED for each in findings):
        return findings[0]
    why = "it depends on a convention, such as rate or scale, that the document does not settle"
    directive = "model ... with each parameter named, as in Gamma(shape = a, rate = b)"
    return Finding(Outcome.UNDECIDED, why, directive=directive, understood=findings[0].understood)
