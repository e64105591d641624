version: 1
strict: true
exclude: [tests, "**/molecule"]
playbooks:
  - path: "*.yml"
    inventories: [version1.yml, [version1.yml, .]]
    vars: {size: 3}
    intent: scale-up
rules: {one: off, two: warning}
services: {api: [/etc/api/*.yaml]}
quorums: [{group: ledgers, service: ledger}]
scale_up: [{new: joining, existing: workers, cluster: all_nodes}]
requirements:
  - {group: masters, min: 3, max: 5, label: tier=a, variable: zone, value: 1}
