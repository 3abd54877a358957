"""Regression Lab's presentation: figures, the live stage, the lesson frame and the command line."""
