"""A real server on loopback, and commands beside it."""

import io
import json
import os
import re
import subprocess
import sys
import time
from contextlib import closing, suppress
from http.client import HTTPConnection
from pathlib import Path

import psutil
from werkzeug.datastructures import FileStorage
from werkzeug.test import encode_multipart

COMMAND = Path(sys.executable).with_name("forewarn")
ENVIRONMENT = {name: value for name, value in os.environ.items() if "FOREWARN" not in name}


def run(root, *arguments, status=0):
    """Gives all that it printed."""
    done = subprocess.run(
        [COMMAND, "--workspace", root, *arguments], env=ENVIRONMENT, capture_output=True, text=True
    )
    assert done.returncode == status, done.stderr
    return done.stdout + done.stderr


def wait_for(condition, seconds=300, every_s=0.02):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never came about"
        time.sleep(every_s)
    return result


def has_ended(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


class Server:
    def __init__(self, root, log):
        self.log = log
        with log.open("wb") as output:
            command = [COMMAND, "serve", "--workspace", root, "--no-browser", "--port", "0"]
            self.process = psutil.Popen(command, env=ENVIRONMENT, stdout=output, stderr=output)
        self.port = int(wait_for(self._announced)[1])

    def _announced(self):
        assert self.process.poll() is None, self.log.read_text()
        return re.search(r"127\.0\.0\.1:(\d+)/", self.log.read_text())

    def ask(self, method, path, body=None, headers=None):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            connection.request(method, path, body, headers or {})
            answer = connection.getresponse()
            return answer.status, answer.read()

    def api(self, method, path, **body):
        kind = {"Content-Type": "application/json"}
        status, answer = self.ask(method, f"/api/v1{path}", json.dumps(body), kind)
        assert status < 300, answer
        return json.loads(answer)

    def upload(self, files, query="", headers=None):
        """Gives the id of the job that imports them."""
        parts = [FileStorage(io.BytesIO(data), name) for name, data in files.items()]
        boundary, body = encode_multipart({"file": parts})
        kind = {"Content-Type": f"multipart/form-data; boundary={boundary}"}
        status, answer = self.ask("POST", f"/api/v1/uploads?{query}", body, kind | (headers or {}))
        assert status == 202, answer
        return json.loads(answer)["id"]

    def worker(self, lane):
        for child in self.process.children():
            with suppress(psutil.Error):
                if lane in child.cmdline():
                    return child
        return None

    def close(self):
        if self.process.poll() is None:
            self.process.terminate()
            self.process.wait(60)
