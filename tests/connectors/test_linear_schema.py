import pytest

from tests.connectors import linear_schema


def test_the_schema_check_names_each_operation_that_does_not_fit(tmp_path):
    schema = tmp_path / "schema.graphql"
    schema.write_text("type Query { viewer: User! } type User { id: ID! name: String! organization: User! }")
    with pytest.raises(SystemExit) as failure:
        linear_schema.main([str(schema)])
    assert "SESSIONS: Cannot query field 'agentSessions'" in str(failure.value) and "VIEWER" not in str(failure.value)
    with pytest.raises(SystemExit, match="cannot be read as a GraphQL schema"):
        linear_schema.main([str(tmp_path / "missing")])
