"""REST resources and request bodies. They are typed dicts, so that the client and the CLI start without pydantic."""
