"""Recognises installed dependencies, caches and build output by what their tools leave in or beside them."""

import contextlib
import fnmatch
import os
import re
import stat
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from airside_protocol.limits import MIB

Kind = Literal["dependencies", "cache", "build"]

PROGRAM_STARTS = (b"\x7fELF", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
"""The first four bytes of a compiled program, on Linux and on macOS."""


class Rule(NamedTuple):
    """A file or folder is of this kind if its name fits and each piece of evidence is found.

    Names and evidence are shell patterns, with `|` between alternatives. Evidence is a path from the file or folder
    itself, so `../x` lies beside it. `{stem}` stands for its name without the last suffix. What follows a `!`
    must not be found.
    """

    kind: Kind
    name: str
    evidence: tuple[str, ...]


def _rules(kind: Kind, *rows: tuple[str, ...]) -> list[Rule]:
    return [Rule(kind, name, tuple(evidence)) for name, *evidence in rows]


_PROJECT = "CMakeLists.txt|pyproject.toml|package.json|go.mod|Cargo.toml"
_PYTHON = "../pyproject.toml|../setup.py|../setup.cfg"
_GRADLE = "../build.gradle|../build.gradle.kts|../settings.gradle|../settings.gradle.kts"
_C_SOURCE = "../{stem}.c|../{stem}.cc|../{stem}.cpp|../{stem}.cxx|../{stem}.s|../{stem}.S|../{stem}.pyx"
_HEX = "[0-9a-f][0-9a-f]"

RULES = [
    *_rules(
        "dependencies",
        ("*", "pyvenv.cfg", "bin|lib|Lib|Scripts", f"!*.py|{_PROJECT}"),
        ("bin|lib|lib64|include", "../pyvenv.cfg", "../bin/activate"),  # an environment made among the source
        ("pyvenv.cfg", "../bin/activate"),
        ("*", "conda-meta/history"),
        ("*.dist-info", "RECORD", "INSTALLER"),
        ("node_modules", ".package-lock.json|.modules.yaml|.pnpm|.yarn-integrity|.yarn-state.yml|.bin"),
        ("node_modules", "../package.json"),
        ("bower_components", "*/.bower.json"),
        ("cache|unplugged|install-state.gz", "../install-state.gz", "../../yarn.lock"),
        ("vendor", "modules.txt", "../go.mod|../go.work"),
        ("vendor", "autoload.php", "composer"),
        ("vendor", "*/.cargo-checksum.json"),
        ("*", "ruby/*/specifications/*.gemspec", "ruby/*/gems"),
        ("deps", "*/.hex|*/hex_metadata.config", "../mix.exs"),
        ("Pods", "Manifest.lock"),
        (".terraform", "providers|modules/modules.json"),
        (".dart_tool", "package_config.json"),
    ),
    *_rules(
        "cache",
        ("*", "CACHEDIR.TAG", f"!{_PROJECT}"),  # cargo, uv, pytest, mypy, ruff, ccache and others
        ("*pnpm*|*store*", f"v[0-9]*/files/{_HEX}|v[0-9]*/index/{_HEX}|v[0-9]*/index.db"),
        ("*", "_cacache/index-v5|_cacache/content-v2"),
        ("*", "trim.txt", _HEX),  # Go's build cache
        ("*", "cache/download/*/*/@v|cache/download/*/*/*/@v"),  # Go's module cache
        (".m2", "repository"),
        (".gradle", "buildOutputCleanup|caches|*/fileHashes"),
        ("__pycache__", "*.pyc"),
        ("*.pyc", "../{stem}.py"),
        (".hypothesis", "examples|unicode_data|constants"),
        (".tox|.nox", "*/pyvenv.cfg"),
        (".coverage", f"{_PYTHON}|../*.py|../tests"),
        (".eslintcache|.stylelintcache|.turbo|.parcel-cache|.nyc_output|.vite", "../package.json"),
        ("*.tsbuildinfo", "../tsconfig*.json"),
        (".zig-cache|zig-cache", "../build.zig"),
    ),
    *_rules(
        "build",
        ("*", "CMakeCache.txt", "CMakeFiles", f"!{_PROJECT}"),
        ("CMakeFiles|CMakeCache.txt|cmake_install.cmake|Makefile", "../CMakeCache.txt", "../CMakeFiles"),
        ("*", "meson-private/coredata.dat"),
        ("target", ".rustc_info.json|*/.fingerprint|*/.cargo-lock|debug/deps|release/deps", "../Cargo.toml"),
        ("target", "maven-status|maven-archiver|classes|*.jar", "../pom.xml"),
        ("build", "classes|intermediates|tmp/compile*|tmp/jar", _GRADLE),
        ("obj", "project.assets.json"),
        ("bin", "Debug|Release", "../*.csproj|../*.fsproj"),
        ("_build", "*/lib", "../mix.exs|../rebar.config"),
        (".build", "workspace-state.json", "../Package.swift"),
        ("*.egg-info", "PKG-INFO"),
        ("lib|lib.*-*|temp.*-*|bdist.*-*", "../bdist.*-*|../temp.*-*-*", _PYTHON.replace("../", "../../")),
        ("dist", "*.whl|*-[0-9]*.tar.gz", _PYTHON),
        (".next", "BUILD_ID|build-manifest.json|trace|cache"),
        (".nuxt|.output|.svelte-kit|.astro|.angular|.docusaurus", "../package.json"),
        ("dist|build|out", "*.js.map|*.[cm]js.map", "../package.json"),
        ("dist|build|out", "index.html", "assets/*-*.js|static/js/main.*.js|_next", "../package.json"),
        ("htmlcov", "status.json", "index.html"),
        ("coverage", "lcov.info|coverage-final.json|clover.xml", "../package.json"),
        ("*", ".buildinfo", "searchindex.js"),  # Sphinx
        ("*.o|*.obj", _C_SOURCE),
        ("*.a", "../*.o"),
        ("*.class", "../*.java|../*.kt|../*.scala"),
    ),
]
_MANIFESTS = "../go.mod|../*.go|../Makefile|../*.c|../*.cc|../*.cpp|../*.rs|../../go.mod|../../Makefile"
_ANY_NAME = [rule for rule in RULES if rule.name == "*"]
_NAMES = [(re.compile("|".join(map(fnmatch.translate, rule.name.split("|")))), rule) for rule in RULES]
_SOME_NAME = re.compile("|".join(pattern.pattern for pattern, rule in _NAMES if rule.name != "*"))


class Files:
    """The names in each folder of a repository: those of `paths`, and those on the disk under any of `roots`."""

    def __init__(self, roots: Sequence[Path], paths: Iterable[str] = (), programs: Collection[str] = ()) -> None:
        self.root = roots[0] if roots else None
        self._roots, self._programs = roots, programs
        self._given: dict[str, set[str]] = defaultdict(set)
        self._names: dict[str, set[str]] = {}
        self._installed: dict[str, set[str]] = {}
        for path in paths:
            while path:
                path, _, name = path.rpartition("/")
                if name in self._given[path]:
                    break
                self._given[path].add(name)

    def names_in(self, folder: str) -> set[str]:
        if folder not in self._names:
            names = self._names[folder] = set(self._given.get(folder, ()))
            for root in self._roots:
                with contextlib.suppress(OSError):
                    names.update(os.listdir(f"{root}/{folder}"))  # noqa: PTH208 (several times quicker)
        return self._names[folder]

    def __contains__(self, path: str) -> bool:
        folder, _, name = path.rpartition("/")
        return name in self.names_in(folder)

    def kind_of(self, path: str) -> Kind | None:
        """Say what a tool made this file or folder as, or None if nothing shows that one did."""
        if rule := next(iter(self.rules_for(path)), None):
            return rule.kind
        folder, _, name = path.rpartition("/")
        if name.lower() in self._installed_in(folder):
            return "dependencies"
        return "build" if self._is_compiled(path) else None

    def _installed_in(self, folder: str) -> set[str]:
        """Return the names that `pip install --target` put in a folder, which may hold source too."""
        if folder not in self._installed:
            names = self._installed[folder] = set()
            for package in (name for name in self.names_in(folder) if name.endswith(".dist-info")):
                if any(self.rules_for(path := f"{folder}/{package}".removeprefix("/"))):
                    paths = os.fsdecode(self._read(f"{path}/RECORD", 4 * MIB)).lower().splitlines()
                    names.update(re.split("[/,]", line.replace("../", ""))[0] for line in paths)
                    names.update(package.lower().partition("-")[0] + suffix for suffix in ("", ".py"))
        return self._installed[folder]

    def rules_for(self, path: str) -> Iterable[Rule]:
        """Yield the rules that recognise this file or folder."""
        name = path.rpartition("/")[2]
        if _SOME_NAME.match(name):
            rules = [rule for pattern, rule in _NAMES if pattern.match(name)]
        else:
            rules = _ANY_NAME if self.names_in(path) else []
        return (rule for rule in rules if self.shows(path, *rule.evidence))

    def shows(self, path: str, *evidence: str) -> bool:
        """Say whether each piece of evidence is found from `path`."""
        stem = re.sub(r"[*?[]", r"[\g<0>]", path.rpartition("/")[2].rpartition(".")[0])
        return all(
            any(self._has(path, choice.replace("{stem}", stem).split("/")) for choice in piece.lstrip("!").split("|"))
            != piece.startswith("!")
            for piece in evidence
        )

    def _has(self, path: str, patterns: list[str]) -> bool:
        if not patterns:
            return True
        pattern, *rest = patterns
        if pattern == "..":
            return bool(path) and self._has(path.rpartition("/")[0], rest)
        names = self.names_in(path)
        found = fnmatch.filter(names, pattern) if "*" in pattern or "[" in pattern else names & {pattern}
        return any(self._has(f"{path}/{name}".removeprefix("/"), rest) for name in found)

    def _is_compiled(self, path: str) -> bool:
        """Recognise a program beside its manifest or its source, and what tsc made of a project's `src`."""
        name = path.rpartition("/")[2]
        if name in ("dist", "build", "out", "lib") and self.shows(path, "../tsconfig.json"):
            scripts = [each.removesuffix(".js") for each in self.names_in(path) if each.endswith(".js")]
            source = path.removesuffix(name) + "src"
            return bool(scripts) and all({f"{each}.ts", f"{each}.tsx"} & self.names_in(source) for each in scripts)
        return (path in self._programs or self._starts_as_a_program(path)) and self.shows(path, _MANIFESTS)

    def _starts_as_a_program(self, path: str) -> bool:
        return os.access(f"{self.root}/{path}", os.X_OK) and self._read(path, 4) in PROGRAM_STARTS

    def _read(self, path: str, size: int) -> bytes:
        """Return the start of a regular file, or nothing. The agent may have put a link or a pipe there."""
        with contextlib.suppress(OSError):
            if self.root and stat.S_ISREG(os.lstat(self.root / path).st_mode):
                with os.fdopen(os.open(self.root / path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                    return file.read(size)
        return b""
