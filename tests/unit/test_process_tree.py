import subprocess

from gpufleet._engine import process_tree


def test_ends_descendants_in_other_sessions():
    script = "setsid sh -c 'sleep 60 & echo started; wait' & wait"
    with subprocess.Popen(["sh", "-c", script], stdout=subprocess.PIPE) as shell:
        assert shell.stdout.readline() == b"started\n"
        process_tree.kill(shell.pid)
        shell.communicate(timeout=30)  # The pipe stays open while any of them lives.
    assert shell.returncode == -9
