"""`python web/tasks.py lint`, `format`, or `types`, which writes the API's types from the OpenAPI document."""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from valetkey.server.app import create_app
from valetkey.server.bundle import BuildError, npm

WEB = Path(__file__).resolve().parent
TYPES = WEB / "src/api/schema.d.ts"


def without_prose(node):
    """So that rewording a docstring does not make the types stale."""
    return {**node, "description": ""} if isinstance(node.get("description"), str) else node


def app_document():
    """The app's routes, and only the schemas that they reach."""
    document = json.loads(json.dumps(create_app().openapi()), object_hook=without_prose)
    paths = {path: item for path, item in document["paths"].items() if path.startswith("/app/api")}
    schemas, used = document["components"]["schemas"], {}
    while True:
        text = json.dumps([paths, used])
        reached = {name: schema for name, schema in schemas.items() if f'"#/components/schemas/{name}"' in text}
        if reached == used:
            return {**document, "paths": paths, "components": {"schemas": used}}
        used = reached


def types(*options):
    with TemporaryDirectory() as folder:
        (document := Path(folder) / "openapi.json").write_text(json.dumps(app_document()))
        npm(WEB, "run", "types", "--", str(document), "--output", str(TYPES), *options)


def lint():
    npm(WEB, "ci")
    try:
        types("--check")
    except BuildError as error:
        raise BuildError(f"{error}\n`python web/tasks.py types` writes them anew.") from None
    npm(WEB, "run", "lint")


if __name__ == "__main__":
    tasks = {"lint": lint, "types": types, "format": lambda: npm(WEB, "run", "format")}
    if len(sys.argv) != 2 or sys.argv[1] not in tasks:
        sys.exit(__doc__)
    try:
        tasks[sys.argv[1]]()
    except BuildError as error:
        sys.exit(str(error))
