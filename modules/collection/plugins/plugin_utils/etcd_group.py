"""Keeps etcd's login from other products: Ansible gives a group's defaults to quorum_gate whatever its product."""

from __future__ import annotations

from typing import Any

from ansible.parsing.mod_args import ModuleArgsParser

GROUP = "group/interlock.cluster.etcd"
GATE = "interlock.cluster.quorum_gate"


def stray_login(task: Any, templar: Any) -> list[str]:
    """Return the options of a gate that would take the group's password to another product's endpoints."""
    defaults = {name: entry for entries in task.module_defaults or [] for name, entry in entries.items()}
    login = [name for name in ("user", "password") if task.args.get(name)]
    if GROUP not in defaults or not login or task.args.get("product") == "etcd":
        return []

    # The task's arguments have the defaults merged in by now, so only its source tells which are its own.
    _, written, _ = ModuleArgsParser(task.get_ds(), task.collections).parse()
    sources = [written, written.get("_raw_params"), written.get("_variable_params"), defaults.get(GATE)]
    layers = [templar.template(source) if isinstance(source, str) else source for source in sources if source]

    def own(name: str) -> bool:
        # Since 2.19, an option set to omit falls back to the defaults. Templating drops such a key.
        return any(name in layer and name in templar.template({name: layer[name]}) for layer in layers)

    stray = [name for name in login if not own(name)]
    has_secret = "password" in stray or ("user" in stray and ":" in str(task.args["user"]))
    return stray if has_secret and own("endpoints") else []
