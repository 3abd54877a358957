// Plots each figure at a fixed size and gives its SVG a viewBox, so that it scales to a phone and to a printed page.
const FULL_WIDTH = 880
const HALF_WIDTH = 470
const HEIGHT = 350
const PLOT_CONFIG = { staticPlot: true, typesetMath: false, showSendToCloud: false }

const template = JSON.parse(document.body.dataset.template)
for (const container of document.querySelectorAll("[data-figure]")) {
  const { data, layout } = JSON.parse(container.dataset.figure)
  const width = container.closest(".single") ? FULL_WIDTH : HALF_WIDTH
  const legend = { font: { size: 12 } }
  const fixedLayout = { ...layout, template, legend, width, height: HEIGHT, title: undefined, showlegend: true }
  Plotly.newPlot(container, data, fixedLayout, PLOT_CONFIG).then(() => {
    for (const layer of container.querySelectorAll(".main-svg")) layer.setAttribute("viewBox", `0 0 ${width} ${HEIGHT}`)
    container.style.aspectRatio = `${width} / ${HEIGHT}`
  })
}
