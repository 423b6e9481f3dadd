"""Which sides of a chain are names being defined, and what they then mean."""

import re
from dataclasses import replace

from thetahat.reading.findings.ledger import Variants
from thetahat.reading.formulas.nodes import INDEX_LETTERS, NOTHING, Node, name
from thetahat.reading.meaning.calls import INFORMATIONS, LIKELIHOODS, LOG_LIKELIHOODS
from thetahat.reading.meaning.posing import without_constant
from thetahat.reading.meaning.scope import Definition, Fact, function_key
from thetahat.reading.prose import cues
from thetahat.reading.prose.passage import Passage, holds, refuted
from thetahat.reading.prose.stances import is_solving

EQUALITIES = ("=", "\\equiv", "=!", "=?", ":=", "=:")
_SPECIAL = ("\\Gamma", "B", "\\Phi", "@Beta")


def _refers_to(tree: Node, left: Node) -> bool:
    if left.kind == "call":
        return any(node.kind == "call" and function_key(node) == function_key(left) for node in tree.walk())
    return left.root in tree.names()


class Definer:
    """A chain, as far as it defines names."""

    def __init__(self, passage: Passage, number: int) -> None:
        self.passage, self.number, self.scope = passage, number, passage.scope
        self.statement = passage.statements[number]
        self.relations = [relation.text for relation in self.statement.relations]
        self.trees = [passage.tree(number, side) for side in range(len(self.statement.sides))]
        self.subject = self.trees[0] or NOTHING
        self.found: dict[int, Variants] = {}
        self.defines = self.stepped = self.logged = False
        self.misnamed = False  # what it defines is not what the prose calls it

    def _has_letters(self, side: int) -> bool:
        """Whether a side is more than a number. The constants e and pi are numbers."""
        return any(each.label not in ("e", "\\pi") for each in (self.trees[side] or NOTHING).names())

    def _is_definable(self, left: Node) -> bool:
        if left.kind == "call":
            function, arguments = left.args[0], self._parameters(left)
            return not left.text and bool(arguments) and function.label not in _SPECIAL
        return left.root is not None and left.label not in {"e", "\\pi"} - self.scope.parameters()

    def _parameters(self, call: Node) -> tuple[Node, ...]:
        """The letters that a function is defined for. Data named after a bar are not among them."""
        cut = next((at + 1 for at, mark in enumerate(call.sub) if mark != ","), len(call.args))
        first, rest = call.args[1 : cut + 1], call.args[cut + 1 :]
        inverse = call.args[0].text.endswith("^-1")
        if not all(each.root for each in first) or any(
            each.accent or (self.scope.definition_of(each) and not inverse) for each in first
        ):
            return ()
        data = call.args[0].label in LIKELIHOODS | LOG_LIKELIHOODS or not all(each.root for each in rest)
        return first if data else first + rest

    def _is_defined(self, left: Node) -> bool:
        scope = self.scope
        if left.kind == "call":
            return function_key(left) in scope.functions
        root = left.root or left
        return bool(scope.definition_of(root) or (root.text in scope.indexed and root.sub))

    def _has_a_formula(self, call: Node) -> bool:
        definition = self.scope.functions.get(function_key(call))
        if definition is None:
            return self._is_fixed_by_model(call)
        return bool(
            definition.density_of or (definition.values and not self._is_opaque(definition.values[0]))
        )

    def _is_fixed_by_model(self, left: Node) -> bool:
        """Whether the left side means something that a definition cannot change, such as `f_X(x)`."""
        scope = self.scope
        if left.kind != "call":
            return False
        function = left.args[0]
        if definition := scope.functions.get(function_key(left)):
            return definition.density_of is not None
        subject = name(function.sub[0]) if function.sub else NOTHING
        model = scope.model_of(subject)
        return function.text in "fFM" and bool(
            scope.definition_of(subject) or (model and not model.is_arbitrary)
        )

    def _has_meaning(self, left: Node) -> bool:
        root = left.root
        if root and (root.accent == "\\bar" or root in self.scope.facts or left in self.scope.facts):
            return (
                any(tree and not tree.has("name") for tree in self.trees[1:2]) and self._is_defined(left)
            ) or (root.accent == "\\bar" and not self._restates_mean())
        return self._is_defined(left) or self._is_fixed_by_model(left)

    def _restates_mean(self) -> bool:
        return bool(self.trees[1] and self.trees[1].has("sum")) and not self._is_defined(self.subject)

    def _asserts_again(self, left: Node) -> bool:
        """Whether a second formula for a defined name is a claim, and not a new definition."""
        if self._is_fixed_by_model(left):
            return True
        root, right = left.root, self.trees[1]
        if root is None or root.accent or right is None or not right.has("name"):
            return False
        words = cues.clause(self.passage.sentence.before(self.number))
        definition = self.scope.definition_of(root)
        fresh = definition is not None and definition.part == self.scope.part and not definition.doubt
        listed = (
            not self.passage.sentence.before(self.number).strip(" ,⏎§0123456789")
            and not self.statement.display
        )
        rewritten = (
            definition is not None
            and any(each.has("sum", "statistic") for each in definition.values)
            and (right.has("sum") or any(each.accent == "\\bar" for each in right.names()))
        )
        return (
            fresh
            and rewritten
            and not listed
            and not cues.DEFINES.search(words)
            and not is_solving(self.passage, self.number)
        )

    def _is_named_here(self, link: int) -> bool:
        """A name in the middle of a chain that gets its meaning, or its value, from what follows."""
        left, right = self.trees[link : link + 2]
        root = left and left.root
        if left and right and left.kind == "call":
            return self._is_new_function(left) and left.args[0] not in right.names()
        if not root or not right or root in right.names() or self._is_defined(root):
            return False
        known = (
            self.scope.role(root)
            or self.scope.model_of(root)
            or root.accent == "\\bar"
            or root.label in ("e", "\\pi")
        )
        return not known or (not right.has("name") and root.label not in ("e", "\\pi") and self.defines)

    def _is_new_function(self, call: Node) -> bool:
        function = call.args[0]
        of_the_model = (
            function.text in ("f", "F", "M", "p", "\\phi", "\\psi", "\\varphi") or function.text[0] == "@"
        )
        return self._is_definable(call) and not (
            of_the_model
            or self._is_defined(call)
            or function.label in LIKELIHOODS | LOG_LIKELIHOODS | INFORMATIONS
        )

    def _equal_run(self) -> int:
        """How many links from the start are equalities."""
        return next(
            (at for at, each in enumerate(self.relations) if each not in (*EQUALITIES, "\\approx")),
            len(self.relations),
        )

    def _names_the_left(self, link: int, right: Node) -> bool:
        """`... = \\hat\\theta` at the end of a chain gives a new name."""
        root, scope = right.root, self.scope
        if right.kind == "call" and link == len(self.relations) - 1 and (left := self.trees[link]):
            return (
                self._is_new_function(right)
                and not left.has("call", "op")
                and set(right.args[1:]) <= set(left.names())
            )
        if root is None or (self.relations[link] == ":=" and link == 0 and self._is_definable(self.subject)):
            return False
        if self.relations[link] in ("=:", ":=", "\\equiv") and not self._is_defined(right):
            return True
        earlier = any(root in tree.names() for tree in self.trees[: link + 1] if tree)
        known = (
            scope.role(root)
            or scope.model_of(root)
            or self._is_defined(right)
            or root.accent == "\\bar"
            or root.label in ("e", "\\pi", "n")
        )
        unread = not self._has_letters(link)
        return not (
            earlier
            or known
            or unread
            or (root.text in ("S", "s") and root != right)
            or set(root.sub) & INDEX_LETTERS
        )

    def _fact(self, side: int, kind: str = "value", left: Node | None = None) -> Fact:
        statement, named = self.statement, self.trees.index(left) if left else 0
        text = f"{statement.latex(named, named)} = {statement.latex(side, side)}"
        words = self.passage.sentence.before(self.number)
        return Fact(
            self.passage.trees(self.number, side),
            text,
            statement.place(max(side - 1, 0)).line,
            self.scope.paragraph,
            kind,
            lasting=bool(cues.SPECIALISES.search(words) or cues.THROUGHOUT.search(words)),
        )

    def _define(self, left: Node, sides: list[int]) -> None:
        scope, passage = self.scope, self.passage
        root = left.root or left.args[0]
        readable = [side for side in sides if (tree := self.trees[side]) and not _refers_to(tree, left)]
        symbolic = [
            side
            for side in readable
            if self._has_letters(side) and (not side or self.relations[side - 1] != "\\approx")
        ]
        known = [side for side in symbolic if not self._is_opaque(self.trees[side] or NOTHING)] or symbolic
        numeric = [side for side in readable if not self._has_letters(side)]
        # After a slip the author goes on from the last line, which the first one may contradict.
        sound = (
            all(holds(self.found[link]) for link in range(known[0], known[-1]) if link in self.found)
            if known
            else True
        )
        values = [
            tree
            for side in dict.fromkeys(known[-1:] + ([] if sound else known[:1]))
            for tree in passage.trees(self.number, side)
        ]
        passing = left.kind != "call" and (
            root.label in scope.parameters()
            or (scope.model_of(root) and not self._is_model_equation(root))
            or (root.accent == "\\bar" and not self._restates_mean())
            or (root.label in scope.used and not root.accent and not passage.verb and not self._introduced())
            or root.label == "n"
        )
        passing = passing or (
            is_solving(passage, self.number)
            and left.kind != "call"
            and not root.accent
            and not self._introduced()
            and not (values and scope.holds_data(values[0]) and self._names_a_statistic(root))
        )
        words = cues.clause(passage.sentence.before(self.number))
        supposed = re.search(
            r"(?i)\b(?:if|when|at|for|unless|case)\b[^§]*(?:§\d+ (?:or|and|,) )*$", words[-40:]
        )
        if left.kind != "call" and not root.accent and not self._introduced() and not root.text.isupper():
            passing = passing or bool(supposed) or bool(values and values[0].kind == "name")
        if (
            left.kind != "call"
            and values
            and values[0].kind == "name"
            and values[0].text.islower()
            and self._is_defined(left)
        ):
            passing = True  # as in "given T = t"
        if (
            (model := scope.model_of(root))
            and any(
                each.text == root.text and each.sub != root.sub for tree in values for each in tree.names()
            )
            and root.sub
        ):
            model.doubt = f"{root.text} is given by a recursion"
        if left.kind == "call":
            loose = self.logged or root.label in LOG_LIKELIHOODS
            values = [without_constant(each) if loose or each.has("constant") else each for each in values]
            values = (
                [Node("function", "exp", (each,)) for each in values]
                if self.logged and left is self.subject
                else values
            )
        if numeric and left.kind != "call":
            exact = [side for side in numeric if self.relations[side - 1] != "\\approx"]
            slipped = any(refuted(self.found[link]) for link in self.found)
            scope_fact = self._fact(numeric[-1] if slipped or not exact else exact[-1], left=left)
        else:
            scope_fact = None
        if passing and values:
            scope.note(left, replace(self._fact(known[-1], left=left), values=values))
        elif values or left.kind == "call" or not (numeric or passing):
            values = values or [tree for side in numeric[-1:] for tree in passage.trees(self.number, side)]
            scope.define(
                left,
                Definition(
                    values, self._parameters(left) if left.kind == "call" else (), doubt=self._doubt(left)
                ),
            )
        if scope_fact:
            scope.note(left, scope_fact)

    def _names_a_statistic(self, root: Node) -> bool:
        return root.text.endswith("^*") or (root.text.isupper() and not self.stepped)

    def _introduced(self) -> bool:
        return (
            bool(
                re.search(
                    r"(?i)\b(?:let|define|denote|write|put)\b[^§]*$",
                    self.passage.sentence.between(self.number),
                )
            )
            or self.relations[0] == ":="
        )

    def _is_model_equation(self, root: Node) -> bool:
        """`Y_i = \\beta x_i + \\epsilon_i`, or `X = \\sum X_i`, says what a variable is."""
        model = self.scope.model_of(root)
        return bool(
            model
            and (
                model.is_arbitrary
                or model.part != self.scope.part
                or self._introduced()
                or (model.shape and not root.sub)
            )
        )

    def _is_opaque(self, tree: Node) -> bool:
        calls = [function_key(node) for node in tree.walk() if node.kind == "call"]
        return tree.has("optimiser") or any(
            key not in self.scope.functions and key not in _SPECIAL for key in calls
        )

    def _doubt(self, left: Node) -> str:
        if self.misnamed:
            return "it rests on a formula that is refuted"
        if (
            left.kind == "call"
            and left.args[0].text in ("f", "F", "p")
            and re.search(r"(?i)densit|pdf|cdf|distribution|mass", self.passage.sentence.text)
        ):
            return f"the formula for {left.args[0].label} may hold on part of the line only"
        return (
            "it may have been defined for one case only"
            if cues.IN_A_CASE.search(self.passage.sentence.around(self.number))
            else ""
        )
