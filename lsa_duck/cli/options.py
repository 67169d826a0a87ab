"""Giving a command the flags of some settings."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any

import typer

from lsa_duck.settings.declaration import Concern, Setting, listed
from lsa_duck.settings.study import picked


def takes(*wanted: type[Concern] | str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Add the flags of these concerns and settings to a command, whose `given` receives those that were used."""
    flags = [setting for setting in picked(*wanted) if setting.form != "table"]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def wrapper(**arguments: Any) -> None:
            used = [(flag, value) for flag in flags if (value := arguments.pop(flag.name)) not in (None, [])]
            command(given={f.name: listed(value) if f.form == "list" else value for f, value in used}, **arguments)

        fixed = [parameter for name, parameter in inspect.signature(command).parameters.items() if name != "given"]
        parameters = [*fixed, *map(_parameter, flags)]
        wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return wrapper

    return decorate


def _parameter(setting: Setting) -> inspect.Parameter:
    kinds: dict[str, Any] = {"switch": bool | None, "list": list[str] | None, "value": str | None}
    spelling = f"--{setting.flag}" + f"/--no-{setting.flag}" * (setting.form == "switch")
    text = setting.about.help + f" [default: {setting.shown_default}]" * bool(setting.shown_default)
    option = typer.Option(None, spelling, metavar=setting.metavar or None, help=text, show_default=False)
    return inspect.Parameter(
        setting.name, inspect.Parameter.KEYWORD_ONLY, default=option, annotation=kinds[setting.form]
    )
