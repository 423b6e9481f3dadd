"""A worker process: takes tasks from standard input, and answers on standard output."""

import gc
import os
import pickle
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from typing import Any


class Channel:
    """Takes the standard streams for itself, so that a user's `print` or `input` cannot garble them."""

    def __init__(self) -> None:
        self._incoming, self._outgoing = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        self._lock = threading.Lock()
        self.tasks: SimpleQueue[Any] = SimpleQueue()
        threading.Thread(target=self._listen, daemon=True).start()

    def send(self, kind: str, content: Any) -> None:
        message = pickle.dumps((kind, content))
        try:
            with self._lock:
                self._outgoing.write(message)
                self._outgoing.flush()
        except OSError:
            os._exit(0)

    def _listen(self) -> None:
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                kind, content = pickle.load(self._incoming)
                if kind == "task":
                    self.tasks.put(content)
                else:
                    from thetahat.runner.worker.places import place_of_main_thread

                    self.send("place", place_of_main_thread())
        # The supervisor is gone, however it ended.
        os._exit(0)


@contextmanager
def _own_output() -> Iterator[None]:
    """A stream for one task, since a file may close `sys.stdout`, or wrap it to change its encoding."""
    before = sys.stderr
    sys.stdout = sys.stderr = os.fdopen(2, "w", 1, before.encoding, "backslashreplace", closefd=False)
    try:
        yield
    finally:
        for stream in (sys.stdout, sys.stderr):
            with suppress(AttributeError, OSError, ValueError):
                stream.flush()
        sys.stdout = sys.stderr = before


def main() -> None:
    # Ctrl-C reaches every process of a terminal. The supervisor acts on it.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    channel = Channel()
    # Imports make many objects and no garbage.
    gc.disable()
    from thetahat.runner.worker.guard import Guard
    from thetahat.runner.worker.loading import Loader
    from thetahat.runner.worker.tasks import perform

    gc.freeze()
    gc.set_threshold(20_000)
    gc.enable()
    loader = Loader()
    channel.send("ready", os.getpid())
    while True:
        task, settings, given_up, directory, search_path = channel.tasks.get()
        os.chdir(directory)
        sys.path += [entry for entry in search_path if entry not in sys.path]
        with _own_output(), Guard(channel.send, settings.seconds, given_up, document=task.document) as guard:
            report = perform(task, settings, guard, loader)
        channel.send("report", report)


if __name__ == "__main__":
    main()
