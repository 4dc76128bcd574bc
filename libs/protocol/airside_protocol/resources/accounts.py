"""A person's own account: signing in, and their tokens."""

from typing import Annotated, Literal, NotRequired

from annotated_types import Len, MaxLen
from typing_extensions import TypedDict

from airside_protocol.resources.base import Input, Line, Name, Time
from airside_protocol.resources.workspaces import Days, Membership
from airside_protocol.states import Scope

Email = Annotated[str, Len(3, 320)]
Password = Annotated[str, MaxLen(1024)]
NewPassword = Annotated[str, Len(10, 1024)]


class Me(TypedDict):
    id: str
    name: str
    email: str | None
    has_password: bool
    has_oidc: bool
    can_create_workspaces: bool
    scopes: list[Scope]
    workspaces: list[Membership]


class MePatch(Input, total=False):
    """Changing the email or the password needs `current_password`, if there is one."""

    name: Name
    email: Email
    password: NewPassword
    current_password: Password


class Link(TypedDict):
    """It works once. Its secret is the part after `#`."""

    url: str
    expires_at: Time


class Entry(Input):
    """With `token_name`, the answer has a personal token of that name. Without, it sets the browser's cookie."""

    token_name: NotRequired[Name]


class SignIn(Entry, total=False):
    """A link's secret, or an email and a password."""

    link: Line
    email: Email
    password: Password


class PasswordReset(Entry):
    link: Line
    password: NewPassword
    email: NotRequired[Email]


class InvitationSecret(Input):
    invitation: Line


class Acceptance(Entry, InvitationSecret, total=False):
    """With `name`, it makes a new account. Without, whoever is signed in joins."""

    name: Name
    email: Email
    password: NewPassword


class SignedIn(TypedDict):
    token: str | None
    workspace: str | None


class SignInMethods(TypedDict):
    oidc: str | None
    """The provider's name, if there is one."""


class OidcStart(Input, total=False):
    """`connect` adds the provider's sign-in to the account that is signed in. `next` is a path of this site."""

    next: Line
    invitation: Line
    connect: bool


class Redirect(TypedDict):
    url: str


class Token(TypedDict):
    id: str
    kind: Literal["personal", "browser"]
    name: str
    scopes: list[Scope]
    current: bool
    expires_at: Time | None
    created_at: Time


class NewToken(Token):
    token: str


class TokenCreate(Input):
    """A scope includes those before it: read, write, admin. `expires_in_days` is 90 unless given; null is never."""

    name: Name
    scopes: NotRequired[Annotated[list[Scope], Len(1, 3)]]
    expires_in_days: NotRequired[Days | None]
