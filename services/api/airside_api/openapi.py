"""Prints the OpenAPI document, with no server running."""

import json

from airside_api.app import create_app

if __name__ == "__main__":
    print(json.dumps(create_app().openapi(), indent=2))
