"""Turns the schema's refusals into problems. A constraint's comment holds its `code: sentence`."""

import asyncpg

from airside_protocol.problems import Problem
from airside_store import queries
from airside_store.database import Database

sql = queries.load(__file__)

REFUSALS = (asyncpg.IntegrityConstraintViolationError, asyncpg.DataError, asyncpg.ProgramLimitExceededError)


async def explain(db: Database, error: Exception) -> Problem:
    if isinstance(error, Problem):
        return error
    if isinstance(error, asyncpg.CharacterNotInRepertoireError | asyncpg.UntranslatableCharacterError):
        return Problem("invalid", "Text cannot contain NUL characters.")
    if isinstance(error, asyncpg.ProgramLimitExceededError):
        return Problem("too_large", "A value is too long to store.", 413)
    name = getattr(error, "constraint_name", None)
    if name is None:
        return Problem("invalid", "A value or cursor in the request is malformed or out of range.")
    comment = await sql.comment(db, name=name) or f"invalid: The request breaks the rule {name}."
    code, _, detail = comment.partition(": ")
    taken = isinstance(error, asyncpg.UniqueViolationError)
    return Problem(code, detail, 409 if taken else 413 if code == "too_large" else 422)
