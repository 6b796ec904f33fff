"""What tests of MPI stacks share."""

import shlex
import tarfile
import zipfile
from pathlib import Path

from support.cache import cached
from support.hosts import Host
from support.playbooks import Controller, Run
from support.registry_wheels import registry_wheel
from support.roots import write_files
from support.stacks import in_stack

HOST_PACKAGES = ("libmpich-dev", "libopenmpi-dev", "mpich", "openmpi-bin", "python3-dev")
MPICH = "5.0.2"
RANKS = 'from mpi4py.MPI import COMM_WORLD as world; print(f"{world.rank}/{world.size}\\n", end="")'
_ON_ANY_MACHINE = "OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe"
# Installs Debian's real Open MPI as a build would: behind a wrapper that knows only the configured prefix.
CONFIGURE = r"""#!/bin/sh
for word; do case $word in --prefix=*) prefix=${word#*=} ;; --with-broken-launcher) launcher=mpich ;; esac; done
printf '#!/bin/sh\nexec gcc -I%s/include "$@" -L%s/lib -lmpi\n' "$prefix" "$prefix" > mpicc
printf '#!/bin/sh\nexec mpiexec.%s "$@"\n' "${launcher:-openmpi}" > mpiexec
echo "prefix = $prefix" | cat - Makefile.in > Makefile
"""
MAKEFILE = """all:
\tchmod +x mpicc mpiexec
install:
\tmkdir -p $(DESTDIR)$(prefix)/bin $(DESTDIR)$(prefix)/lib
\tcp mpicc mpiexec $(DESTDIR)$(prefix)/bin
\tcp -rL /usr/lib/x86_64-linux-gnu/openmpi/include $(DESTDIR)$(prefix)
\tcp -P /usr/lib/x86_64-linux-gnu/libmpi.so.40* $(DESTDIR)$(prefix)/lib
\tln -s libmpi.so.40 $(DESTDIR)$(prefix)/lib/libmpi.so
"""


def stand_in_source(folder: Path) -> Path:
    write_files(folder / "openmpi", {"configure": CONFIGURE, "Makefile.in": MAKEFILE})
    (folder / "openmpi/configure").chmod(0o755)
    with tarfile.open(folder / "openmpi-4.1.4.tar.gz", "w:gz") as archive:
        archive.add(folder / "openmpi", "openmpi-4.1.4")
    return folder / "openmpi-4.1.4.tar.gz"


def mpich() -> Path:
    """A real MPICH that needs neither root nor conda, from the wheel that mpi4py's maintainers make."""

    def unpack(folder: Path) -> None:
        with zipfile.ZipFile(registry_wheel(f"mpich=={MPICH}")) as wheel:
            wheel.extractall(folder)
        for program in folder.glob("*.data/data/bin/*"):
            program.chmod(0o755)
        [copy] = folder.glob("*.data/data/lib/libmpi.so")  # A wheel cannot hold the link that an installation has.
        copy.unlink()
        copy.symlink_to("libmpi.so.12")

    return cached(f"mpich-{MPICH}", unpack) / f"mpich-{MPICH}.data/data"


def mpich_source(folder: Path) -> Path:
    """Its build installs `mpich()`."""
    makefile = (
        f"all:\ninstall:\n\tmkdir -p $(DESTDIR)$(prefix)\n\tcp -a {shlex.quote(str(mpich()))}/. $(DESTDIR)$(prefix)\n"
    )
    configure = '#!/bin/sh\necho "prefix = ${1#--prefix=}" | cat - Makefile.in > Makefile\n'
    write_files(folder, {"configure": configure, "Makefile.in": makefile})
    (folder / "configure").chmod(0o755)
    return folder


def two_ranks(host: Host, prefix: str = "/usr/local", user: str = "root") -> list[str]:
    """What RANKS, as /ranks.py, prints under the stack's launcher and Python."""
    return sorted(in_stack(host, f"{_ON_ANY_MACHINE} mpiexec -n 2 python /ranks.py", prefix, user).split())


def converge(controller: Controller, host: Host, user: str = "root", **variables) -> Run:
    """Applies `gpufleet_NAME` variables, and checks that a second run changes nothing and costs one call."""
    hosts, variables = {"host": host.variables(user)}, {f"gpufleet_{name}": value for name, value in variables.items()}
    run = controller.run_playbook(hosts, variables=variables)
    assert run.rc == 0, run.failure()["msg"]
    again = controller.run_playbook(hosts, variables=variables, count_modules=True)
    assert (again.stats["host"].changed, len(again.module_calls())) == (0, 1)
    return run
