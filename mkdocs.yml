site_name: babaisai
site_description: Test whether a model can win a puzzle by rewriting its rules.

theme:
  name: material
  font: false  # web fonts would be fetched from another host
  palette:
    primary: blue grey
  features: [content.code.copy, navigation.footer, navigation.tabs, search.highlight]

markdown_extensions:
  - pymdownx.superfences
  - toc:
      permalink: true

extra_css: [style.css]
hooks: [docs/hooks.py]
exclude_docs: |
  *.py
  __pycache__/

# With --strict, each of these warnings fails the build, as a link to a missing page does.
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - Home: index.md
  - tutorial.md
  - How-to guides:
      - how-to/knots.md
      - how-to/evaluation.md
      - how-to/models.md
      - how-to/cost.md
      - how-to/reports.md
      - how-to/failures.md
      - how-to/experiments.md
      - how-to/papers.md
      - how-to/submit.md
      - how-to/leaderboard.md
      - how-to/batches.md
      - how-to/frozen.md
      - how-to/interactive.md
      - how-to/tracks.md
      - how-to/agents.md
      - how-to/coding-agents.md
      - how-to/harbor.md
      - how-to/people.md
      - how-to/training.md
      - how-to/curriculum.md
      - how-to/verifiers.md
      - how-to/play.md
      - how-to/bridge.md
  - Reference:
      - reference/commands.md
      - reference/python.md
      - reference/glossary.md
      - reference/suites.md
      - reference/families.md
      - reference/providers.md
      - reference/replies.md
      - reference/run-format.md
      - reference/exports.md
      - reference/submissions.md
      - reference/every-eval-ever.md
      - reference/mcp.md
      - reference/gymnasium.md
      - reference/level-files.md
      - reference/words.md
      - reference/speed.md
  - Explanation:
      - explanation/knots.md
      - explanation/adaptive.md
      - explanation/paper.md
      - explanation/ladder.md
      - explanation/frontier.md
      - explanation/plans.md
      - explanation/statistics.md
      - explanation/cost-limit.md
      - explanation/architecture.md
  - CHANGELOG.md
