"""YAML as people write it, in settings files and in the headers of skills."""

from typing import Any

import yaml

from airside_protocol.problems import Problem


class _Loader(yaml.SafeLoader):
    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        """PyYAML would keep the last of two equal keys, and silently drop the first."""
        node = super().compose_mapping_node(anchor)
        keys = [key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode)]
        if len(set(keys)) < len(keys):
            raise _fault("a key stands twice in the entry", node)
        return node

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            value = super().construct_object(node, deep)
            if isinstance(value, str) and b"\0" in value.encode():
                raise ValueError
        except (ValueError, LookupError, AttributeError, OverflowError):
            raise _fault(f"{node.value!r:.60} is no valid {node.tag.rpartition(':')[2]}", node) from None
        return value


def _fault(problem: str, node: yaml.Node) -> yaml.YAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)


def load(text: str, code: str, what: str, first_line: int = 1) -> Any:
    """Raises a problem with that code, which names the line."""
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        cause = f"{error.problem}, at line {first_line + (error.problem_mark.line if error.problem_mark else 0)}"
        if "\xa0" in text:
            cause += "; if it is indented or spaced with no-break spaces, type plain ones"
        elif "mapping values" in cause:
            cause += "; check the indentation, and put a text that has a colon in quotes"
    except (yaml.YAMLError, ValueError, OverflowError) as error:
        cause = " ".join(str(error).split())
    except RecursionError:
        cause = "it is nested too deeply"
    raise Problem(code, f"{what} is not valid YAML: {cause}.")
