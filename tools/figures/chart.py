"""Draws the README's chart from the first table of docs/performance.md.

Usage, from the project's folder and with Matplotlib: python tools/figures/chart.py
"""

import re
from pathlib import Path

import matplotlib.pyplot as plt

ROW = re.compile(r"^\| `([a-z-]+)` \| [\d.,]+ \| [\d.,]+ \| ([\d.]+) \|", re.MULTILINE)
TICKS = [0.5, 1, 2, 5, 10, 20, 50]


def main() -> None:
    page = Path("docs/performance.md").read_text(encoding="utf-8")
    table = page.split("\n## ")[1]
    rows = [(name, float(ratio)) for name, ratio in ROW.findall(table)]
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "cortado"})
    figure, axes = plt.subplots(figsize=(7, 3.8), layout="constrained")
    for name, ratio in reversed(rows):
        label = name + " *" if name.endswith("-amp") else name
        axes.barh(label, ratio - 1, left=1, color="#7a4a21" if ratio >= 1 else "#c62828")
        axes.text(max(ratio, 1) * 1.04, label, f"{ratio:.2f}", va="center")
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xscale("log")
    axes.set_xticks(TICKS, [f"{tick:g}" for tick in TICKS])
    axes.set_xlim(TICKS[0], 1.4 * max(ratio for _, ratio in rows))
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    axes.set_xlabel(
        "PyTorch's time divided by Cortado's; below 1, Cortado is slower\n"
        "* PyTorch is slow here because the processor has no float16 arithmetic"
    )
    figure.savefig("docs/performance.svg", metadata={"Date": None, "Creator": None})


if __name__ == "__main__":
    main()
