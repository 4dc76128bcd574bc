"""Check every Linear operation against Linear's published schema: `python -m tests.connectors.linear_schema PATH`."""

import argparse
import sys
from pathlib import Path

import graphql

from airside_connectors.adapters.linear import operations

OPERATIONS = {name: text for name, text in vars(operations).items() if name.isupper()}


def faults(schema):
    rules = [*graphql.specified_rules, graphql.NoDeprecatedCustomRule]
    for name, text in OPERATIONS.items():
        yield from (f"{name}: {error.message}" for error in graphql.validate(schema, graphql.parse(text), rules))
    fields = getattr(schema.get_type("CandidateRepository"), "fields", {})
    required = {name for name, field in fields.items() if graphql.is_required_input_field(field)}
    if not required <= operations.candidate("host", "owner/name").keys() <= fields.keys():
        yield "SUGGEST_REPOSITORIES: a candidate's fields are not those of CandidateRepository."


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("schema", type=Path, help="packages/sdk/src/schema.graphql in the linear/linear repository")
    path = parser.parse_args(arguments).schema
    try:
        found = list(faults(graphql.build_schema(path.read_text(encoding="utf-8"))))
    except (OSError, ValueError, TypeError, graphql.GraphQLError) as error:
        sys.exit(f"{path} cannot be read as a GraphQL schema: {error}")
    if found:
        sys.exit("\n".join(found))
    print(f"All {len(OPERATIONS)} operations are valid.")


if __name__ == "__main__":
    main()
