"""Prints messages: with colour and a progress bar on a terminal, and as plain text anywhere else."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, TextIO

from thetahat.runner.messages import Styled, plain

if TYPE_CHECKING:
    from rich.console import Console


class Terminal:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._console: Console | None = None
        if stream.isatty():
            from rich import console

            self._console = console.Console(file=stream, highlight=False, soft_wrap=True)

    def show(self, message: Styled) -> None:
        if self._console is None:
            self._stream.write(plain(message))
            self._stream.flush()
        else:
            from rich.text import Text

            self._console.print(Text.assemble(*message), end="")

    @contextmanager
    def progress(self) -> Iterator[Callable[[float], None]]:
        """Gives a function to call with the share that is done. The bar is gone afterwards."""
        if self._console is None or not self._console.is_interactive:
            yield lambda _: None
            return
        from rich import progress

        columns = (
            "checking",
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            progress.TimeElapsedColumn(),
        )
        with progress.Progress(*columns, console=self._console, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task("", total=1)
            yield lambda share: bar.update(task, completed=share)
