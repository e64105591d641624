# The oldest and the newest ansible-core that are supported.
debian ansible-core python3-jinja2
conda ansible-newest ansible-core
