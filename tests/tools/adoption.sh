# What the linter's hook, picture and docs are tested with.
debian git pre-commit chromium fonts-dejavu-core
