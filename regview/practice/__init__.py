"""The Practice page: question files, the quizzes drawn from them, and the form that asks one question."""
