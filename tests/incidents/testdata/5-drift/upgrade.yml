# Broken: each group goes through all its steps alone, in a run of its own (--limit).
- name: Upgrade the API
  hosts: api
  tasks:
    - name: Step 1
      ansible.builtin.import_tasks: steps/api_step1.yml
    - name: Step 5
      ansible.builtin.import_tasks: steps/api_step5.yml

- name: Upgrade the database
  hosts: database
  tasks:
    - name: Step 1
      ansible.builtin.import_tasks: steps/database_step1.yml
    - name: Step 3
      ansible.builtin.import_tasks: steps/database_step3.yml
