"""Array types, least squares, and the extended-precision and exact arithmetic that keep it accurate."""
