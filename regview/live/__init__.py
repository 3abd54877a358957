"""The live component: sliders, figures and readouts that update in place. Only `component` imports Streamlit."""
