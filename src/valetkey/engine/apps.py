"""Apps: versioned bundles of abilities, policies and limits, in a TOML file that the owner grants in one step."""

import json
import tomllib
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, StringConstraints

from valetkey.core.calls import payment_id
from valetkey.core.errors import Code, ValetkeyError
from valetkey.core.record import Record
from valetkey.core.text import printable, quoted, suggestion

MAX_BYTES = 256 * 1024
_TERMS = (
    *("abilities", "policies", "ask_above"),
    *("caps", "to", "allow", "calls", "max_sends", "gas", "starts", "expires"),
)


def _version_text(value: object) -> object:
    if isinstance(value, float):
        raise ValueError('put it in quotes, like "1.10", which as a number would be 1.1')
    return str(value) if type(value) is int else value


_Word = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[\w][\w .+-]{0,63}$")]


class App(Record):
    name: _Word
    version: Annotated[_Word, BeforeValidator(_version_text)]
    description: Annotated[str, StringConstraints(max_length=1000)] = ""
    terms: dict[str, Any]
    """Fields of `Terms`."""

    @property
    def label(self) -> str:
        """With a digest of the terms, so that a file that was edited cannot pass for the version that was granted."""
        digest = payment_id("app", json.dumps(self.terms, sort_keys=True, default=str))[2:14]
        return f"{self.name}@{self.version}#{digest}"


def without_digest(label: str) -> str:
    return label.partition("#")[0]


def load(path: Path) -> App:
    fields = {}
    for written, value in _read(path).items():
        name = written.lower().replace("-", "_")
        if name in fields:
            raise fault(path, f"it gives {name} twice.")
        if name not in (known := ("name", "version", "description", *_TERMS)):
            raise fault(path, f"{quoted(written)} is not a field of an app.", suggestion(name, list(known)))
        fields[name] = value
    terms = {name: fields.pop(name) for name in _TERMS if name in fields}
    try:
        return App.parse({**fields, "terms": terms})
    except ValetkeyError as error:
        raise fault(path, error.message) from None


def fault(path: Path, cause: str, hint: str | None = None) -> ValetkeyError:
    return ValetkeyError(
        Code.INVALID_INPUT, f"The app {printable(str(path))} cannot be used: {printable(cause, 500)}", hint
    )


def _read(path: Path) -> dict[str, Any]:
    try:
        with path.expanduser().open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        if len(content) > MAX_BYTES:
            raise fault(path, f"it is larger than {MAX_BYTES // 1024} KiB.")
        return tomllib.loads(content.decode("utf-8-sig"))
    except OSError as error:
        raise fault(path, f"{error.strerror}.") from None
    except UnicodeDecodeError:
        raise fault(path, "it is not UTF-8 text.", "Save it as UTF-8.") from None
    except RecursionError:
        raise fault(path, "it is nested too deeply.") from None
    except ValueError as error:
        raise fault(path, f"it is not TOML. {error}.") from None
