"""The lesson on ridge, lasso and elastic net."""
