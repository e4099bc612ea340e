"""Writing a file so that it is either whole or untouched."""

import contextlib
import os
import stat
from collections.abc import Iterator
from typing import BinaryIO

FilePath = str | os.PathLike[str]


@contextlib.contextmanager
def atomic_write(path: FilePath) -> Iterator[BinaryIO]:
    """Yield a binary file that replaces `path` only if the block ends without an error.

    As with `open`, a symbolic link is followed, an existing file keeps its permissions, and a new
    one gets those of the umask.
    """
    path = os.fsdecode(path)
    if not os.path.basename(path) or (os.path.exists(path) and not os.path.isfile(path)):
        # A device or a pipe must be written to, not replaced. A directory fails here.
        with open(path, "wb") as stream:
            yield stream
        return

    target = os.path.realpath(path)
    temporary = os.path.join(os.path.dirname(target), f".linclass-{os.urandom(8).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            with contextlib.suppress(FileNotFoundError):
                os.chmod(temporary, stat.S_IMODE(os.stat(target).st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(temporary, target)
    except BaseException as error:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
        if isinstance(error, OSError) and error.filename == temporary:
            raise OSError(error.errno, error.strerror, path) from None
        raise
