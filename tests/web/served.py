"""A real server on 127.0.0.1, and a model that can be held in the middle of a search."""

import json
import threading
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

from scripted import ScriptedModel

from fermi_mcts._web import ModelQueue, WebServer, listen, page_address

TOKEN = "correct-horse-battery"
PATIENCE = 30


class HeldModel(ScriptedModel):
    """Waits at each batch that `holds` picks out, until `free` is set."""

    def __init__(self):
        super().__init__()
        self.holds = lambda requests: False
        self.held = threading.Event()
        self.free = threading.Event()

    def generate(self, requests):
        if self.holds(requests):
            self.held.set()
            assert self.free.wait(PATIENCE)
        return super().generate(requests)

    def hold(self, holds=lambda requests: True):
        self.holds = holds


class Site:
    def __init__(self, url, queue, server):
        self.url = url
        self.address = f"{url}#key={server.key}"
        self.port = urlsplit(url).port
        self.queue = queue
        self.model = queue.model
        self.server = server

    def wait_for_line(self, length):
        deadline = time.monotonic() + PATIENCE
        while len(self.queue._tickets) != length:
            assert time.monotonic() < deadline, f"the line never had {length} questions"
            time.sleep(0.02)

    def wait_until_idle(self):
        self.queue._worker.submit(lambda: None).result(PATIENCE)


@contextmanager
def serving(token=None, port=0, **settings):
    queue = ModelQueue(HeldModel(), settings={"facts": False, **settings})
    server = WebServer(queue, token)
    with listen("127.0.0.1", port) as listener:
        thread = threading.Thread(target=server.serve_until_stopped, args=[listener])
        thread.start()
        try:
            yield Site(page_address(listener), queue, server)
        finally:
            queue.model.free.set()
            server.should_exit = True
            thread.join()


def as_json(estimate):
    return json.loads(estimate.model_dump_json())
