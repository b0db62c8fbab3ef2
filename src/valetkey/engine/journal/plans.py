"""Plans that were shown, kept for as long as they may be executed."""

import time

from sqlalchemy import Connection, delete, insert, select

from valetkey.core.runs import Run
from valetkey.engine.journal.schema import plans


def add(connection: Connection, key: str, run: Run, seconds: float, most: int) -> None:
    """Drops the key's oldest beyond `most`."""
    assert run.plan is not None
    now, own = time.time(), plans.c.key == key
    last_kept = select(plans.c.expires_at).where(own).order_by(plans.c.expires_at.desc()).offset(most - 1).limit(1)
    connection.execute(delete(plans).where(own, plans.c.expires_at <= max(now, connection.scalar(last_kept) or now)))
    connection.execute(delete(plans).where(plans.c.plan_id == run.plan.plan_id))
    row = {"plan_id": run.plan.plan_id, "key": key, "expires_at": now + seconds}
    connection.execute(insert(plans), {**row, "document": run.model_dump_json(exclude={"audit_log", "results"})})


def get(connection: Connection, key: str, plan_id: str) -> Run | None:
    wanted = (plans.c.plan_id == plan_id, plans.c.key == key, plans.c.expires_at > time.time())
    document = connection.scalar(select(plans.c.document).where(*wanted))
    return Run.model_validate_json(document) if document else None
