"""An Ansible callback that writes each task's result as a line of JSON."""

from __future__ import annotations

import json
import os
from typing import Any

from ansible.plugins.callback import CallbackBase  # type: ignore


def public(value: Any, name: str) -> Any:
    """Read an attribute that ansible-core spelt with an underscore before 2.19."""
    return getattr(value, name) if hasattr(value, name) else getattr(value, "_" + name)


def plain(value: Any) -> Any:
    """Convert what JSON cannot hold, such as the warnings of newer versions."""
    event = getattr(value, "event", None)
    return getattr(event, "msg", None) or str(value)


class CallbackModule(CallbackBase):  # type: ignore
    """Appends to the file that INTERLOCK_RESULTS names."""

    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "aggregate"
    CALLBACK_NAME = "results"

    play = ""

    def record(self, status: str, result: Any) -> None:
        task = public(result, "task")
        line = {
            "play": self.play,
            "task": task.name or task.action,
            "action": task.action,
            "host": public(result, "host").get_name(),
            "status": status,
            "data": dict(public(result, "result")),
        }
        with open(os.environ["INTERLOCK_RESULTS"], "a", encoding="utf-8") as file:
            file.write(json.dumps(line, default=plain) + "\n")

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self.play = play.get_name()

    def v2_runner_on_ok(self, result: Any) -> None:
        self.record("changed" if result.is_changed() else "ok", result)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self.record("failed", result)

    def v2_runner_on_skipped(self, result: Any) -> None:
        self.record("skipped", result)

    def v2_runner_on_unreachable(self, result: Any) -> None:
        self.record("unreachable", result)
