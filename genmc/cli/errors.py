"""How every command ends when its user made a mistake."""

import errno
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_REMEDIES = {
    errno.ENOENT: "Check the path.",
    errno.ENOSPC: "Free some space, or write to another disk with {output}.",
    errno.EDQUOT: "Free some space, or write to another disk with {output}.",
    errno.EFBIG: "Raise the limit on file size (ulimit -f), or write to another disk with {output}.",
    errno.EROFS: "Write to another folder with {output}.",
    errno.EEXIST: "Write to another folder with {output}.",
    errno.ENAMETOOLONG: "Use a shorter name.",
    errno.EACCES: "Check its permissions, or use another path.",
    errno.EPERM: "Check its permissions, or use another path.",
    errno.EISDIR: "Give the path of a file.",
    errno.ENOTDIR: "Check the path.",
}


@contextmanager
def one_message(output_setting: str) -> Iterator[None]:
    """Turn bad input, a failing disk and Ctrl-C into one line on stderr and a non-zero exit.

    Any other exception is a fault of ours, and keeps its traceback.

    Args:
        output_setting: How this command is told where to write.
    """
    try:
        yield
    except (ValueError, OSError) as error:
        print(f"Error: {_describe(error, output_setting)}", file=sys.stderr)
        raise SystemExit(1) from None
    except KeyboardInterrupt:
        print("Interrupted.", file=sys.stderr)
        raise SystemExit(130) from None


def _describe(error: Exception, output_setting: str) -> str:
    """Return the cause of `error` and, for the usual faults of files, the remedy."""
    if not isinstance(error, OSError) or error.errno not in _REMEDIES:
        return str(error)
    where = f"{error.filename}: " if error.filename else ""
    return f"{where}{error.strerror}. {_REMEDIES[error.errno].format(output=output_setting)}"
