"""Draws when each tool found each flaw."""

from collections.abc import Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from score import Score

# They differ in dashes too, for readers who cannot tell the colours apart.
STYLES = {"shakedown": ("#0072b2", "-"), "schemathesis": ("#d55e00", "--"), "wapiti": ("#009e73", ":")}
COLUMNS = 4


def draw(scores: Sequence[Score], path: Path) -> None:
    """A panel for each app, and a line for each tool and seed."""
    runs = [own for own in scores if not own.job.repaired]
    apps = list(dict.fromkeys(own.job.app for own in runs))
    rows = -(-len(apps) // COLUMNS)
    figure = Figure(figsize=(3 * min(len(apps), COLUMNS), 2.6 * rows + 0.5), layout="constrained")
    lines = {}
    for index, app in enumerate(apps):
        panel = figure.add_subplot(rows, min(len(apps), COLUMNS), index + 1)
        for run in (own for own in runs if own.job.app == app):
            times, (colour, dashes) = sorted(run.found.values()), STYLES[run.job.tool]
            counts = [*range(len(times) + 1), len(times)]
            steps = panel.step([0, *times, run.seconds], counts, where="post", color=colour, linestyle=dashes)
            lines[run.job.tool.capitalize()] = steps[0]
            panel.set_title(f"{app}, {run.planted} planted" if run.planted else app)
        panel.set_ylim(top=max(panel.get_ylim()[1], 1))
        panel.yaxis.set_major_locator(MaxNLocator(5, integer=True))
        panel.spines[["top", "right"]].set_visible(False)
    figure.supxlabel("Seconds")
    figure.supylabel("Flaws found")
    figure.legend(lines.values(), lines.keys(), loc="outside upper center", ncols=3, frameon=False)
    figure.savefig(path, dpi=90)
