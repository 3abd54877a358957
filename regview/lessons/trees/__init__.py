"""Regression trees."""
