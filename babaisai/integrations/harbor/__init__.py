"""A suite as a task for Harbor. `template/` has the layout and the files of a task."""
