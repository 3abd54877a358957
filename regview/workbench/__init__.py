"""The Analyze page: the presentation of a `regcore.project.Project`."""
