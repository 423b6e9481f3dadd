"""The symbol table: what each name means at the current place in a document."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from thetahat.reading.formulas.families import ANY, Spec
from thetahat.reading.formulas.nodes import INDEX_LETTERS, NOTHING, ZERO, Node, name, squared

# Old entries fall out, so that the work for one link does not grow with the document.
MOST_REMEMBERED = 40
_TOPICS_OF_A_PART = {"numbers", "small numbers", "matrices", "special data", "percent", "pi", "large samples"}
_TOPICS_OF_A_PART |= {"no replacement", "posterior"}
# In the key of a convention whose first option is the custom.
FAVOURED = "favoured"


@dataclass(eq=False)
class Model:
    """One random variable, or a sample if it has a `shape`."""

    name: Node
    spec: Spec
    shape: tuple[Node, ...] = ()
    indices: tuple[str, ...] = ()
    replace: bool = True
    independent: bool = False
    # Why it may be used to prove, but not to refute.
    doubt: str = ""
    general: bool = False  # said to hold in every part
    sized: bool = True  # the document gave its size, which is otherwise taken to be n
    sentence: int = 0
    part: int = 0
    qualified: bool = False  # by words that may say more of its law than its moments

    @property
    def is_arbitrary(self) -> bool:
        return self.spec.family is ANY

    def parameters(self) -> list[Node]:
        return list(dict.fromkeys(self.spec.names()))


@dataclass(eq=False)
class Definition:
    """`values` are the readings of its right side. A function has `parameters`, and `U_i` has `indices`."""

    values: list[Node]
    parameters: tuple[Node, ...] = ()
    indices: tuple[str, ...] = ()
    epoch: int = 0
    part: int = 0
    sentence: int = 0
    doubt: str = ""
    # For a density: the variable whose law it gives.
    density_of: Node | None = None
    method: str = ""  # for an estimator: how the prose says it was found


@dataclass(eq=False)
class Fact:
    """An equation that may hold only for a while, such as `n = 10`, or a result that was stated unproved."""

    values: list[Node]
    text: str
    line: int
    paragraph: int
    kind: str = "value"  # or "stated", or "slip" if its chain was refuted
    changed: bool = False  # it had another value before
    lasting: bool = False  # past its section


@dataclass(eq=False)
class Hypothesis:
    """`condition` is None if it was not read. One that is not `firm` only stands in the way of refuting."""

    condition: Node | None
    labels: frozenset[str]
    sentence: int
    lasting: bool = True
    firm: bool = True

    @property
    def is_equation(self) -> bool:
        return self.condition is not None and self.condition.text == "="

    @property
    def is_bound(self) -> bool:
        """Whether it is a lower bound on a size, such as `n \\ge 2`."""
        below, above = max(
            self._ends("<", ">"), self._ends("\\le", "\\ge"), key=lambda ends: ends[0] != NOTHING
        )
        return below.kind == "num" and above == SIZE

    @property
    def makes_positive(self) -> bool:
        """Whether it puts one letter above a numeral. A written density may need that to be a law."""
        below, above = self._ends("<", ">")
        return below.kind == "num" and above.kind == "name"

    def leaves_sign_open(self, label: str) -> bool:
        """Whether it only caps the letter, as `t < 1` and `t \\le n` do."""
        below, above = max(
            self._ends("<", ">"), self._ends("\\le", "\\ge"), key=lambda ends: ends[0] != NOTHING
        )
        return (
            below.kind == "name" and below.label == label and above.kind in ("num", "name") and above != ZERO
        )

    def _ends(self, less: str, greater: str) -> tuple[Node, ...]:
        if self.condition is None or self.condition.text not in (less, greater):
            return NOTHING, NOTHING
        return self.condition.args[:: 1 if self.condition.text == less else -1]


@dataclass
class Scope:
    models: dict[tuple[str, bool], Model] = field(default_factory=dict)
    definitions: dict[Node, Definition] = field(default_factory=dict)
    functions: dict[str, Definition] = field(default_factory=dict)
    indexed: dict[str, Definition] = field(default_factory=dict)
    facts: dict[Node, Fact] = field(default_factory=dict)
    hypotheses: list[Hypothesis] = field(default_factory=list)
    priors: dict[Node, Spec] = field(default_factory=dict)
    covariances: dict[tuple[Model, Model], tuple[str, Node]] = field(default_factory=dict)  # "Cov" or "Corr"
    # What each estimator is said to estimate, and the upper limit of the sums over each indexed letter.
    targets: list[Node] = field(default_factory=list)
    extents: dict[str, Node] = field(default_factory=dict)
    integers: set[str] = field(default_factory=set)
    positive: set[str] = field(default_factory=set)
    constants: set[str] = field(default_factory=set)
    # Labels that formulas have used without a definition, and decimals that were given as rounded results.
    used: set[str] = field(default_factory=set)
    rounded: set[str] = field(default_factory=set)
    # What the prose of this part has spoken of: see `cues.TOPICS`.
    topics: set[str] = field(default_factory=set)
    integration_variable: Node | None = None
    # An epoch begins with each new model, and a part with each heading or exercise.
    epoch: int = 0
    part: int = 0
    paragraph: int = 0
    sentence: int = 0
    listed: tuple[Node, int] | None = None  # the last mention such as `X_1, \dots, X_n`, and its sentence
    urn: dict[str, tuple[Node, int]] = field(default_factory=dict)  # sizes by role, each with its sentence
    unnamed: tuple[Model, str] | None = None  # a law that was given to no letter, and its sentence's words
    mentioned: tuple[Node, ...] = ()  # the single variables of the last sentence
    numbered: tuple[Node, int] | None = None  # the size of a population numbered from 1, and its sentence
    counted: int = -1  # the last paragraph whose words may have given a letter a small value
    drifted: int = -1  # the last paragraph whose words may have changed the model or an estimator
    writes_variances: bool = False  # as in `N(\mu, \sigma^2)`
    independence_said: int = -10  # the last sentence that spoke of it

    def model_of(self, node: Node) -> Model | None:
        """The model that a name such as `X`, `X_i` or `x_i` draws from."""
        if found := self.models.get((node.label, False)):
            return found
        if not node.sub:
            return self.models.get((node.text, True))
        found = self.sample_of(node.text)
        return found if found and is_position(node.sub, found) else None

    def sample_of(self, letter: str) -> Model | None:
        """The model behind an indexed letter. A lower-case one stands for the observed values."""
        found = self.models.get((letter, True)) or self.models.get((letter, False))
        if found or len(letter) > 1 or letter in self.constants or letter in self.indexed:
            return found
        if any(each.text == letter for model in self.models.values() for each in model.parameters()):
            return None
        found = self.models.get((letter.swapcase(), True)) or self.models.get((letter.swapcase(), False))
        return (
            found
            if found
            and (len(found.shape) < 2 or found.part == self.part)
            and (found.shape or letter.islower())
            else None
        )

    def parameters(self) -> set[str]:
        names = [each for model in self.models.values() for each in (*model.parameters(), *model.shape)]
        behind = [self.definitions[each].values[:1] for each in names if each in self.definitions]
        names += [each for values in behind for value in values for each in value.names()]
        for definition in self.indexed.values():
            # An equation such as `Y_i = \beta x_i + \epsilon_i` is a part of the model.
            letters = definition.values[0].names() if definition.values else []
            if any((each.text, True) in self.models for each in letters):
                names += [each for each in letters if _is_coefficient(each)]
        return {each.label for each in names} | ({"\\pi"} if "pi" in self.topics else set())

    def definition_of(self, node: Node) -> Definition | None:
        return self.definitions.get(node) or self.definitions.get(squared(node))

    def holds_data(self, node: Node) -> bool:
        """Whether it may depend on observations, outside any expectation."""
        if node.kind != "name":
            return node.kind != "op" and any(map(self.holds_data, node.args))
        known = (
            self.model_of(node)
            or self.definition_of(node)
            or node.text in self.indexed
            or self.sample_of(node.text)
        )
        usual = node.letter in ("S", "s", "T", "X", "Y") and node.label not in self.parameters()
        return bool(known or node.accent or usual)

    def role(self, node: Node) -> str:
        if node.label in self.functions:
            return "function"
        known = node in self.definitions or node.text in self.indexed or node.label in self.parameters()
        known = known or node.label in self.used or node in self.facts or node.label == "n"
        return "number" if known or (node.label, False) in self.models else ""

    def add_model(self, model: Model) -> None:
        key, many = model.name.label, bool(model.shape)
        old = self.models.get((key, many))
        if old and (old.spec, old.shape, old.replace) == (model.spec, model.shape, model.replace):
            old.doubt, old.sentence, old.part = model.doubt, self.sentence, self.part
            old.independent |= model.independent
            return
        if old and old.sentence == self.sentence and old.spec.family.forms and model.spec.family.forms:
            model.doubt = f"{key} is given two laws in one sentence"
        twin = self.models.get((key, not many))
        # A binomial count and its Bernoulli trials often share a letter.
        akin = twin and twin.part == self.part and twin.spec.family is not model.spec.family
        twin = None if twin and akin and set(twin.parameters()) & set(model.parameters()) else twin
        if twin and twin.sentence != self.sentence:
            del self.models[key, not many]
        cased = self.models.get((key.swapcase(), True)) if many else None
        if cased and cased.sentence != self.sentence:
            del self.models[key.swapcase(), True]
        stale = any(
            each.doubt.startswith("the model is from") and each.part != self.part
            for each in self.models.values()
        )
        if stale:
            self.definitions = {
                key: each
                for key, each in self.definitions.items()
                if each.part == self.part or not (key.root or key).accent
            }
        if any(each and each.sentence != self.sentence for each in (old, twin, cased)):
            self._begin_epoch()
        for other_key, other in list(self.models.items()):
            if other.doubt.startswith("the model is from") and other.part != self.part:
                del self.models[other_key]
        model.sentence, model.part = self.sentence, self.part
        self.models.pop((key, many), None)
        self.models[key, many] = model
        for each in (model.name, *model.parameters(), *model.shape):
            # A parameter may have been defined just before, as in "let q = 1 - p".
            known = self.definitions.get(each)
            values = known.values if known and known.part == self.part and each != model.name else []
            if not values or values[0].has("op", "sum") or self.holds_data(values[0]):
                value = self.facts.get(each)
                self.forget(each)
                if value and value.paragraph == self.paragraph and each != model.name:
                    self.facts[each] = value
        self.indexed.pop(key, None)
        trim(self.models)

    def _begin_epoch(self) -> None:
        self.epoch += 1
        self.hypotheses = [each for each in self.hypotheses if each.sentence == self.sentence]
        # A statistic keeps its name under a new model. An estimator or a constant does not.
        self.definitions = {
            key: each
            for key, each in list(self.definitions.items())[-MOST_REMEMBERED:]
            if each.sentence == self.sentence
            or (key.root and key.root.text.lstrip("@")[0] in "ABCDEFGHIJKLMNOPQRSTUVWXYZs")
            or (each.values[:1] and each.values[0].kind == "statistic")
        }
        for each in self.definitions.values():
            each.epoch += each.sentence == self.sentence
        for table in (self.facts, self.priors, self.targets, self.used, self.functions, self.integers):
            table.clear()

    def begin_part(self, *, unrelated: bool) -> None:
        """A new section keeps the model. A new exercise keeps it too, but only to prove with."""
        self.part += 1
        self.independence_said = -10
        self.facts = {key: fact for key, fact in self.facts.items() if fact.lasting}
        for table in (self.used, self.rounded, self.extents):
            table.clear()
        self.hypotheses = [each for each in self.hypotheses if each.lasting]
        self.topics -= _TOPICS_OF_A_PART
        if unrelated and not (self.models and all(model.general for model in self.models.values())):
            definitions = dict(list(self.definitions.items())[-MOST_REMEMBERED:])
            self._begin_epoch()
            # Estimators are kept too, to prove with, until there is a new model.
            self.definitions |= {
                key: each for key, each in definitions.items() if key.root and key.root.accent
            }
            for names in (self.topics, self.positive, self.constants):
                names.clear()
            self.doubt_models("the model is from an earlier part")

    def confirm(self, model: Model, *, letters: bool) -> None:
        """Takes a model as still in force and, with `letters`, its letters as guessed right."""
        if model.doubt.startswith("the model is from"):
            model.doubt = ""
            for definition in self.definitions.values():
                definition.epoch += definition.epoch == self.epoch - 1
        if letters:
            model.spec = replace(model.spec, doubt="")
            model.doubt = "" if model.doubt.endswith(("were not given", "what follows it")) else model.doubt

    def doubt_models(self, why: str) -> None:
        for model in self.models.values():
            if model.sentence != self.sentence:
                model.doubt = why

    def forget(self, node: Node) -> None:
        for table in (self.definitions, self.facts):
            table.pop(node, None)
            table.pop(squared(node), None)

    def define(self, left: Node, definition: Definition) -> None:
        definition.epoch, definition.part, definition.sentence = self.epoch, self.part, self.sentence
        if left.kind == "call":
            self.functions[function_key(left)] = definition
            return
        root = left.root or left
        self.forget(root)
        if (
            root == left
            and root.sub
            and not root.accent
            and (set(root.sub) <= INDEX_LETTERS | {","} or _is_in_time(root, definition))
        ):
            definition.indices = tuple(text for text in root.sub if text != ",")
            self.indexed[root.text] = definition
            self.models.pop((root.text, True), None)
        else:
            self.definitions[left] = definition
            self.models.pop((root.label, False), None)
            self.functions.pop(root.label, None)

    def relate(self, first: Model, second: Model, operator: str, value: Node) -> None:
        first.independent = second.independent = False
        self.covariances[first, second] = operator, value
        trim(self.covariances)

    def note(self, left: Node, fact: Fact) -> None:
        key = fact_key(left)
        old = self.facts.pop(key, None)
        fact.changed = bool(old and (old.changed or old.values != fact.values))
        self.facts[key] = fact
        trim(self.facts)

    def assume(self, hypothesis: Hypothesis) -> None:
        kept = [
            each
            for each in self.hypotheses
            if each.condition != hypothesis.condition or each.lasting > hypothesis.lasting
        ]
        self.hypotheses = [*kept[-MOST_REMEMBERED:], hypothesis]

    @contextmanager
    def as_unknown(self, letters: list[Node]) -> Iterator[None]:
        """Sets aside the values of letters, and the equation itself, while it is solved for them."""
        kept, hypotheses = self.facts, self.hypotheses
        self.hypotheses = [each for each in hypotheses if each.firm or not each.is_equation]
        roots = {each.root for each in letters if each.root}
        self.facts = {
            key: fact
            for key, fact in kept.items()
            if key.root not in roots and not roots & {each for value in fact.values for each in value.names()}
        }
        try:
            yield
        finally:
            self.facts, self.hypotheses = kept, hypotheses

    def end_sentence(self) -> None:
        self.sentence += 1
        for hypothesis in self.hypotheses:
            hypothesis.firm = hypothesis.firm and hypothesis.lasting


def _is_in_time(root: Node, definition: Definition) -> bool:
    """`Y_t = \\beta t + \\epsilon_t` has an index, and `z_t = 2` only a label."""
    values = definition.values[:1]
    return root.sub == ("t",) and any(each.sub == ("t",) for value in values for each in value.names())


def _is_coefficient(node: Node) -> bool:
    return node.text[0] == "\\" and not node.accent and not set(node.sub) & (INDEX_LETTERS | {"t"})


def trim(table: dict) -> None:
    while len(table) > MOST_REMEMBERED:
        del table[next(iter(table))]


def is_position(sub: tuple[str, ...], model: Model) -> bool:
    """Whether a subscript picks a draw, and is no label such as `new`."""
    letters = [text for text in sub if text.isalpha()]
    return all(len(text) == 1 for text in letters) and len(letters) <= max(len(model.shape), 1) + (
        "+" in sub or "-" in sub
    )


def function_key(call: Node) -> str:
    """In most writing on probability, `p(x)` and `p(y | x)` are two functions."""
    function = call.args[0]
    if function.letter not in ("p", "\\pi", "P") or function.sub:
        return function.label
    letters = ["".join(each.text for each in argument.names()) for argument in call.args[1:]]
    marks = ["" if mark == "," else "|" for mark in call.sub]
    return (
        function.label
        + "_"
        + "".join(letter + mark for letter, mark in zip(letters, [*marks, ""], strict=False)).replace(
            "@vector:", ""
        )
    )


def fact_key(node: Node) -> Node:
    """Makes `\\sum x_i` and `\\sum_{i=1}^n x_i` one key."""
    if node.kind == "sum" and node.args[0].mentions("i"):
        return node._replace(args=node.args[:1])
    return node


SIZE = name("n")
