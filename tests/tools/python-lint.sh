conda python-lint ruff=0.14 mypy=1
