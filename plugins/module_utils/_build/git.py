"""Drives git, on the controller or a host: through mirrors, with submodules and LFS files."""

from __future__ import annotations

import fnmatch
import os
import re
import shutil
import time
from pathlib import Path
from typing import Callable, Iterable, Mapping, Sequence

from .._base.errors import StackError
from .._base.files import read_text, remove
from .._base.process import Completed, stream
from .._base.redact import redact_text
from .._tools.failures import is_disk_full
from .spec import Source, without_credentials

Mirrors = Mapping[str, Sequence[str]]
COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_SHORT_COMMIT = re.compile(r"[0-9a-f]{7,63}")
_PASSING = re.compile(
    r"(?i)timed out|reset by peer|early EOF|RPC failed|hung up|error: (429|50\d)|temporary failure|too slow|empty reply"
)
_VERSION_FROM_GIT = re.compile(r"setuptools[-_]scm|use_scm_version|hatch-vcs|versioneer|dynamic-versioning")
_REPOSITORY_VARIABLES = (
    *("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_PREFIX"),
    *("GIT_ALTERNATE_OBJECT_DIRECTORIES", "GIT_QUARANTINE_PATH"),
)
# A commit must give everyone the same files, and nothing may go on in the background while they are packed.
_SETTINGS = (("core.autocrlf", "false"), ("gc.auto", "0"), ("maintenance.auto", "false"))
_ROUNDS = 3
_REMEDY = "Check the address and credentials, or set gpufleet_proxy, gpufleet_mirrors or gpufleet_ca_file."


def without_repository(env: Mapping[str, str]) -> dict[str, str]:
    """In a git hook, these variables would turn every command on the user's own repository."""
    return {name: value for name, value in env.items() if name not in _REPOSITORY_VARIABLES}


def with_settings(env: Mapping[str, str], settings: Iterable[tuple[str, str]]) -> dict[str, str]:
    """Settings that reach every git below this one and are written to no file."""
    # Only git 2.31 and later read the first form, and the second ends a name at its first `=`.
    quoted = [
        f"{_quoted(name)}={_quoted(value)}" if "=" in name else _quoted(f"{name}={value}") for name, value in settings
    ]
    text = " ".join(filter(None, [env.get("GIT_CONFIG_PARAMETERS"), *quoted]))
    return {**without_repository(env), **({"GIT_CONFIG_PARAMETERS": text} if text else {})}


def mirror_settings(mirrors: Mirrors | None, choice: int) -> list[tuple[str, str]]:
    """Sends each origin to its mirror of that number, or to its last one."""
    chosen = {origin: urls[min(choice, len(urls) - 1)] for origin, urls in (mirrors or {}).items()}
    return [(f"url.{_escaped_credentials(url)}.insteadOf", origin) for origin, url in chosen.items()]


def reads_version_from_git(project: Path) -> bool:
    settings = "".join(read_text(project / name) or "" for name in ("pyproject.toml", "setup.py", "setup.cfg"))
    return bool(_VERSION_FROM_GIT.search(settings))


