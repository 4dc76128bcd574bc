"""Outside text as quoted material, in which a mention wakes nobody."""

from airside_protocol.connectors import Trigger


def quote(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines())


def title(trigger: Trigger) -> str:
    return "“" + (trigger.title or "A request").replace("“", '"').replace("”", '"') + "”"


def message(trigger: Trigger, *, with_context: bool = False) -> str:
    """Even the sender's name and the link are outside text."""
    source = " ".join(filter(None, (trigger.sender.name or trigger.sender.id, trigger.url and f"<{trigger.url}>")))
    parts = [quote(f"{trigger.text or trigger.title}\n\n— {source}")]
    if with_context and trigger.context:
        parts += ["Its context:", quote(trigger.context)]
    return "\n\n".join(parts)
