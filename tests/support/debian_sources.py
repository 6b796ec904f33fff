"""Projects' own source archives, as Debian 13 keeps them."""

import hashlib
from pathlib import Path

from support.cache import cached
from support.hosts import Host

# By the archive's name, which starts with that of its package.
SHA256 = {
    "abseil_20240722.0.orig.tar.gz": "df6d1f5ef540725f3851201176a60486aab332410788465c9877910bb471c34a",
    "cpuinfo_0.0~git20250327.39ea79a.orig.tar.xz": "2a10028948f7f0663c56cc34405484391ee3d7ccdf09fe51d73897937b99d9d4",
    "dlpack_1.0.orig.tar.gz": "f8cfdcb634ff3cf0e3d9a3426e019e1c6469780a3b0020c9bc4ecc09cf9abcb1",
    "eigen3_3.4.0.orig.tar.bz2": "b4c198460eba6f28d34894e3a5710998818515104d6e74e5cc331ce31e46e626",
    "flatbuffers_23.5.26+dfsg.orig.tar.xz": "0d309fd2c47bbbebd450e68d1419c336d53d1b8f5ce47e1f1f7f28f452fc6f3b",
    "howardhinnant-date_3.0.3+ds.orig.tar.xz": "8c3a3ec7721f0c81601fa823314063d1a73afc1067a3c8da0afddd5da4f6ddf2",
    "llvm-toolchain-19_19.1.7.orig.tar.xz": "ae498f3bc58ae2d9f64ef5f0c035c4240152bf015a5b7738b15c22e93bdc97ce",
    "ms-gsl_4.0.0.orig.tar.gz": "f0e32cb10654fea91ad56bde89170d78cfbf4363ee0b01d8f097de2ba49f6ce9",
    "nlohmann-json3_3.11.3.orig.tar.gz": "0d8ef5af7f9794e3263480193c491549b2ba6cc74bb018906202ada498a79406",
    "nvidia-nccl_2.22.3-1.orig.tar.gz": "45151629a9494460e73375281e8b0fe379141528879301899ece9b776faca024",
    "onnx_1.17.0.orig.tar.gz": "8d5e983c36037003615e5a02d36b18fc286541bf52de1a78f6cf9f32005a820e",
    "onnxruntime_1.21.0+dfsg.orig.tar.xz": "32df1f82bd6b07b18372c0f387133214905cbde7a586b3ad83f0ed0075f80273",
    "protobuf_3.21.12.orig.tar.gz": "930c2c3b5ecc6c9c12615cf5ad93f1cd6e12d0aba862b572e076259970ac3a53",
    "pybind11_2.13.6.orig.tar.gz": "e08cb87f4773da97fa7b5f035de8763abc656d87d5773e62f6da0587d1f0ec20",
    "rccl_5.4.3.orig.tar.gz": "a2524f602bd7b3b6afeb8ba9aff660216ee807fa836e46442d068b5ed5f51a4d",
    "re2_20240702.orig.tar.gz": "eb2df807c781601c14a260a507a5bb4509be1ee626024cb45acbd57cb9d4032b",
    "safeint_3.0.28a+dfsg.orig.tar.xz": "1452fb53eaa0076ac2035d914be9be1f92f8b67746a9b53a084a0649d8e0efe5",
    "zeromq3_4.3.5.orig.tar.gz": "6c972d1e6a91a0ecd79c3236f04cf0126f2f4dfbbad407d72b4606a7ba93f9c6",
}
_FETCH = """
sed -n 's/^deb \\(.*\\)/deb-src \\1 contrib/p' /etc/apt/sources.list | head -n 1 > /tmp/sources.list
options='-o Dir::Etc::SourceList=/tmp/sources.list -o APT::Sandbox::User=root'
apt-get $options update && cd /out && apt-get $options source --tar-only --download-only {package}
"""


def debian_source(package: str) -> Path:
    [(archive, sha256)] = (each for each in SHA256.items() if each[0].startswith(f"{package}_"))

    def fetch(folder: Path) -> None:
        with Host(release=13, shares={folder: "/out"}) as host:
            host.run(_FETCH.format(package=package))
        assert hashlib.sha256((folder / archive).read_bytes()).hexdigest() == sha256

    return cached(f"{package}-{sha256[:8]}", fetch) / archive
