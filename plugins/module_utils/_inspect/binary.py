"""One pass over one binary, for its device code and the libraries that it links or loads."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from . import fatbin, libraries, offload_bundle
from .content import PAGE_SIZE, Content, Malformed
from .elf import EM_AMDGPU, EM_CUDA, MAGIC, Elf

SECTION_PLATFORMS = {".nv_fatbin": "cuda", "__nv_relfatbin": "cuda", ".hip_fatbin": "rocm", ".hggc_fatbin": "ppu"}

_CONTAINER_MAGICS = (fatbin.MAGIC, offload_bundle.MAGIC, offload_bundle.COMPRESSED_MAGIC)
_BINARY_MAGICS = (MAGIC, b"!<arch>\n", b"MZ\x90\x00", b"MZx\x00", *_CONTAINER_MAGICS)
_OVERLAP = 128  # more than any magic number or library name, so that none is lost between two windows
_MAX_UNREADABLE = 1000


@dataclass
class Binary:
    path: str
    images: Counter[str] = field(default_factory=Counter)
    with_kernels: set[str] = field(default_factory=set)
    ptx_isa: dict[str, tuple[int, int]] = field(default_factory=dict)
    cuda_major: int | None = None
    gpu_sections: list[str] = field(default_factory=list)
    soname: str | None = None
    needed: list[str] = field(default_factory=list)
    runpath: list[str] = field(default_factory=list)
    loads: list[str] = field(default_factory=list)
    damage: str | None = None

    def add(self, image: fatbin.Image, count: int = 1) -> None:
        self.images[image.arch] += count
        if not image.empty:
            self.with_kernels.add(image.arch)
        if image.cuda_major:
            self.cuda_major = max(image.cuda_major, self.cuda_major or 0)
        if image.ptx_isa:
            self.ptx_isa[image.arch] = max(image.ptx_isa, self.ptx_isa.get(image.arch, (0, 0)))


def is_binary(content: Content) -> bool:
    """Judged by content: device code also comes in executables and data files of any name."""
    return content.head(32).startswith(_BINARY_MAGICS)


def read_binary(path: str, content: Content) -> Binary:
    """What can be read of the file; `damage` says why the rest cannot."""
    binary = Binary(path)
    try:
        if content.head(len(MAGIC)) == MAGIC:
            _read_elf(binary, content)
        else:
            scan = _Scan(binary, content)
            scan.search([range(content.size)])
            content.verify()
            binary.damage = scan.unreadable.get(0)
    except Malformed as error:
        binary.damage = str(error)
    return binary


def _read_elf(binary: Binary, content: Content) -> None:
    elf = Elf(content)
    if elf.machine == EM_CUDA:
        binary.add(fatbin.read_cubin(content))
        return
    if elf.machine == EM_AMDGPU:
        binary.add(fatbin.Image(offload_bundle.read_code_object(elf) or "gfx-unknown"))
        return
    elf.keep_tables()
    scan = _Scan(binary, content)
    loaded = elf.loaded_ranges()  # which leaves out debug information, often a third of a library
    scan.search(loaded)
    content.verify()
    binary.soname, binary.needed, binary.runpath = elf.linkage()
    binary.cuda_major = libraries.cuda_major([binary.soname or "", *binary.needed]) or binary.cuda_major
    unlinked = scan.library_names - {binary.soname, *binary.needed}
    if unlinked and elf.uses_symbol(b"dlopen"):
        binary.loads = sorted(unlinked)
    sections = [section for section in elf.sections() if section.name in SECTION_PLATFORMS]
    binary.gpu_sections = sorted({section.name for section in sections})
    # The format inside the PPU's section is not public.
    known = [range(offset, offset + size) for name, offset, size in sections if SECTION_PLATFORMS[name] != "ppu"]
    scan.search([section for section in known if not any(section.start in part for part in loaded)])
    for offset, reason in scan.unreadable.items():
        if any(offset in section for section in known):
            raise Malformed(reason)


class _Scan:
    """Looks for containers by their magic numbers, since the section table comes last and a stream cannot go back.

    That also finds those in static libraries, DLLs and plain data. The inside of a container is skipped.
    """

    def __init__(self, binary: Binary, content: Content) -> None:
        self._binary = binary
        self._content = content
        self.library_names: set[str] = set()
        self.unreadable: dict[int, str] = {}  # by offset, why no container could be read at a magic number

    def search(self, parts: list[range]) -> None:
        position = 0
        for part in sorted(parts, key=lambda part: part.start):
            position = max(position, part.start)
            while position < part.stop:
                position = self._scan_window(position, min(PAGE_SIZE, part.stop - position))

    def _scan_window(self, start: int, length: int) -> int:
        window = self._content.read(start, min(length + _OVERLAP, self._content.size - start))
        self.library_names |= libraries.names_in(window, rb"\0")
        hits = {magic: window.find(magic) for magic in _CONTAINER_MAGICS}
        resume = 0
        while True:
            ahead = [(at, magic) for magic, at in hits.items() if 0 <= at < length]
            if not ahead:
                return start + max(resume, length)
            at, magic = min(ahead)
            resume = self._read_container(magic, start + at) - start
            hits = {magic: window.find(magic, resume) if 0 <= at < resume else at for magic, at in hits.items()}

    def _read_container(self, magic: bytes, start: int) -> int:
        """Record the container's images, and return where the search goes on."""
        try:
            if magic == fatbin.MAGIC:
                images, end = fatbin.read_container(self._content, start)
            else:
                plain = magic == offload_bundle.MAGIC
                read = offload_bundle.read_bundle if plain else offload_bundle.read_compressed_bundle
                targets, end = read(self._content, start)
                images = Counter(fatbin.Image(target) for target in targets)
        except Malformed as error:
            # Compilers and runtimes hold these magic numbers as constants: only the place tells that from damage.
            if len(self.unreadable) < _MAX_UNREADABLE:
                self.unreadable[start] = str(error)
            return max(start + len(magic), error.offset if isinstance(error, fatbin.Broken) else 0)
        for image, count in images.items():
            self._binary.add(image, count)
        return end
