"""Stopping in good order, for Ctrl-C and for the SIGTERM that a scheduler sends."""

import signal
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

STOPS = (signal.SIGINT, signal.SIGTERM)


@contextmanager
def _handled(number: int, handler: Any) -> Iterator[None]:
    with ExitStack() as restoring:
        if threading.current_thread() is threading.main_thread():  # No other hears signals.
            restoring.callback(signal.signal, number, signal.signal(number, handler))
        yield


@contextmanager
def interruptible() -> Iterator[None]:
    """SIGTERM raises KeyboardInterrupt."""
    with _handled(signal.SIGTERM, signal.default_int_handler):
        yield


@contextmanager
def deferred_stop() -> Iterator[threading.Event]:
    """Either signal only sets the event, but a second Ctrl-C raises KeyboardInterrupt."""
    asked = threading.Event()

    def note(number: int, _: object) -> None:
        if asked.is_set() and number == signal.SIGINT:
            raise KeyboardInterrupt
        asked.set()

    with _handled(signal.SIGINT, note), _handled(signal.SIGTERM, note):
        yield asked
