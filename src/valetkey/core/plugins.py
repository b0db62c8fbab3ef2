"""Finding abilities and policies by name: built in, registered by a script, or installed with an entry point."""

from pkgutil import resolve_name
from typing import Generic, TypeVar

from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.text import printable, quoted, suggestion

T = TypeVar("T")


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

    def _installed(self, name: str) -> T:
        from importlib.metadata import entry_points

        for entry in entry_points(group=self._group, name=name):
            try:
                plugin: T = entry.load()()
            except Exception as error:
                message = f"The {self._what} {name} cannot be loaded: {printable(repr(error))}"
                raise ValetkeyError(Code.ABILITY_FAILED, message) from error
            return plugin
        raise ValetkeyError(Code.NOT_FOUND, f"There is no {self._what} {quoted(name)}.", suggestion(name, self.names()))
