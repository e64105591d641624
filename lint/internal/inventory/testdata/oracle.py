"""Answers questions about inventories with Ansible's own classes.

Reads a JSON list of cases on standard input and writes a list of answers. One
process serves them all, since starting Ansible costs far more than a case.
"""

import json
import os
import sys
from typing import Any

os.environ["ANSIBLE_INVENTORY_ANY_UNPARSED_IS_FAILED"] = "true"

from ansible.cli.inventory import InventoryCLI
from ansible.inventory.manager import InventoryManager
from ansible.parsing.dataloader import DataLoader
from ansible.plugins import loader as plugins
from ansible.vars.manager import VariableManager


def list_hosts(inventory: InventoryManager, pattern: str, limit: str) -> dict[str, Any]:
    inventory.clear_caches()
    try:
        inventory.subset(limit or None)
        return {"hosts": [host.name for host in inventory.get_hosts(pattern)]}
    except Exception as error:
        return {"error": repr(error)}


def answer(cli: InventoryCLI, case: dict[str, Any]) -> dict[str, Any]:
    os.chdir(case["dir"])
    # Ansible caches by path, so relative ones would mix up the cases.
    sources = [name if "," in name else os.path.abspath(name) for name in case["sources"]]
    try:
        cli.loader = DataLoader()
        cli.inventory = InventoryManager(cli.loader, sources)
        cli.vm = VariableManager(cli.loader, cli.inventory)
        if case["playbook"]:
            cli.loader.set_basedir(os.path.abspath(case["playbook"]))
        cli.vm.safe_basedir = bool(case["playbook"])
        listing = cli.dump(cli.json_inventory(cli.inventory.groups["all"]))
    except Exception as error:
        return {"error": repr(error)}
    matches = [list_hosts(cli.inventory, *query) for query in case["queries"] or []]
    return {"listing": listing, "matches": matches}


def main() -> None:
    cli = InventoryCLI(["ansible-inventory", "--list"])
    cli.parse()
    if hasattr(plugins, "init_plugin_loader"):
        plugins.init_plugin_loader()
    json.dump([answer(cli, case) for case in json.load(sys.stdin)], sys.stdout)


if __name__ == "__main__":
    main()
