"""The Streamlit side of every page: navigation, layout, widgets, messages and sharing."""
