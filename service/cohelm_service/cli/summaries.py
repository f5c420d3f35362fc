"""The list of commands in `--help`."""

import inspect

import typer


def summarise_in_full(group: typer.Typer) -> None:
    """Have each command's first paragraph wrapped, where Typer would cut it off with dots."""
    for command in group.registered_commands:
        command.short_help = (inspect.getdoc(command.callback) or "").partition("\n\n")[0]
    for inner in group.registered_groups:
        if inner.typer_instance:
            inner.short_help = inner.typer_instance.info.help
            summarise_in_full(inner.typer_instance)
