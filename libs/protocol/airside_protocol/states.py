"""The closed vocabularies that the schema, the wire and the API share."""

from typing import Literal

ActorType = Literal["member", "agent", "app", "system"]
Role = Literal["owner", "admin", "member"]
Scope = Literal["read", "write", "admin"]

StatusCategory = Literal["backlog", "todo", "in_progress", "in_review", "blocked", "done", "cancelled"]
Priority = Literal["urgent", "high", "medium", "low", "none"]

AgentStatus = Literal["idle", "working", "blocked", "offline"]
RuntimeState = Literal["ready", "signed_out", "broken"]

Trigger = Literal["assignment", "comment", "mention", "chat", "autopilot"]
PromptKind = Literal["assignment", "comment", "mention", "chat", "autopilot", "answer", "review", "notice"]
PromptState = Literal["pending", "delivered", "withdrawn"]

TaskStatus = Literal["queued", "dispatched", "running", "completed", "failed", "cancelled"]

SessionState = Literal["pending", "active", "awaiting_input", "complete", "error", "unresponsive"]
ActivityType = Literal["thought", "action", "elicitation", "response", "error"]
Signal = Literal["select", "approval", "auth", "stop"]
StepStatus = Literal["pending", "in_progress", "completed", "cancelled"]
