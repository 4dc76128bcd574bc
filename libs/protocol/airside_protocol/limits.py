"""Sizes past which input is refused or cut."""

KIB = 1024
MIB = 1024 * KIB

TITLE_CHARACTERS = 500
NAME_CHARACTERS = 100
BODY_BYTES = MIB
HEAD_BYTES = 64 * KIB
REQUEST_BYTES = 4 * MIB
ATTACHMENT_BYTES = 100 * MIB
SKILL_BYTES = 20 * MIB
PAGE_ROWS = 200
SUB_ISSUE_DEPTH = 10
JSON_DEPTH = 64
JSON_VALUES = 20_000

CLI_LINE_BYTES = 64 * MIB
SHOWN_BYTES = 64 * KIB
RAW_OUTPUT_BYTES = 16 * MIB

# NATS counts headers against its limit and drops the connection past it, so senders stay well below.
NATS_MESSAGE_BYTES = 8 * MIB
