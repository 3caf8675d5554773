"""What tests of several layers share."""

import json
import os

FULL = bool(os.environ.get("BABAISAI_FULL"))


def rows(path):
    found = [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
    assert found, f"{path} is empty"
    return found
