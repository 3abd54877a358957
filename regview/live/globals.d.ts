// Defined by the script that static/plotly_loader.js loads.
declare const Plotly: any
