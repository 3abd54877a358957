"""Regression Lab. Start it with `make run` or `streamlit run app.py`."""

import streamlit as st

from regview.server.routes import build_middleware, build_routes, manage_lifespan
from regview.widgets.navigation import render_app

app = st.App(render_app, routes=build_routes(), middleware=build_middleware(), lifespan=manage_lifespan)
