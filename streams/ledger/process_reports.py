"""What each process on Kafka last said of itself, so that `serve` can tell of a delivery worker's SMSC."""

import time

import sqlalchemy as sa

from streams.ledger.database import upsert
from streams.ledger.tables import process_reports


def write_report(connection: sa.Connection, process: str, report: bytes) -> None:
    row = {"process": process, "at": time.time(), "report": report}
    insert = upsert(connection, process_reports)
    connection.execute(insert.on_conflict_do_update(index_elements=["process"], set_=row), row)


def withdraw_report(connection: sa.Connection, process: str) -> None:
    connection.execute(sa.delete(process_reports).where(process_reports.c.process == process))


def read_reports(connection: sa.Connection, since: float, other_than: str) -> list[bytes]:
    column = process_reports.c
    query = sa.select(column.report).where(column.at >= since, column.process != other_than).order_by(column.process)
    return list(connection.execute(query).scalars())
