"""How a class is stored: under which name, with which fields, and how it is built again."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from qnet._core.types import Floats
from qnet.storage.forms import annotated, tester

Fields: TypeAlias = dict[str, Any]


def require(condition: Any, problem: str) -> None:
    """Refuse a file whose fields do not fit together."""
    if not condition:
        raise ValueError(f"it is damaged ({problem})")


class Usage:
    """What the object being saved has asked of a user's laws and functions, by their `id`.

    A result notes it here before its parts are stored, so that they can keep those values.
    """

    def __init__(self) -> None:
        self.energies: dict[int, list[Floats]] = defaultdict(list)  # by distribution
        self.histories: dict[int, list[Iterable[Any]]] = defaultdict(list)  # by link energy, family
        self.occupations: dict[int, list[int]] = defaultdict(list)  # by family
        self.laws: dict[int, list[Any]] = defaultdict(list)  # by move: its process's energies
        self.losses: list[str] = []  # how the loaded object will differ, for a warning


@dataclass
class Kind:
    """One entry of the registry.

    Parameters
    ----------
    name : str
        What files call it. Like the names of its fields, it never changes.
    classes : type or tuple of type
    build : callable, optional
        Makes the object from the fields as keywords. It must refuse whatever could lead a compiled
        kernel astray. By default the fields simply become the attributes.
    parts : callable, optional
        Takes the object and the `Usage`, and returns any fields that are not its attributes.
    forms : dict, optional
        The form of each stored field, by name. By default they are `annotated` in `build`, or
        else in the class.
    when : callable, optional
        Tells whether an object is of this kind, where its class has several.
    subclasses : bool
        Whether a user's subclass may be stored as its base.
    """

    name: str
    classes: type | tuple[type, ...]
    build: Callable[..., Any] | None = None
    parts: Callable[[Any, Usage], Fields | None] = lambda *_: None
    forms: Fields = field(default_factory=dict)
    when: Callable[[Any], bool] = lambda _: True
    subclasses: bool = False

    def __post_init__(self) -> None:
        self.types: Any = self.classes if isinstance(self.classes, tuple) else (self.classes,)
        self.forms = self.forms or annotated(self.build or self.types[0])
        self._tests = {name: tester(form) for name, form in self.forms.items()}

    def _attribute(self, name: str) -> str:
        own = getattr(self.types[0], "_fields", ())
        return f"_{name}" if isinstance(own, tuple) and f"_{name}" in own else name

    def fields_of(self, item: Any, usage: Usage) -> Fields:
        """Return what is stored of an object."""
        own = self.parts(item, usage) or {}
        return {f: own[f] if f in own else getattr(item, self._attribute(f)) for f in self.forms}

    def rebuild(self, fields: Fields) -> Any:
        """Return the object with these fields, which come from a file."""
        require(fields.keys() == self.forms.keys(), f"its {self.name} has other fields")
        for name, test in self._tests.items():
            require(test(fields[name]), f"in the {name} of its {self.name}")
        if self.build is not None:
            return self.build(**fields)
        return self.types[0]._trusted(**{self._attribute(f): fields[f] for f in fields})