class Git:
    def __init__(
        self, source: Source, env: Mapping[str, str], mirrors: Mirrors | None, log: Callable[[str], None]
    ) -> None:
        self._source, self._log = source, log
        self._url = without_credentials(source.location)
        self._mirrors = dict(mirrors or {})
        if self._url != source.location and not any(map(self._url.startswith, self._mirrors)):
            self._mirrors[_site(self._url)] = [_site(source.location)]
        self._env = {**env, "GIT_TERMINAL_PROMPT": "0", "GIT_LFS_SKIP_SMUDGE": "1", "LANGUAGE": "en"}
        self._env.setdefault("GIT_HTTP_LOW_SPEED_LIMIT", "100")
        self._env.setdefault("GIT_HTTP_LOW_SPEED_TIME", "120")
        local_submodules = [("protocol.file.allow", "always")] if os.path.isabs(self._url) else []
        self._env = with_settings(self._env, [*_SETTINGS, *local_submodules])
        self._need("git")

    def commit(self) -> str | None:
        """What the ref names now. None for an abbreviated commit, which only a clone can complete."""
        ref = self._source.ref or "HEAD"
        if COMMIT.fullmatch(ref.lower()):
            return ref.lower()
        listed = self._remote(["ls-remote", "--", self._url, ref, f"{ref}^{{}}"], None).output
        commits = {name: commit for commit, name in re.findall(r"^([0-9a-f]{40,})\t(\S+)$", listed, re.MULTILINE)}
        names = (f"refs/tags/{ref}^{{}}", f"refs/tags/{ref}", f"refs/heads/{ref}", f"{ref}^{{}}", ref)
        found = next((commits[name] for name in names if name in commits), None)
        if not found and not _SHORT_COMMIT.fullmatch(ref.lower()):
            raise self._unknown(ref)
        return found

    def check_out(self, commit: str | None, folder: Path) -> str:
        """Fills an empty folder with as little history as the server allows, and returns the whole commit."""
        self._env["GIT_DEFAULT_HASH"] = "sha256" if len(commit or "") == 64 else "sha1"
        self._local(["init", "--quiet", "--template="], folder)
        self._local(["remote", "add", "origin", self._url], folder)
        if not (commit and self._fetch_shallow(commit, folder)):
            self._remote(["fetch", "--quiet", "--tags", "origin"], folder)
        wanted = commit or self._source.ref
        if self._run(["rev-parse", "--quiet", "--verify", f"{wanted}^{{commit}}"], folder, self._env).status:
            raise self._unknown(wanted)
        self._local(["checkout", "--quiet", "--detach", f"{wanted}^{{commit}}"], folder)
        if self._lacks_its_version(folder):
            self._remote(["fetch", "--quiet", "--unshallow", "--tags", "origin"], folder)
        if self._source.submodules and (folder / ".gitmodules").exists():
            self._fetch_submodules(folder)
        if self._source.lfs:
            self._pull_large_files(folder)
        for note in folder.glob(".git/**/FETCH_HEAD"):  # It names the mirror.
            remove(note)
        return self._local(["rev-parse", "HEAD"], folder).output.split()[-1]

    def _fetch_shallow(self, commit: str, folder: Path) -> bool:
        fetch, ref = ["fetch", "--quiet", "--depth=1", "origin"], re.sub(r"^refs/tags/", "", self._source.ref)
        # A tag is fetched as one, since projects read their version from it.
        tag = [f"+refs/tags/{ref}:refs/tags/{ref}"] if ref and ref.lower() != commit else []
        return (bool(tag) and self._succeeds([*fetch, commit, *tag], folder)) or self._succeeds(
            [*fetch, commit], folder
        )

    def _fetch_submodules(self, folder: Path) -> None:
        update, rules = ["submodule", "update", "--init", "--recursive", "--force"], self._source.submodule_rules
        listed = self._run(["config", "-z", "--file=.gitmodules", "--get-regexp", r"\.path$"], folder, self._env).output
        # .gitmodules may still name one that is gone.
        paths = [path for path in re.findall(r"\n([^\0]+)\0", listed) if (folder / path).is_dir()]
        skipped, deep = (
            {path for pattern in rules.get(rule, ()) for path in fnmatch.filter(paths, pattern.rstrip("/"))}
            for rule in ("skip", "history")
        )
        shallow, whole = sorted(set(paths) - skipped - deep), sorted(deep - skipped)
        if shallow and not self._succeeds([*update, "--depth=1", "--", *shallow], folder):
            self._remote([*update, "--", *shallow], folder)
        if whole:
            self._remote([*update, "--no-recommend-shallow", "--", *whole], folder)

    def _lacks_its_version(self, folder: Path) -> bool:
        """With no tag in reach, such a project calls itself 0.1.dev1."""
        if not ((folder / ".git" / "shallow").exists() and reads_version_from_git(folder)):
            return False
        return self._run(["describe", "--tags"], folder, self._env).status != 0

    def _pull_large_files(self, folder: Path) -> None:
        for repository in [marker.parent for marker in folder.glob("**/.git")]:
            listed = self._local(["ls-files", "-z", ":(glob)**/.gitattributes"], repository).output.strip("\0\n")
            if any("filter=lfs" in (read_text(repository / name) or "") for name in listed.split("\0")):
                self._need("git-lfs")
                self._local(["lfs", "install", "--local", "--skip-repo"], repository)
                self._remote(["lfs", "pull"], repository)
        for copies in list(folder.glob(".git/**/lfs/objects")):
            remove(copies)

    def _succeeds(self, arguments: list[str], folder: Path) -> bool:
        return any(self._run(arguments, folder, env).status == 0 for env in self._routes())

    def _remote(self, arguments: list[str], folder: Path | None) -> Completed:
        """Tries each mirror in order, and all of them again after a failure that may pass."""
        for attempt in range(_ROUNDS):
            time.sleep(attempt**2)
            failures = []
            for env in self._routes():
                done = self._run(arguments, folder, env)
                if done.status == 0:
                    return done
                failures.append(done.output)
            if not _PASSING.search("".join(failures)):
                break
        message = f"git {arguments[0]} of {self._source} failed: {_complaint(failures[-1])}"
        raise StackError("network-failure", message, _REMEDY)

    def _routes(self) -> list[dict[str, str]]:
        choices = range(max(map(len, self._mirrors.values()), default=1))
        return [with_settings(self._env, mirror_settings(self._mirrors, choice)) for choice in choices]

    def _local(self, arguments: list[str], folder: Path) -> Completed:
        done = self._run(arguments, folder, self._env)
        if done.status:
            raise StackError(
                "command-failed", f"git {arguments[0]} of {self._source} failed: {_complaint(done.output)}"
            )
        return done

    def _run(self, arguments: list[str], folder: Path | None, env: Mapping[str, str]) -> Completed:
        self._log(f"$ git {' '.join(arguments)}\n")
        done = stream(["git", *arguments], env, folder, self._log)
        if done.status and folder and is_disk_full(done.output):
            message = f"git {arguments[0]} of {self._source} ran out of space in {folder.parent}."
            raise StackError("disk-full", message, "Free space, or move work_dir or the store to another disk.")
        return done

    def _need(self, program: str) -> None:
        if not shutil.which(program, path=self._env.get("PATH")):
            message = f"Fetching {self._source} needs {program}."
            raise StackError("package-missing", message, f"Install {program} on the controller or on the host.")

    def _unknown(self, ref: str) -> StackError:
        message = f"{redact_text(self._url)} has no tag, branch or commit {ref}."
        if ref.lower() != self._source.ref.lower() and COMMIT.fullmatch(ref):
            remedy = f"That is what {self._source.ref or 'HEAD'} first meant. Set update: true to follow it."
            return StackError("unknown-ref", message, remedy)
        return StackError("unknown-ref", message, "Correct ref. git ls-remote lists the tags and branches.")


def _quoted(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


def _escaped_credentials(url: str) -> str:
    """Many tokens hold a `=`."""
    return re.sub(r"://[^/]*@", lambda match: match.group().replace("=", "%3D"), url, count=1)


def _site(url: str) -> str:
    return "/".join(url.split("/")[:3]) + "/"


def _complaint(output: str) -> str:
    lines = output.strip().splitlines() or ["no output"]
    return redact_text(next((line for line in lines if line.startswith(("fatal:", "error:"))), lines[-1]))[:400]
