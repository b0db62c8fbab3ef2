"""Finding abilities and policies by name: built in, registered by a script, or installed with an entry point."""

from pkgutil import resolve_name
from typing import Any, Generic, Protocol, TypeVar, get_args

from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.text import printable, quoted, suggestion


class Plugin(Protocol):
    def manifest(self) -> dict[str, Any]: ...


T = TypeVar("T", bound=Plugin)


def type_argument(kind: type, base: type) -> Any:
    """The subclass of `base` that `kind` names in brackets, as in `class Tip(Ability[TipParams])`."""
    arguments = (argument for parent in vars(kind).get("__orig_bases__", ()) for argument in get_args(parent))
    return next((each for each in arguments if isinstance(each, type) and issubclass(each, base)), None)


def description_of(plugin: object) -> str:
    return " ".join((type(plugin).__doc__ or "").split())


class Registry(Generic[T]):
    def __init__(self, what: str, group: str, built_in: dict[str, str]) -> None:
        """`built_in` gives each class as "module:name", so that only those in use are imported."""
        self._what = what
        self._group = group
        self.built_in = built_in
        self._loaded: dict[str, T] = {}

    def add(self, name: str, plugin: T) -> None:
        if name in self.built_in:
            raise ValetkeyError(Code.INVALID_INPUT, f"{name} is a built-in {self._what}, and cannot be replaced.")
        self._loaded[name] = plugin

    def get(self, name: str) -> T:
        if name not in self._loaded:
            self._loaded[name] = resolve_name(self.built_in[name])() if name in self.built_in else self._installed(name)
        return self._loaded[name]

    def names(self) -> list[str]:
        from importlib.metadata import entry_points

        return list(dict.fromkeys([*self.built_in, *self._loaded, *sorted(entry_points(group=self._group).names)]))

    def manifests(self) -> list[dict[str, Any]]:
        """One that is broken has only a name and an `error`."""
        found = []
        for name in self.names():
            try:
                found.append({**self.get(name).manifest(), "built_in": name in self.built_in})
            except Exception as error:  # noqa: BLE001 - one broken plug-in must not hide the others
                found.append({"name": name, "error": printable(str(error), 500)})
        return found

    def _installed(self, name: str) -> T:
        from importlib.metadata import entry_points

        entries = entry_points(group=self._group, name=name)
        if len(rivals := sorted({entry.value for entry in entries})) > 1:
            message = f"Two installed packages offer the {self._what} {name}: {' and '.join(rivals)}."
            raise ValetkeyError(Code.ABILITY_FAILED, message, "Uninstall one.")
        for entry in entries:
            try:
                plugin: T = entry.load()()
                # Grants go by name, so one that called itself "erc20-transfer" would pass for the built-in.
                if (own_name := getattr(plugin, "name", None)) != name:
                    raise ValueError(f"its class has the name {own_name}")
            except Exception as error:
                message = f"The {self._what} {name} cannot be loaded: {printable(repr(error))}"
                raise ValetkeyError(Code.ABILITY_FAILED, message) from error
            return plugin
        raise ValetkeyError(Code.NOT_FOUND, f"There is no {self._what} {quoted(name)}.", suggestion(name, self.names()))
