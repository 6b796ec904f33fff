import pytest

from support.binaries import cuda_library, hip_library, wheel


@pytest.mark.covers("wheel_info")
def test_reads_packages_on_the_controller_the_host_and_an_index(controller, file_server, tmp_path):
    built = wheel(tmp_path, {"demo/k.so": cuda_library("sm_80", needed=["libcudart.so.12"])})
    served = wheel(tmp_path, {"k.so": hip_library("gfx906")}, name="served")
    file_server.add(served, f"served/{served.name}")
    (file_server.folder / "served/index.html").write_text(f'<a href="{served.name}">{served.name}</a>')
    (tmp_path / "cut.whl").write_bytes(built.read_bytes()[:100])
    calls = [
        {"path": built, "gpu": "sm_86"},
        {"src": built, "remote_src": True, "gpu": "sm_75", "driver_version": "560.35.05"},
        {"requirement": "served==1.0", "indexes": {"url": file_server.url}},
        {"path": tmp_path / "cut.whl", "remote_src": True},
        {"path": "absent.whl"},
        {},
    ]
    tasks = [{"gpufleet.stack.wheel_info": call, "ignore_errors": True} for call in calls]
    tasks += [{"gpufleet.stack.wheel_info": call, "check_mode": True} for call in calls[1:3]]
    host = {"ansible_connection": "local", "ansible_python_interpreter": "{{ ansible_playbook_python }}"}
    variables = {"gpufleet_work_dir": tmp_path / "work", "gpufleet_proxy": "{{ site_proxy | default(omit) }}"}

    results = controller.run_tasks(host, tasks, variables=variables).results()

    assert [task.status for task in results] == [*["ok"] * 3, *["ignored"] * 3, "ok", "skipped"]
    here, there, fetched, cut, absent, neither, checked, _ = (task.result for task in results)
    assert (here["accelerator"], here["sass"], here["runs_on"]["runs"]) == ("cuda", ["sm_80"], True)
    assert (there["needed_gpu_libs"], there["runs_on"]["runs"]) == (["libcudart.so.12"], False)
    assert (fetched["file"], fetched["gfx"]) == (served.name, ["gfx906"])
    assert "it is truncated" in cut["msg"]
    assert "remote_src: true" in absent["msg"]
    assert "either path or requirement" in neither["msg"]
    assert checked["sass"] == ["sm_80"]
    assert file_server.count(served.name) == 1
