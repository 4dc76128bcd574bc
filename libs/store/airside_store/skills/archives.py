"""Reading the skills in a zip archive, as people really make them."""

import hashlib
import io
import math
import re
import struct
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import PurePosixPath

from airside_protocol import limits
from airside_protocol.problems import Problem, TooLarge

_MOST_FILES = 2000
_MOST_PATH_CHARACTERS = 255
_MOST_HEADER_CHARACTERS = 256 * limits.KIB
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
    contents: dict[PurePosixPath, dict[str, File]] = {folder: {} for folder in folders}
    for path, file in files.items():
        for folder in folders.keys() & path.parents:
            contents[folder][str(path.relative_to(folder))] = file
    parts = {folder: _split(manifest, contents[folder].pop(manifest.name)) for folder, manifest in folders.items()}
    if sum(len(header) for header, _ in parts.values()) > _MOST_HEADER_CHARACTERS:
        raise TooLarge("too_large", "The headers of an import's SKILL.md files are at most 256 KiB together.")
    packages = [_package(manifest, *parts[folder], contents[folder]) for folder, manifest in folders.items()]
    if len({package.name for package in packages}) < len(packages):
        raise _invalid("Two of these skills have the same name; import their folders one at a time.")
    return packages


def _unzip(upload: bytes) -> dict[PurePosixPath, File]:
    try:
        with zipfile.ZipFile(io.BytesIO(upload)) as archive:
            named = {entry.filename.replace("\\", "/"): entry for entry in archive.infolist()}
            if any(len(name) > _MOST_PATH_CHARACTERS for name in named):
                raise _invalid(f"A path in a skill's archive is at most {_MOST_PATH_CHARACTERS} characters.")
            entries = {PurePosixPath(name): entry for name, entry in named.items() if not name.endswith("/")}
            entries = {path: entry for path, entry in entries.items() if not _LITTER & set(path.parts)}
            if len(entries) > _MOST_FILES or sum(entry.file_size for entry in entries.values()) > limits.SKILL_BYTES:
                raise TooLarge("too_large", f"An import is at most {_MOST_FILES:,} files and 20 MiB, unpacked.")
            if outside := [path for path in entries if path.is_absolute() or ".." in path.parts]:
                raise _invalid(f"{outside[0]} lies outside the skill's folder.")
            if both := entries.keys() & {folder for path in entries for folder in path.parents}:
                raise _invalid(f"{min(both)} is both a file and a folder.")
            return {path: _extract(archive, entry) for path, entry in entries.items()}
    except (zipfile.BadZipFile, zlib.error, struct.error, RuntimeError, EOFError, ValueError, OverflowError) as error:
        raise _invalid(f"This is not a readable zip archive: {error}.") from None


def _extract(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> File:
    """An entry may hold far more than it declares, and zipfile can bound only these two methods."""
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise _invalid(f"{entry.filename} is compressed in an unusual way; zip it again with the default, deflate.")
    with archive.open(entry) as file:
        return File(file.read(entry.file_size + 1), bool(entry.external_attr >> 16 & 0o100))


def _package(manifest: PurePosixPath, header: str, body: str, files: dict[str, File]) -> Package:
    name, description, header = _read_header(manifest, header)
    files["SKILL.md"] = File(f"---\n{header}---\n{body}".encode())
    packed, digest = io.BytesIO(), hashlib.sha256()
    with zipfile.ZipFile(packed, "w") as archive:
        for path, file in sorted(files.items()):
            entry = zipfile.ZipInfo(path)
            entry.external_attr = (0o100755 if file.executable else 0o100644) << 16
            archive.writestr(entry, file.content, zipfile.ZIP_DEFLATED)
            digest.update(f"{path}\0{file.executable}\0{len(file.content)}\0".encode() + file.content)
    return Package(name, description, sorted(files), digest.hexdigest(), packed.getvalue())


def _split(path: PurePosixPath, manifest: File) -> tuple[str, str]:
    try:
        text = io.TextIOWrapper(io.BytesIO(manifest.content), "utf-8-sig").read()
    except UnicodeDecodeError:
        raise _invalid(f"{path} is not UTF-8 text; save it as UTF-8.") from None
    parts = _FRONT_MATTER.fullmatch(text)
    if parts is None or len(parts[1]) > limits.SHOWN_BYTES:
        raise _invalid(f"{path} must start with its `name:` and `description:` between two lines of `---`.")
    return parts[1].replace("\xa0", " "), parts[2]  # as a copy from a web page has them


def _read_header(path: PurePosixPath, text: str) -> tuple[str, str, str]:
    """Its name, its description, and its text in the one spelling that every CLI reads."""
    import yaml  # slow to import, and rarely needed

    from airside_protocol import yaml_text

    header = yaml_text.load(text, "invalid_skill", f"The header of {path}", first_line=2)
    fields = {str(key).lower(): value for key, value in header.items()} if isinstance(header, dict) else {}
    name, description = fields.get("name") or path.parent.name, fields.get("description")
    if not isinstance(description, str) or not description.strip():
        raise _invalid(f"{path} needs a `description:`, by which an agent knows when to use the skill.")
    name = "-".join(name.lower().replace("_", " ").split()) if isinstance(name, str) else ""
    if not re.fullmatch(r"[a-z0-9][a-z0-9-]{0,63}", name):
        raise _invalid(f"{path} needs a `name:` of up to 64 letters, digits and hyphens.")
    fields |= {"name": name, "description": description.strip()}
    try:
        return name, description.strip(), yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=math.inf)
    except (RecursionError, ValueError):
        raise _invalid(f"The header of {path} is nested too deeply, or has a number that is too long.") from None
