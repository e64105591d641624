# Checks the runbooks for style.
conda ansible-lint ansible-lint
