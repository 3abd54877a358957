"""One file a page. Each defines `render`, and opens the shell if Streamlit runs it directly."""
