"""The command line, process configuration, and the routes that app.py adds to Streamlit's server."""
