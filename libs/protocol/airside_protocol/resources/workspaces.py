"""Workspaces, and signing in to them."""

from typing import NotRequired

from typing_extensions import TypedDict

from airside_protocol.resources.base import Input, Line, Name, Time


class Workspace(TypedDict):
    id: str
    slug: str
    name: str
    key_prefix: str
    guidance: str


class WorkspaceCreate(Input):
    slug: Name
    name: NotRequired[Name]
    key_prefix: NotRequired[Name]


class SignInLink(TypedDict):
    url: str
    expires_at: Time


class SignIn(Input):
    link: Line
