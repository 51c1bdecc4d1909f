"""Writing a file whole or not at all."""

import errno
import os
import shutil
from pathlib import Path
from uuid import uuid4


def write_whole(path: Path, data: bytes) -> None:
    """The file is either as it was, or complete."""
    if path.exists() and not path.is_file():
        raise OSError(errno.EINVAL, "it is not an ordinary file")
    draft = path.with_name(f".{uuid4().hex}.part")
    try:
        with draft.open("xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            shutil.copymode(path, draft)
        os.replace(draft, path)
    finally:
        draft.unlink(missing_ok=True)
