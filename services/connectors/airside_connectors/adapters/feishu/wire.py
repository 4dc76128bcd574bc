"""The protobuf frames of Feishu's long connection. Fields that are not named here survive a round trip."""

from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory, text_format  # type: ignore[import-untyped]

CONTROL, DATA = 0, 1

_SCHEMA = """
name: "feishu.proto"
message_type {
  name: "Header"
  field { number: 1 name: "key" type: TYPE_STRING }
  field { number: 2 name: "value" type: TYPE_STRING }
}
message_type {
  name: "Frame"
  field { number: 1 name: "seq_id" type: TYPE_UINT64 }
  field { number: 2 name: "log_id" type: TYPE_UINT64 }
  field { number: 3 name: "service" type: TYPE_INT32 }
  field { number: 4 name: "method" type: TYPE_INT32 }
  field { number: 5 name: "headers" type: TYPE_MESSAGE type_name: "Header" label: LABEL_REPEATED }
  field { number: 8 name: "payload" type: TYPE_BYTES }
}
"""

_pool = descriptor_pool.DescriptorPool()
_pool.Add(text_format.Parse(_SCHEMA, descriptor_pb2.FileDescriptorProto()))
Frame: Any = message_factory.GetMessageClass(_pool.FindMessageTypeByName("Frame"))


def encode(service: int, method: int, payload: bytes | None = None, **headers: str) -> bytes:
    pairs = [{"key": key, "value": value} for key, value in headers.items()]
    return bytes(
        Frame(seq_id=0, log_id=0, service=service, method=method, headers=pairs, payload=payload).SerializeToString()
    )
