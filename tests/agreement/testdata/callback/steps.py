"""Prints a line for each task that starts, and for each host that does not skip it."""

import os
from typing import Any

from ansible.plugins import loader
from ansible.plugins.callback import CallbackBase


def say(*words: str) -> None:
    os.write(1, ("\n@" + "\t".join(words) + "\n").encode())


class CallbackModule(CallbackBase):  # type: ignore[misc]
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "steps"

    def v2_playbook_on_start(self, playbook: Any) -> None:
        # What is loaded now is not loaded again by the worker of each task.
        loader.connection_loader.get("local", class_only=True)
        loader.shell_loader.get("sh", class_only=True)
        loader.action_loader.get("debug", class_only=True)
        for name in ("int", "default", "length"):
            loader.filter_loader.get("ansible.builtin." + name)
        loader.test_loader.get("ansible.builtin.changed")

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        say("task")

    def v2_playbook_on_handler_task_start(self, task: Any) -> None:
        say("task")

    def v2_runner_on_ok(self, result: Any) -> None:
        say("ran", result._task.get_path(), result._host.name)

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        self.v2_runner_on_ok(result)
        say("failed", repr(result._result.get("msg")))

    def v2_playbook_on_stats(self, stats: Any) -> None:
        say("end")
