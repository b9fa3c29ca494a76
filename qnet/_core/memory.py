"""How much memory this process may still take, and refusing a job that needs more."""

import contextlib
import gc
import math
from collections.abc import Iterator
from pathlib import Path

_PROC = Path("/proc/self")
_SMALL_JOB = 2**26  # Below this, asking the system costs more than the job does.
# By file system: the files with a group's limit and its use, and the prefix of its statistics.
_CGROUP_FILES = {
    "cgroup": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
    "cgroup2": ("memory.max", "memory.current", ""),
}


def _room_under_ulimits() -> Iterator[int]:
    import psutil

    if hasattr(psutil, "RLIMIT_AS"):
        process = psutil.Process()
        used = process.memory_info()
        for resource, taken in (psutil.RLIMIT_AS, used.vms), (psutil.RLIMIT_DATA, used.data):
            if (limit := process.rlimit(resource)[0]) != psutil.RLIM_INFINITY:
                yield limit - taken


def _cgroup_folders() -> Iterator[tuple[str, Path]]:
    """Yield the file system and folder of this process's groups, and of all those above them."""
    groups = {}
    for line in (_PROC / "cgroup").read_text("utf-8").splitlines():
        _, controllers, group = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            groups["cgroup" if controllers else "cgroup2"] = Path(group)
    for line in (_PROC / "mountinfo").read_text("utf-8", "replace").splitlines():
        mount, _, source = line.partition(" - ")
        root, mount_point = mount.split()[3:5]
        if (system := source.split()[0]) in groups:
            for ancestor in groups[system], *groups[system].parents:
                if ancestor.is_relative_to(root):
                    yield system, mount_point / ancestor.relative_to(root)


def _room_in_cgroups() -> Iterator[int]:
    with contextlib.suppress(OSError):  # Only Linux has them.
        for system, folder in _cgroup_folders():
            limit_file, usage_file, prefix = _CGROUP_FILES[system]
            # A group without a limit has no such file, or "max" in it.
            with contextlib.suppress(OSError, ValueError):
                room = int((folder / limit_file).read_text("utf-8"))
                room -= int((folder / usage_file).read_text("utf-8"))
                lines = (folder / "memory.stat").read_text("utf-8").splitlines()
                sizes = {name: int(size) for name, size in map(str.split, lines)}
                # Cached files count as used, but the kernel drops them before it kills a job.
                cached = (sizes.get(f"{prefix}{kind}_file", 0) for kind in ("active", "inactive"))
                yield room + sum(cached)


def available_memory() -> int:
    """Return the bytes left under the least of the machine's, ulimit's and the cgroups' limits."""
    import psutil

    free = psutil.virtual_memory().available
    return max(0, min([free, *_room_under_ulimits(), *_room_in_cgroups()]))


def check_memory(what: str, size: float, advice: str = "") -> None:
    """Refuse a job of `size` bytes that cannot fit. `what` names the argument and its value."""
    available = available_memory() if size >= _SMALL_JOB else math.inf
    if size > available:
        raise ValueError(
            f"{what} needs about {min(size, 1e300) / 2**30:.3g} GiB of memory, and "
            f"{available / 2**30:.3g} GiB is available{advice and '; '}{advice}"
        )


@contextlib.contextmanager
def no_collection() -> Iterator[None]:
    """Pause the garbage collector, whose searches among new objects cost more than making them."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()
