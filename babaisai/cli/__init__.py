"""The `babaisai` command. Each module adds its commands, and imports its work only when run."""

from babaisai.cli.application import app, main
