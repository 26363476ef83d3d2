"""Writes the sample archives without starting the stack: `python -m cli.stack.sample FOLDER`."""

from pathlib import Path

import click

from cli.sample.archive import ARCHIVES, write_sample
from hydration_core.errors import InvalidError


@click.command(help=f"Writes the sample archives under FOLDER: {', '.join(ARCHIVES)}.")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
def main(folder: Path) -> None:
    try:
        click.echo(write_sample(folder))
    except InvalidError as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
