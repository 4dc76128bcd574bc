"""Workspaces, their members, invitations and audit log."""

from typing import Annotated, Any, Literal, NotRequired

from annotated_types import Interval
from typing_extensions import TypedDict

from airside_protocol.resources.base import Actor, Input, Line, Markdown, Name, Time
from airside_protocol.states import Role

Days = Annotated[float, Interval(ge=1e-9, le=3650)]
"""Anything shorter would round to no time at all."""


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


class WorkspacePatch(Input, total=False):
    name: Name
    guidance: Markdown


class Membership(Workspace):
    member_id: str
    role: Role


class Member(TypedDict):
    id: str
    type: Literal["member"]
    name: str
    email: str | None
    role: Role
    joined_at: Time


class MemberPatch(Input):
    role: Role


class Invitation(TypedDict):
    id: str
    role: Role
    note: str
    invited_by: Actor
    expires_at: Time
    created_at: Time


class NewInvitation(Invitation):
    url: str


class InvitationCreate(Input, total=False):
    role: Role
    note: Line
    expires_in_days: Days


class InvitationPreview(TypedDict):
    workspace: str
    slug: str
    role: Role
    invited_by: str


class AuditEntry(TypedDict):
    id: str
    type: str
    at: Time
    actor: Actor
    subject_id: str | None
    subject: str | None
    data: dict[str, Any]
