"""A worker process ends with its caller, even if that is killed."""

import os
import threading
import time

_LOOK_SECONDS = 0.2


def end_with(caller: int) -> None:
    """From now on, in a worker. Once the caller is gone, the system gives it another parent."""

    def wait() -> None:
        while os.getppid() == caller:
            time.sleep(_LOOK_SECONDS)
        os._exit(1)

    # On Windows a parent's number never changes, and may be that of a launcher.
    if os.name == "posix":
        threading.Thread(target=wait, daemon=True).start()
