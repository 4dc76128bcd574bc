"""OAuth apps."""

from typing import Annotated, Literal, NotRequired

from annotated_types import Len, MaxLen
from typing_extensions import TypedDict

from airside_protocol.resources.base import Actor, Input, Line, Name, Time

AppScope = Literal["read", "write"]


class App(TypedDict):
    id: str
    name: str
    client_id: str
    public: bool
    redirect_uris: list[str]
    scopes: list[AppScope]
    owner: Actor
    created_at: Time


class NewApp(App):
    client_secret: str | None


class AppFields(Input, total=False):
    redirect_uris: Annotated[list[Line], MaxLen(20)]
    scopes: Annotated[list[AppScope], Len(1, 2)]


class AppCreate(AppFields):
    """A `public` app, such as a desktop program, has no secret and so cannot use client credentials."""

    name: Name
    public: NotRequired[bool]


class AppPatch(AppFields, total=False):
    name: Name


class Authorization(TypedDict):
    """An app that the member has let act for them."""

    id: str
    name: str
    scopes: list[AppScope]
    created_at: Time


class Consent(TypedDict):
    app: str
    workspace: str
    slug: str
    scopes: list[AppScope]
    redirect_uri: str


class Decision(Input):
    allow: bool


class AppTokens(TypedDict):
    access_token: str
    token_type: Literal["Bearer"]
    expires_in: int
    scope: str
    refresh_token: NotRequired[str]
