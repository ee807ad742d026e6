"""`gistline`, with a summary stage that dies of the word "poison" and hangs on the word "hang"."""

import os
import signal
import sys
import threading

from gistline import service
from gistline.cli import main
from streams.runtime.kafka import runner
from tests.streams.runtime.harness import Passing


def react(text):
    if text == "poison":
        os.kill(os.getpid(), signal.SIGKILL)
    if text == "hang":
        sys.stderr.write("hanging\n")
        threading.Event().wait()


runner.DRAIN_SECONDS = 0.1
service.build_agent = lambda stage, settings: Passing(react)
main()
