"""`--unblind`, for the commands whose output shows a study's conditions."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Annotated

import typer

from cohelm_models.errors import CohelmError

Unblind = Annotated[
    str | None,
    typer.Option(metavar="REASON", help="Needed while the study is blinded, and logged."),
]
_MOST_LETTERS = 2000


@contextmanager
def unblinded(folder: Path, out: Path | None, reason: str | None) -> Iterator[None]:
    """A look at a study that is still under way leaves its console blind."""
    from cohelm_models.study.log import Reblinded, Unblinded
    from cohelm_models.study.reading import read_study
    from cohelm_offline.folders import destination
    from cohelm_service.missions.store import FolderInUseError, Store
    from cohelm_service.study.logbook import Logbook

    if reason is None or not read_study(folder).blinded:
        yield
        return
    if not 0 < len(reason := reason.strip()) <= _MOST_LETTERS:
        raise CohelmError(f"--unblind needs a reason, of {_MOST_LETTERS:,} letters at most.")
    # A refusal after the fact would leave a needless unblinding.
    destination(out, folder, "output")
    try:
        store = Store(folder)
    except FolderInUseError:
        raise CohelmError(
            f"A daemon is running the study in {folder}. Unblind it in its console, or stop the "
            "daemon and give --unblind again."
        ) from None
    # The store's lock keeps a daemon from opening the study while it is unblinded.
    with closing(store):
        logbook = Logbook(folder)
        logbook.add(Unblinded(reason=reason))
        try:
            yield
        finally:
            state = logbook.state
            if state.active or state.free_slot()[0] < state.study.participants:
                logbook.add(Reblinded())


@contextmanager
def studies_unblinded(sources: Iterable[Path], reason: str | None) -> Iterator[None]:
    from cohelm_models.study.reading import has_study
    from cohelm_offline.importing.source_files import data_folder_of

    with ExitStack() as stack:
        for folder in map(data_folder_of, sources):
            if folder and has_study(folder):
                stack.enter_context(unblinded(folder, None, reason))
        yield
