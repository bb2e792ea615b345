import multiprocessing
import os
import threading


def end_with_parent() -> None:
    """A child that outlived a killed server would keep its port, or knock on it for ever."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=watch, name="parent", daemon=True).start()
