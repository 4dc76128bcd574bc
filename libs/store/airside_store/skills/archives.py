"""Reading the skills in a zip archive, as people really make them."""

import hashlib
import io
import re
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import PurePosixPath

from airside_protocol import limits
from airside_protocol.problems import Problem, TooLarge

_MOST_FILES = 2000
_LITTER = {"__MACOSX", ".git", ".DS_Store"}
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|$)(.*)", re.DOTALL)


@dataclass(frozen=True, slots=True)
class File:
    content: bytes
    executable: bool = False


@dataclass(frozen=True, slots=True)
class Package:
    name: str
    description: str
    files: list[str]
    digest: str
    archive: bytes


def _invalid(detail: str) -> Problem:
    return Problem("invalid_skill", detail)


def read(upload: bytes) -> list[Package]:
    """Every folder that has a `SKILL.md` is a skill, but for those inside another."""
    files = _unzip(upload)
    manifests = sorted((path for path in files if path.name.lower() == "skill.md"), key=lambda path: len(path.parts))
    folders: dict[PurePosixPath, PurePosixPath] = {}
    for manifest in manifests:
        if not folders.keys() & manifest.parents:
            folders[manifest.parent] = manifest
    if not folders:
        raise _invalid("There is no SKILL.md here; a skill is a folder that has one.")
    packages = [_package(manifest, files) for manifest in folders.values()]
    if len({package.name for package in packages}) < len(packages):
        raise _invalid("Two of these skills have the same name; import their folders one at a time.")
    return packages


def _unzip(upload: bytes) -> dict[PurePosixPath, File]:
    try:
        with zipfile.ZipFile(io.BytesIO(upload)) as archive:
            entries = {PurePosixPath(e.filename.replace("\\", "/")): e for e in archive.infolist() if not e.is_dir()}
            entries = {path: entry for path, entry in entries.items() if not _LITTER & set(path.parts)}
            if len(entries) > _MOST_FILES or sum(entry.file_size for entry in entries.values()) > limits.SKILL_BYTES:
                raise TooLarge("too_large", f"An import is at most {_MOST_FILES} files and 20 MiB, unpacked.")
            if outside := [path for path in entries if path.is_absolute() or ".." in path.parts]:
                raise _invalid(f"{outside[0]} lies outside the skill's folder.")
            return {path: File(archive.read(e), bool(e.external_attr >> 16 & 0o100)) for path, e in entries.items()}
    except (zipfile.BadZipFile, zlib.error, RuntimeError, EOFError, ValueError) as error:
        raise _invalid(f"This is not a readable zip archive: {error}.") from None


def _package(manifest: PurePosixPath, everything: dict[PurePosixPath, File]) -> Package:
    folder = manifest.parent
    name, description, text = _read_manifest(manifest, everything[manifest].content)
    files = {
        str(p.relative_to(folder)): file for p, file in everything.items() if folder in p.parents and p != manifest
    }
    files["SKILL.md"] = File(text.encode())
    packed, digest = io.BytesIO(), hashlib.sha256()
    with zipfile.ZipFile(packed, "w") as archive:
        for path, file in sorted(files.items()):
            entry = zipfile.ZipInfo(path)
            entry.external_attr = (0o100755 if file.executable else 0o100644) << 16
            archive.writestr(entry, file.content, zipfile.ZIP_DEFLATED)
            digest.update(f"{path}\0{file.executable}\0{len(file.content)}\0".encode() + file.content)
    return Package(name, description, sorted(files), digest.hexdigest(), packed.getvalue())


def _read_manifest(path: PurePosixPath, content: bytes) -> tuple[str, str, str]:
    """Its name, its description, and its text in the one spelling that every CLI reads."""
    import yaml  # slow to import, and rarely needed

    try:
        text = io.TextIOWrapper(io.BytesIO(content), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise _invalid(f"{path} is not UTF-8 text; save it as UTF-8.") from None
    parts = _FRONT_MATTER.fullmatch(text)
    if parts is None or len(parts[1]) > limits.SHOWN_BYTES:
        raise _invalid(f"{path} must start with its `name:` and `description:` between two lines of `---`.")
    try:
        header = yaml.safe_load(parts[1])
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise _invalid(f"The header of {path} is not valid YAML: {' '.join(str(error).split())}") from None
    fields = {str(key).lower(): value for key, value in header.items()} if isinstance(header, dict) else {}
    name, description = fields.get("name") or path.parent.name, fields.get("description")
    if not isinstance(description, str) or not description.strip():
        raise _invalid(f"{path} needs a `description:`, by which an agent knows when to use the skill.")
    name = "-".join(name.lower().replace("_", " ").split()) if isinstance(name, str) else ""
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,63}", name):
        raise _invalid(f"{path} needs a `name:` of up to 64 letters, digits and hyphens.")
    fields |= {"name": name, "description": description.strip()}
    header_text = yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=float("inf"))
    return name, description.strip(), f"---\n{header_text}---\n{parts[2]}"
