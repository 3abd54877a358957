"""Converts results to Plotly figures, as plain dictionaries. Computes no statistics and does not import Streamlit."""
