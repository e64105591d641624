"""Runs a module's binary from a copy that stays on the host.

Ansible would upload a binary module for every task, and knows nothing of
architectures. Here a task is one shell script, host.sh, which finds the copy
by its checksum and runs it, or answers that it needs an upload first.
"""

from __future__ import annotations

import json
import re
import shlex
from pathlib import Path
from typing import Any, NamedTuple

from ansible.plugins.action import ActionBase

from .compat import decode_result, encode_arguments, untrusted
from .etcd_group import stray_login

HERE = Path(__file__).parent
BINARIES = HERE.parent.parent / "binaries"
ARCHITECTURES = ("amd64", "arm64")


class HostError(Exception):
    """The module cannot run on this host."""


class Reply(NamedTuple):
    """What host.sh printed. Without a kind, the module itself has run."""

    kind: str
    detail: str
    output: dict[str, Any]


class BinaryAction(ActionBase):  # type: ignore[misc]
    """The action plugin of one module."""

    module: str

    def run(self, tmp: str | None = None, task_vars: dict[str, Any] | None = None) -> dict[str, Any]:
        # ActionBase.__init__ of 2.14 would overwrite class attributes.
        self._supports_check_mode = self._supports_async = True
        result: dict[str, Any] = super().run(tmp, task_vars)
        withheld = stray_login(self._task, self._templar) if self.module == "quorum_gate" else []
        arguments = {name: value for name, value in self._task.args.items() if name not in withheld}
        try:
            result = {**result, **self._run_module(arguments, task_vars or {})}
            if withheld and result.get("failed"):
                note = "the login of the group interlock.cluster.etcd is for etcd, and was not used"
                result = untrusted({**result, "msg": f"{result.get('msg', '')} ({note})"})
            return result
        except HostError as error:
            return untrusted({**result, "failed": True, "changed": False, "msg": f"cannot run {self.module}: {error}"})
        finally:
            self._remove_tmp_path(self._connection._shell.tmpdir)

    def _run_module(self, arguments: dict[str, Any], task_vars: dict[str, Any]) -> dict[str, Any]:
        if self._connection._shell.SHELL_FAMILY == "powershell":
            raise HostError(self._unsupported("Windows"))
        name = f"interlock.cluster.{self.module}"
        parent = self._remote_dir(task_vars)
        if self._task.async_val:
            # Ansible's own wrapper runs the module's Python file, which hands over to the binary.
            arguments["_ansible_interlock_binary"] = self._call("report_path", parent, expect="ready").detail
            started: dict[str, Any] = self._execute_module(name, arguments, task_vars=task_vars, wrap_async=True)
            return started
        self._update_module_args(name, arguments, task_vars)
        reply = self._call(f"run_module {shlex.quote(encode_arguments(arguments))}", parent, expect="")
        return decode_result(self, reply.output)

    def _remote_dir(self, task_vars: dict[str, Any]) -> str:
        """Return interlock_remote_dir of the host that runs the module."""
        if self._task.delegate_to:
            task_vars = task_vars["ansible_delegated_vars"][self._task.delegate_to]
        if "interlock_remote_dir" not in task_vars:
            return ""
        templar = self._templar.copy_with_new_env(available_variables=task_vars)
        return str(templar.template(task_vars["interlock_remote_dir"]) or "")

    def _call(self, command: str, parent: str, expect: str) -> Reply:
        """Call a function of host.sh, again after an upload if it asks for one."""
        reply = self._send(self._script(command, parent, upload=""))
        if reply.kind == "absent" and reply.detail in self._binaries():
            reply = self._send(self._script(command, parent, upload=self._upload(reply.detail)))
        if reply.kind == expect:
            return reply
        if reply.kind == "unsupported":
            raise HostError(self._unsupported(reply.detail))
        raise HostError(reply.detail or f"{reply.output['stdout']} {reply.output['stderr']}".strip())

    def _binaries(self) -> dict[str, str]:
        """Return each binary's checksum and size, by architecture."""
        binaries: dict[str, str] = json.loads((BINARIES / "index.json").read_text())[self.module]
        return binaries

    def _unsupported(self, platform: str) -> str:
        return f"the host is {platform}, and this collection has it for Linux on {' and '.join(self._binaries())}"

    def _script(self, command: str, parent: str, upload: str) -> str:
        binaries = self._binaries()
        variables = {"module": self.module, "parent": parent, "upload": upload}
        variables.update({architecture: binaries.get(architecture, "") for architecture in ARCHITECTURES})
        assignments = "".join(f"_{name}={shlex.quote(value)}\n" for name, value in variables.items())
        # In braces, a script that was cut short does nothing.
        return f"{{\n{assignments}{(HERE / 'host.sh').read_text()}{command}\n}}\n"

    def _send(self, script: str) -> Reply:
        """Run a script on the host. It holds secrets, so it is never part of a command line."""
        shell = f"{self._compute_environment_string()} /bin/sh".strip()
        reply = None
        if self._can_use_stdin():
            # A forced terminal that Ansible does not know of would garble the script.
            command = f"if [ -t 0 ]; then echo; echo interlock-terminal forced; else {shell}; fi"
            reply = parse_reply(self._low_level_execute_command(command, in_data=script.encode()))
        if reply is None or reply.kind == "terminal":
            path = self._transfer_data(self._temporary("script"), script)
            self._fixup_perms2([self._connection._shell.tmpdir, path], execute=False)
            reply = parse_reply(self._low_level_execute_command(f"{shell} {shlex.quote(path)}"))
        return reply

    def _can_use_stdin(self) -> bool:
        """Without pipelining, become may need a terminal; nothing else does."""
        connection = self._connection
        if hasattr(connection, "_is_tty_requested") and connection._is_tty_requested():
            return False
        return bool(self._is_pipelining_enabled("new") or (connection.has_pipelining and not connection.become))

    def _upload(self, architecture: str) -> str:
        local = BINARIES / f"linux-{architecture}" / self.module
        beside_secrets = self._connection._shell.tmpdir or self._task.async_val
        path: str = self._transfer_file(str(local), self._temporary("binary"))
        if self._is_become_unprivileged():
            paths = [self._connection._shell.tmpdir, path]
            if beside_secrets:
                self._fixup_perms2(paths, execute=False)
            else:
                # Like a pipelined Python module, this needs no setfacl on the host.
                self._remote_chmod(paths, "a+rX")
        return path

    def _temporary(self, name: str) -> str:
        folder = self._connection._shell.tmpdir or self._make_tmp_path()
        return str(self._connection._shell.join_path(folder, name))


def parse_reply(output: dict[str, Any]) -> Reply:
    """Find the line of host.sh among whatever a login prints. A result is one line of JSON, and never looks like it."""
    found = re.search(r"^interlock-(absent|ready|refused|terminal|unsupported) ([^\r\n]*)", output["stdout"], re.MULTILINE)
    return Reply(found[1], found[2], output) if found else Reply("", "", output)
