"""Regression Lab as a plain Streamlit script, without the routes of app.py: for Community Cloud and `AppTest`."""

from regview.widgets.navigation import render_app

render_app()
