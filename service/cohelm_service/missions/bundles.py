"""The bundles that a daemon can run. Requests pick among them by name, never by path."""

from dataclasses import dataclass
from pathlib import Path

from cohelm_models.bundle import BUILTIN_FOLDER, Bundle, builtin_bundles, load_bundle
from cohelm_models.bundle.keeping import find_bundle, keep_bundle
from cohelm_models.errors import CohelmError
from cohelm_models.journal import BundleReference
from cohelm_models.task import Task


@dataclass(frozen=True)
class NamedBundle:
    name: str
    bundle: Bundle
    source: Path

    @property
    def reference(self) -> BundleReference:
        return BundleReference(name=self.name, hash=self.bundle.hash)

    @property
    def is_built_in(self) -> bool:
        return self.source.parent == BUILTIN_FOLDER


class BundleCatalog:
    """The bundle given at start-up, the built-in ones, and those in the data folder's `bundles`."""

    def __init__(self, data_folder: Path, task: Task, default: str | None) -> None:
        self._folder = data_folder
        self._loaded: dict[str, tuple[object, NamedBundle]] = {}
        self._recalled: NamedBundle | None = None
        self.default: NamedBundle | None = None
        if default:
            self.default = load_named_bundle(default)
            self.default.bundle.check_can_control(task)
            self.keep(self.default)  # Now, since its drive may be gone by the first mission.

    def names(self) -> list[str]:
        return list(self._sources())

    def take(self, name: str) -> NamedBundle:
        if self.default and name == self.default.name:
            return self.default
        sources = self._sources()
        if name not in sources:
            raise CohelmError(f"No bundle is named {name!r}. Choose from {', '.join(sources)}.")
        source = sources[name]
        files = sorted(source.iterdir())
        edition = [(path, path.stat().st_mtime_ns, path.stat().st_size) for path in files]
        if name not in self._loaded or self._loaded[name][0] != edition:
            self._loaded[name] = edition, NamedBundle(name, load_bundle(source), source)
        return self._loaded[name][1]

    def take_to_run(self, name: str) -> NamedBundle:
        named = self.take(name)
        return named if named is self.default else self.keep(named)

    def recall(self, reference: BundleReference) -> NamedBundle:
        """The very bundle that a mission or a study had, whatever now goes by its name."""
        held = [self.default, self._recalled, *(named for _, named in list(self._loaded.values()))]
        for named in held:
            if named and named.reference == reference:
                return named
        self._recalled = named = NamedBundle(reference.name, *find_bundle(reference, self._folder))
        return named

    def keep(self, named: NamedBundle) -> NamedBundle:
        """Copy it into the data folder, so that what is recorded depends on nothing else."""
        try:
            keep_bundle(named.source, named.bundle.hash, self._folder)
        except OSError as error:
            raise CohelmError(
                f"{self._folder} cannot keep a copy of the bundle {named.name}: "
                f"{error.strerror or error}. Put that right, or give another --data folder."
            ) from None
        return named

    def _sources(self) -> dict[str, Path]:
        sources = {name: BUILTIN_FOLDER / name for name in builtin_bundles()}
        sources |= {path.name: path for path in sorted((self._folder / "bundles").glob("[!.]*/"))}
        return sources | ({self.default.name: self.default.source} if self.default else {})


def load_named_bundle(name_or_path: str) -> NamedBundle:
    is_built_in = name_or_path in builtin_bundles()
    source = BUILTIN_FOLDER / name_or_path if is_built_in else Path(name_or_path).resolve()
    return NamedBundle(source.name, load_bundle(source), source)
