"""Machines, their runtimes, and the tokens that enrol them."""

from typing import NotRequired

from typing_extensions import TypedDict

from airside_protocol.resources.base import Actor, Input, Name, Time
from airside_protocol.states import RuntimeState


class Runtime(TypedDict):
    kind: str
    machine: str
    online: bool
    version: str | None
    state: RuntimeState
    detail: str | None
    models: list[str]
    steerable: bool


class Machine(TypedDict):
    id: str
    name: str
    owner: Actor
    shared: bool
    sharing_requested: bool
    """Its owner has offered to share it, and no admin has answered."""
    online: bool
    draining: bool
    enrolled: bool
    sandboxed: bool | None
    sandbox: str | None
    """The name of the sandbox in force, or `off` or `unavailable`. None until its daemon has said."""
    hostname: str | None
    platform: str | None
    version: str | None
    labels: list[str]
    slots: int
    busy: int
    runtimes: list[Runtime]
    last_seen_at: Time | None


class NewMachine(Machine):
    token: str


class MachineCreate(Input):
    name: Name
    shared: NotRequired[bool]


class MachinePatch(Input, total=False):
    name: Name
    shared: bool


class HomeKeyRequest(Input):
    home_id: Name


class HomeKey(TypedDict):
    """What a home encrypts its sessions' secrets with, for one workspace."""

    key: str
    workspace: str


class Enrolment(TypedDict):
    id: str
    name: str
    owner: Actor
    shared: bool
    created_at: Time


class NewEnrolment(Enrolment):
    token: str
