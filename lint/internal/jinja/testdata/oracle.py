"""Evaluate templates with Ansible's own engine: one JSON batch in, one out."""

import json
import sys

from ansible.parsing.dataloader import DataLoader
from ansible.plugins.loader import init_plugin_loader
from ansible.template import Templar, trust_as_template


def evaluate(variables: str, kind: str, text: str) -> object:
    # Fresh variables each time, as a template can change them.
    templar = Templar(loader=DataLoader(), variables=json.loads(variables))
    text = trust_as_template(text)
    if kind == "expression":
        return templar.evaluate_expression(text, escape_backslashes=False)
    if kind == "file":
        result = templar.template(text, escape_backslashes=False)
        return "" if result is None else str(result)
    return templar.template(text)


def main() -> None:
    init_plugin_loader()
    batch = json.load(sys.stdin)
    answers = []
    for case in batch["Cases"]:
        try:
            value = evaluate(batch["Variables"], case["Kind"], case["Text"])
            answers.append({"Value": repr(value)})
        except Exception as error:
            answers.append({"Error": f"{type(error).__name__}: {error}"})
    json.dump(answers, sys.stdout)


if __name__ == "__main__":
    main()
