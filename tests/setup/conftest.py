from tests.worktrees.conftest import checkout, programs, user_home  # noqa: F401
