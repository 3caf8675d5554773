# Verifies the submissions that a pull request adds or changes. They are only data: the code that
# runs is the base branch's, with no secret and no right to write.
name: Verify submissions

on:
  pull_request:
    paths: ["leaderboard/submissions", "leaderboard/submissions/**"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  verify:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: base
          persist-credentials: false
      - uses: actions/checkout@v5
        with:
          path: proposed
          fetch-depth: 2 # the merge, and its first parent on the base branch
          sparse-checkout: leaderboard
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install the base branch
        run: pip install --constraint base/constraints.txt ./base
      - name: Verify what has changed
        run: |
          # A stranger chose these names and texts, so none may act as a command of the runner.
          echo "::stop-commands::$(openssl rand -hex 16)"
          folder=proposed/leaderboard/submissions
          if [ -L proposed/leaderboard ] || [ -L "$folder" ]; then
            echo "leaderboard/submissions must be a folder, not a link."
            exit 1
          fi
          mkdir changed
          git -C proposed diff -z --name-only --no-renames HEAD^1 HEAD -- leaderboard/submissions/ |
            cut -z -d / -f 3 | sort -zu |
            while IFS= read -r -d '' name; do
              if [ -f "$folder/$name" ]; then
                echo "Each submission needs a folder of its own in leaderboard/submissions."
                exit 1
              elif [ -e "$folder/$name" ] || [ -L "$folder/$name" ]; then
                mv -- "$folder/$name" changed/
              fi
            done
          if [ -z "$(ls -Aq changed)" ]; then
            echo "This only removes submissions."
          else
            babaisai verify changed
          fi
