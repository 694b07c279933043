"""Lets commands share options: a parameter whose type is a dataclass stands for its fields."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Any

_KEYWORD = inspect.Parameter.KEYWORD_ONLY


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """The command as Typer should see it, with one parameter for each option."""
    groups: dict[str, Any] = {}
    flat: list[inspect.Parameter] = []
    for parameter in inspect.signature(command).parameters.values():
        if dataclasses.is_dataclass(parameter.annotation):
            groups[parameter.name] = parameter.annotation
            flat += inspect.signature(groups[parameter.name]).parameters.values()
        else:
            flat.append(parameter)

    @functools.wraps(command)
    def gathered(**values: object) -> None:
        for name, group in groups.items():
            fields = dataclasses.fields(group)
            values[name] = group(**{field.name: values.pop(field.name) for field in fields})
        command(**values)

    signature = inspect.Signature([parameter.replace(kind=_KEYWORD) for parameter in flat])
    gathered.__signature__ = signature  # type: ignore[attr-defined]
    gathered.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    return gathered
