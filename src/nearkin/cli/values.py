"""From the text of an option to the value that the library takes."""

import difflib
import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from itertools import pairwise
from typing import Any

_MOST_KS = 1000
_RANGE = re.compile(r"([0-9]{1,9})(?:\s*(?:-|\.\.)\s*([0-9]{1,9}))?")
_NEED_PYTHON = ("precomputed", "pyfunc")
# Options whose value may be left out: what a value looks like, and the one implied.
_IMPLIED = {"--calibrate": (r"[0-9]*\.?[0-9]+", "0.2"), "--ensemble": ("mlp", "mlp")}


def with_implied(arguments: Sequence[str]) -> list[str]:
    """Typer has no option whose value is optional, so the value is written in for it."""
    filled = list(arguments)
    for place, (word, following) in enumerate(pairwise([*arguments, ""])):
        if word in _IMPLIED and not re.fullmatch(_IMPLIED[word][0], following):
            filled[place] = f"{word}={_IMPLIED[word][1]}"
    return filled


def listed(text: str | None, read: Callable[[str], Sequence[Any]]) -> Any:
    """One value, a list of those between the commas, or "auto" for a setting left open."""
    if text is None or text.strip().lower() == "auto":
        return "auto"
    found = list(dict.fromkeys(value for item in text.split(",") for value in read(item.strip())))
    return found if len(found) > 1 else found[0]


def ks(text: str) -> range:
    match = _RANGE.fullmatch(text)
    found = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
    if not found or found[0] < 1 or len(found) > _MOST_KS:
        raise ValueError(
            f"--k takes a whole number from 1, a list such as 1,3,5 or a range such as 1-20 (of "
            f"up to {_MOST_KS:,} values); not {text!r}."
        )
    return found


def metric(text: str) -> list[str]:
    from nearkin.metrics import METRIC_NAMES

    names = sorted({*METRIC_NAMES, "gower"}.difference(_NEED_PYTHON))
    return [choice(text, names, "--metric")]


def weighting(text: str) -> list[str]:
    from nearkin.voting import WEIGHTINGS

    return [choice(text, WEIGHTINGS, "--weights")]


def learner(text: str) -> list[str | None]:
    from nearkin.selection import LEARNERS

    return _or_none(text, LEARNERS, "--learn")


def condensing(text: str, option: str) -> str:
    from nearkin.selection.condensing import METHODS

    return choice(text, METHODS, option)


def scale(text: str | None) -> Any:
    """Numbers are a divisor for each column."""
    from nearkin.features import SCALES

    if text and re.match(r"\s*[0-9.]", text):
        return [_number(item, "--scale") for item in text.split(",")]
    return listed(text, lambda item: _or_none(item, SCALES, "--scale"))


def metric_params(given: Sequence[str] | None) -> dict[str, float | list[float]] | None:
    params: dict[str, float | list[float]] = {}
    for name, text in (_pair(item, "--metric-param", "gamma=0.5") for item in given or ()):
        numbers = [_number(item, "--metric-param") for item in text.split(",")]
        params[name] = numbers if len(numbers) > 1 or name in ("w", "V") else numbers[0]
    return params or None


def class_weight(given: Sequence[str] | None, classes: Mapping[str, Any]) -> Any:
    """`classes` has each label under its spelling."""
    if given == ["balanced"]:
        return "balanced"
    pairs = (_pair(item, "--class-weight", "yes=3, or balanced") for item in _split(given))
    weights = {
        classes[choice(label, classes, "--class-weight")]: _number(weight, "--class-weight")
        for label, weight in pairs
    }
    return dict.fromkeys(classes.values(), 1.0) | weights if weights else None


def cost(given: Sequence[str] | None, classes: Mapping[str, Any]) -> Any:
    costs: dict[Any, dict[Any, float]] = {}
    for mistake, price in (_pair(item, "--cost", "ill:well=10") for item in _split(given)):
        # A label may hold a colon of its own.
        cuts = [(mistake[:at], mistake[at + 1 :]) for at, mark in enumerate(mistake) if mark == ":"]
        if not cuts:
            raise ValueError(f"--cost takes TRUE:SAID=N, as in ill:well=10; not {mistake!r}.")
        cut = next((cut for cut in cuts if all(label in classes for label in cut)), cuts[0])
        true, said = (classes[choice(label.strip(), classes, "--cost")] for label in cut)
        costs.setdefault(true, {})[said] = _number(price, "--cost")
    # With every class listed, a fold that lacks one is not taken for a misspelling.
    usual = {true: {said: float(said != true) for said in classes.values()} for true in costs}
    rest: dict[Any, dict[Any, float]] = {label: {} for label in classes.values()}
    return rest | {true: usual[true] | costs[true] for true in costs} if costs else None


def choice(text: str, choices: Collection[str], option: str) -> str:
    """The choice that the text spells, in any letter case and with - for _."""
    for spelling in (text, text.lower().replace("-", "_")):
        if spelling in choices:
            return spelling
    names = sorted(choices)
    close = difflib.get_close_matches(text, names, n=1)
    hint = f" Did you mean {close[0]}?" if close else ""
    more = "..." if len(names) > 40 else "."
    raise ValueError(
        f"{option} cannot be {text!r}.{hint} Choose from {', '.join(names[:40])}{more}"
    )


def _or_none(text: str, choices: Collection[str], option: str) -> list[str | None]:
    name = choice(text, ["none", *choices], option)
    return [None if name == "none" else name]


def _split(given: Sequence[str] | None) -> list[str]:
    """Each NAME=NUMBER, where an option lists several with commas between."""
    return [pair for item in given or () for pair in re.findall(r"\s*([^=]+=[^,]*|.+),?", item)]


def _pair(text: str, option: str, example: str) -> tuple[str, str]:
    name, _, value = text.rpartition("=")
    if not name:
        raise ValueError(f"{option} takes a name and a value, as in {example}; not {text!r}.")
    return name.strip(), value


def _number(text: str, option: str) -> float:
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise ValueError(f"{option} needs a number where it has {text!r}.")
