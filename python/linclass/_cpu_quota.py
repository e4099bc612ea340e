"""The CPU quota that Linux control groups put on this process."""

import os


def _read(*path: str) -> str:
    try:
        with open(os.path.join(*path), encoding="utf-8", errors="surrogateescape") as file:
            return file.read()
    except OSError:
        return ""


def _quota_of(group: str) -> int | None:
    words = _read(group, "cpu.max").split() or [
        *_read(group, "cpu.cfs_quota_us").split(),
        *_read(group, "cpu.cfs_period_us").split(),
    ]
    if len(words) != 2 or not all(word.isdecimal() and int(word) > 0 for word in words):
        return None  # "max" in version 2 and -1 in version 1 mean no limit.
    # Rounded down: a thread beyond the quota gets the whole process throttled.
    return max(1, int(words[0]) // int(words[1]))


def cpu_quota(membership: str = "/proc/self/cgroup", root: str = "/sys/fs/cgroup") -> int | None:
    """Whole CPUs allowed by the tightest of this process's groups and their ancestors."""
    quotas = []
    for line in _read(membership).split("\n"):
        fields = line.split(":", 2)
        if len(fields) != 3 or (fields[1] and "cpu" not in fields[1].split(",")):
            continue
        mount = os.path.join(root, "cpu" if fields[1] else "")
        # A container sees its own group at the mount point, whatever path it is given.
        names = fields[2].strip("/").split("/")
        quotas += [_quota_of(os.path.join(mount, *names[:n])) for n in range(len(names) + 1)]
    return min(filter(None, quotas), default=None)
