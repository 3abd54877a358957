"""The lesson on polynomial fits, overfitting and model selection."""
