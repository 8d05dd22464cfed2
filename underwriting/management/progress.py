from django.core.management.base import OutputWrapper
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress


def progress_bar(*, hidden: bool = False) -> Progress:
    """On standard error, and only when that is a terminal. It leaves nothing behind."""
    console = Console(stderr=True, soft_wrap=True)
    return Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=hidden or not console.is_terminal,
    )


def tell(bar: Progress, stream: OutputWrapper, message: str) -> None:
    """Prints a line without tearing the bar."""
    if bar.disable:
        stream.write(message)
    else:
        bar.console.out(message, highlight=False)
