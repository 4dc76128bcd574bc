"""Errors that users see. The API turns them into RFC 9457 problems, and the CLI into one sentence."""


class Problem(Exception):
    """`code` is stable, for programs to branch on. `detail` names the cause and what to do."""

    status = 422

    def __init__(self, code: str, detail: str, status: int | None = None) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail
        self.status = status or self.status


class Unauthenticated(Problem):
    status = 401


class Forbidden(Problem):
    status = 403


class NotFound(Problem):
    status = 404


class Conflict(Problem):
    status = 409


class TooLarge(Problem):
    status = 413
