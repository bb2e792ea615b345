import os
import runpy
import signal

from hashee.environment import RESOURCE_DIR
from hashee.processes import end_with_parent


def run(settings: dict[str, str]) -> None:
    """DemoBot, exactly as in examples/, in a child of the server."""
    end_with_parent()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C reaches it too, and should print no traceback.
    os.environ.update(settings)
    runpy.run_path(str(RESOURCE_DIR / "examples" / "demobot.py"), run_name="__main__")
