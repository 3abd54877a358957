"""A page's state: its settings and the typed controls that read and write them. Nothing here imports Streamlit."""
