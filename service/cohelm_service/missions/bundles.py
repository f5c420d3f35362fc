"""The bundles that a daemon can run. Requests pick among them by name, never by path."""

from dataclasses import dataclass
from pathlib import Path

from cohelm_models.bundle import Bundle, builtin_bundles, load_bundle
from cohelm_models.errors import CohelmError
from cohelm_models.journal import BundleReference
from cohelm_models.task import Task


@dataclass(frozen=True)
class NamedBundle:
    name: str
    bundle: Bundle
    reference: BundleReference


class BundleCatalog:
    """The bundle given at start-up, the built-in ones, and those in the data folder."""

    def __init__(self, folder: Path, task: Task, default: str | None) -> None:
        self._folder = folder
        self._loaded: dict[str, tuple[object, NamedBundle]] = {}
        self.default: NamedBundle | None = None
        if default:
            location = default if default in builtin_bundles() else str(Path(default).resolve())
            self.default = load_named_bundle(location)
            self.default.bundle.check_can_control(task)

    def names(self) -> list[str]:
        return list(self._locations())

    def loaded(self) -> list[NamedBundle]:
        taken = [named for _, named in list(self._loaded.values())]
        return [self.default, *taken] if self.default else taken

    def take(self, name: str) -> NamedBundle:
        if self.default and name == self.default.name:
            return self.default
        locations = self._locations()
        if name not in locations:
            raise CohelmError(f"No bundle is named {name!r}. Choose from {', '.join(locations)}.")
        location = locations[name]
        files = () if location in builtin_bundles() else sorted(Path(location).iterdir())
        edition = location, [(path, path.stat().st_mtime_ns, path.stat().st_size) for path in files]
        if name not in self._loaded or self._loaded[name][0] != edition:
            self._loaded[name] = edition, load_named_bundle(location, name)
        return self._loaded[name][1]

    def _locations(self) -> dict[str, str]:
        locations = {name: name for name in builtin_bundles()}
        for path in sorted(self._folder.glob("[!.]*/")):
            locations[path.name] = str(path.resolve())
        if self.default:
            locations[self.default.name] = self.default.reference.location
        return locations


def load_named_bundle(location: str, name: str | None = None) -> NamedBundle:
    bundle = load_bundle(location)
    reference = BundleReference(location=location, hash=bundle.hash)
    return NamedBundle(name or Path(location).name, bundle, reference)
