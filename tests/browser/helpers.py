"""Reads and operates the live component in a browser."""

from benchmarks.harness import get_screen_position

PHONE_OPTIONS = frozendict(viewport={"width": 390, "height": 844}, has_touch=True, is_mobile=True)


def locate_readout(page, label):
    """Return the locator of the value of the readout `label`."""
    return page.locator(".live-readouts > div").filter(has=page.get_by_text(label, exact=True)).locator("dd")


def read_trace(page, name, figure_index=0):
    """Return the x and y lists of the drawn trace `name`."""
    script = """(plot, name) => {
      const {x, y} = plot.data.find(trace => trace.name === name)
      return [Array.from(x), Array.from(y)]
    }"""
    return page.locator(".live-plot").nth(figure_index).evaluate(script, name)


def drag_between(page, start, end, figure_index=0, release=True):
    """Drag from `start` to `end`, both in data coordinates. The button stays down unless `release` is set."""
    page.mouse.move(*get_screen_position(page, *start, figure_index))
    page.mouse.down()
    page.mouse.move(*get_screen_position(page, *end, figure_index), steps=8)
    if release:
        page.mouse.up()


def redraw_with_plotly(page):
    """Redraw every figure with Plotly alone, without incremental updates or batched paths."""
    page.locator(".live-plot").evaluate_all(
        """plots => Promise.all(plots.map(plot => {
          const data = plot.data.map(trace => ({...trace, connectgaps: false, marker: {...trace.marker, maxdisplayed: 0}}))
          return Plotly.newPlot(plot, data, plot.layout, plot._context)
        }))"""
    )
