#!/usr/bin/python
# WANT_JSON
"""Hands over to the module's binary, which the action plugin has put on the host.

Only a task under `async` runs this file, with any version of Python.
"""

import json
import os
import sys

if __name__ == "__main__":
    with open(sys.argv[1]) as arguments:
        binary = json.load(arguments).get("_ansible_interlock_binary")
    if not binary:
        print(json.dumps({"failed": True, "msg": "this module runs only through its action plugin"}))
        sys.exit(1)
    os.execv(binary, [binary, sys.argv[1]])
