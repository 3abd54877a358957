"""The polynomial lesson as Streamlit apps are usually written, with scikit-learn and Plotly Express."""

import numpy as np
import plotly.express as px
import streamlit as st
from sklearn import linear_model, pipeline, preprocessing

x = np.linspace(0, 1, 25).reshape(-1, 1)
y = np.sin(2 * np.pi * x.ravel()) + np.random.default_rng(7).normal(scale=0.25, size=len(x))
x_grid = np.linspace(0, 1, 300).reshape(-1, 1)

features = preprocessing.PolynomialFeatures(st.slider("Degree", min_value=1, max_value=15))
model = pipeline.make_pipeline(features, linear_model.LinearRegression()).fit(x, y)
fitted = model.predict(x)

fit_figure = px.scatter(x=x.ravel(), y=y).add_scatter(x=x_grid.ravel(), y=model.predict(x_grid), mode="lines")
residual_figure = px.scatter(x=fitted, y=y - fitted)
st.plotly_chart(fit_figure, key="fit")
st.plotly_chart(residual_figure, key="residuals")
st.metric("Training MSE", round(float(np.square(y - fitted).mean()), 4))
