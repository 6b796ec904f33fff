import hashlib
import os
import random

import pytest

from ansible_collections.gpufleet.stack.plugins.module_utils._base.errors import StackError
from ansible_collections.gpufleet.stack.plugins.module_utils._net import download, http, network
from support.servers import FileServer, ProxyServer

CONTENT = random.Random(1).randbytes(300_000)
SHA256 = hashlib.sha256(CONTENT).hexdigest()


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr(download, "sleep", taken.append)
    return taken


@pytest.fixture
def source(tmp_path):
    (tmp_path / "file.bin").write_bytes(CONTENT)
    return tmp_path / "file.bin"


@pytest.fixture
def url(file_server, source):
    return file_server.add(source)


@pytest.fixture
def fetch(tmp_path):
    def run(url, sha256=SHA256, env=None):
        return download.DownloadCache(tmp_path / "cache").fetch(url, sha256, [url], env or {})

    return run


def ranges(server):
    return [headers.get("Range") for _, _, headers in server.requests]


def test_a_file_is_fetched_once_and_again_only_if_its_copy_is_damaged(file_server, url, fetch):
    path = fetch(url)
    assert fetch(url, None) == fetch(url) == path
    assert file_server.count(url) == 1
    path.write_bytes(CONTENT[::-1])
    assert fetch(url).read_bytes() == CONTENT


def test_a_broken_download_resumes_where_it_broke(file_server, url, fetch):
    file_server.fault(url, times=5, cut_after=50_000)
    assert fetch(url).read_bytes() == CONTENT
    assert ranges(file_server) == [None, *(f"bytes={50_000 * count}-" for count in range(1, 6))]


def test_a_note_that_a_power_cut_damaged_stops_nothing(file_server, url, fetch, tmp_path, monkeypatch):
    def damage_the_note(seconds):
        [note] = tmp_path.rglob("incoming/*.json")
        note.write_bytes(bytes(20))

    monkeypatch.setattr(download, "sleep", damage_the_note)
    file_server.fault(url, times=1, cut_after=1000)
    assert fetch(url).read_bytes() == CONTENT


def test_a_stalled_download_resumes(file_server, url, fetch, monkeypatch):
    monkeypatch.setattr(http, "_STALL_SECONDS", 0.5)
    file_server.fault(url, times=1, stall_after=70_000)
    assert fetch(url).read_bytes() == CONTENT
    assert ranges(file_server)[-1] == "bytes=70000-"


def test_a_server_that_ignores_range_is_read_from_the_start(file_server, url, fetch):
    file_server.fault(url, times=1, cut_after=1000)
    file_server.fault(url, ignore_range=True)
    assert fetch(url).read_bytes() == CONTENT


def test_halves_of_two_files_are_never_joined(file_server, url, fetch, source, monkeypatch):
    def replace_the_file(seconds):
        source.write_bytes(CONTENT[::-1])
        os.utime(source, (1, 1))

    monkeypatch.setattr(download, "sleep", replace_the_file)
    file_server.fault(url, times=1, cut_after=1000)
    assert fetch(url, None).read_bytes() == CONTENT[::-1]


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_server_is_given_the_time_that_it_asks_for(file_server, url, fetch, pauses, status):
    file_server.fault(url, times=2, status=status, retry_after=7)
    assert fetch(url).read_bytes() == CONTENT
    assert pauses == [7, 7]


@pytest.mark.parametrize(("status", "requests"), [(404, 1), (403, 1), (503, 4)])
def test_a_lasting_error_is_named(file_server, url, fetch, status, requests):
    file_server.fault(url, status=status)
    with pytest.raises(StackError, match=f"answered HTTP {status}"):
        fetch(url)
    assert file_server.count(url) == requests


def test_credentials_do_not_follow_a_redirect_and_are_not_shown(tmp_path, file_server, url, fetch):
    with FileServer(tmp_path, auth=("me", "s3cret-token")) as private:
        address = f"{private.url}/file.bin".replace("://", "://me:s3cret-token@")
        private.fault("file.bin", times=1, status=404)
        with pytest.raises(StackError) as failure:
            fetch(address)
        private.fault("file.bin", redirect=url)
        assert fetch(address).read_bytes() == CONTENT
    assert "s3cret" not in str(failure.value)
    assert [headers.get("Authorization") for _, _, headers in file_server.requests] == [None]


def test_the_proxy_is_used_unless_the_host_is_exempt(tmp_path, url, fetch):
    with ProxyServer(auth=("me", "pass")) as proxy:
        settings = {"url": proxy.url.replace("://", "://me:pass@")}
        fetch(url, env=network.environment({}, {"proxy": settings}, None, tmp_path)).unlink()
        assert [path for _, path, _ in proxy.requests] == [url]
        fetch(url, env=network.environment({}, {"proxy": {**settings, "no_proxy": ["127.0.0.1"]}}, None, tmp_path))
        assert len(proxy.requests) == 1


@pytest.mark.tools
def test_a_private_ca_is_trusted_only_when_it_is_named(tmp_path, source, fetch):
    with FileServer(tmp_path, tls=True) as server:
        with pytest.raises(StackError, match=r"CERTIFICATE_VERIFY_FAILED.*gpufleet_ca_file"):
            fetch(f"{server.url}/file.bin")
        env = network.environment({}, {}, server.ca_file.read_text(), tmp_path)
        assert fetch(f"{server.url}/file.bin", env=env).read_bytes() == CONTENT


def test_the_longest_matching_mirror_wins():
    mirrors = {"https://a/": ["https://m/"], "https://a/b/": ["https://one/", "https://two/"]}
    assert network.addresses("https://a/b/c", mirrors) == ["https://one/c", "https://two/c"]
    assert network.addresses("https://other/c", mirrors) == ["https://other/c"]
