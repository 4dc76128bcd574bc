"""The kinds of option that commands share."""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

Json = Annotated[bool, Parameter(name="--json", negative=(), help="Print the REST resource and nothing else.")]
Flag = Annotated[bool, Parameter(negative=())]
Text = Annotated[str, Parameter(allow_leading_hyphen=True)]
Body = Annotated[str | None, Parameter(allow_leading_hyphen=True)]
File = Annotated[Path | None, Parameter(allow_leading_hyphen=True)]
Limit = Annotated[int | None, Parameter(validator=validators.Number(gte=1), help="Show at most this many.")]
