"""How much was read for each model."""

from nofluke.results.reading import Reading
from nofluke.show.canvas import RED, SKY, Canvas, Picture
from nofluke.show.plots import Pictures
from nofluke.show.plots.intervals import MOST_ROWS, some_of


def pictures(result: Reading) -> Pictures:
    models = result.models[:MOST_ROWS]

    def draw(canvas: Canvas) -> None:
        ax, y = canvas.ax, range(len(models))
        canvas.rows([model.name for model in models], [f"{model.rows:,}" for model in models])
        scored = [model.rows - model.unscored for model in models]
        canvas.key("scored", ax.barh(y, scored, 0.6, color=SKY).patches[0])
        if any(unscored := [model.unscored for model in models]):
            canvas.key("unscored", ax.barh(y, unscored, 0.6, scored, color=RED).patches[0])
        canvas.x("rows")
        ax.locator_params(axis="x", integer=True)

    title = f"The rows read for {some_of(len(result.models), 'model', 'first')}"
    yield "rows", Picture(title, "A model with a shorter bar lacks rows that others have.", draw)
