"""The Streamlit code of each step of the Analyze page, and the forms and widgets that the steps share."""
