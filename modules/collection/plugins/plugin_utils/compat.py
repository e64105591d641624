"""Module arguments and results, which ansible-core 2.19 began to encode by profile."""

from __future__ import annotations

import json
from typing import Any

from ansible.module_utils.common import json as ansible_json
from ansible.plugins.action import ActionBase
from ansible.vars.clean import remove_internal_keys

HAS_PROFILES = hasattr(ansible_json, "get_module_encoder")
PROFILE = "legacy"  # what Ansible itself uses for a binary module


def encode_arguments(arguments: dict[str, Any]) -> str:
    """Return the arguments as JSON, with vaulted values decrypted."""
    if HAS_PROFILES:
        encoder = ansible_json.get_module_encoder(PROFILE, ansible_json.Direction.CONTROLLER_TO_MODULE)
        return json.dumps(arguments, cls=encoder)
    return json.dumps(arguments, cls=ansible_json.AnsibleJSONEncoder, vault_to_text=True)


def decode_result(action: ActionBase, output: dict[str, Any]) -> dict[str, Any]:
    """Return the result that a module printed."""
    result: dict[str, Any] = action._parse_returned_data(output, *([PROFILE] if HAS_PROFILES else []))
    remove_internal_keys(result)
    return untrusted(result)


def untrusted(result: dict[str, Any]) -> dict[str, Any]:
    """Keep text that came from a host from being run as a template, as newer versions do unasked."""
    if not HAS_PROFILES:
        from ansible.utils.unsafe_proxy import wrap_var

        result = wrap_var(result)
    return result
