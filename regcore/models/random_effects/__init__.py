"""The parts of the mixed model between a model frame and the solver: factors, tests, predictions and the result."""
