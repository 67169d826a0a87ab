"""Giving a command the flags of some settings."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

import typer

from lsa_duck.flags import Flag, listed


def takes(flags: list[Flag]) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Add these flags to a command, whose `given` parameter receives those that were used."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def wrapper(**arguments: Any) -> None:
            values = {flag: arguments.pop(flag.setting) for flag in flags}
            command(given={f.setting: _parsed(f, v) for f, v in values.items() if v not in (None, [])}, **arguments)

        own = [parameter for name, parameter in inspect.signature(command).parameters.items() if name != "given"]
        parameters = [*own, *map(_parameter, flags)]
        wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return wrapper

    return decorate


def _parsed(flag: Flag, value: Any) -> Any:
    return listed(value) if flag.metavar == "A,B" else value


def _parameter(flag: Flag) -> inspect.Parameter:
    name = flag.setting.replace("_", "-")
    kinds: dict[str, Any] = {"": bool | None, "A,B": list[str] | None}
    spelling = f"--{name}" if flag.metavar else f"--{name}/--no-{name}"
    option = typer.Option(None, spelling, metavar=flag.metavar or None, help=flag.help, show_default=False)
    return inspect.Parameter(
        flag.setting, inspect.Parameter.KEYWORD_ONLY, default=option, annotation=kinds.get(flag.metavar, str | None)
    )
