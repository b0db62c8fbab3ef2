"""Draws docs/images/peers.svg from the tables in docs/benchmarks.md: `python -m benchmarks.chart`."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"
_WIDTH, _BAR, _LABELS = 440, 22, 170


def table_after(heading: str) -> list[list[str]]:
    section = (DOCS / "benchmarks.md").read_text().partition(f"## {heading}\n")[2].partition("\n## ")[0]
    return [[cell.strip() for cell in line.strip("|").split("|")] for line in re.findall(r"^\| .*", section, re.M)]


def panel(title: str, figures: dict[str, str], left: int) -> list[str]:
    numbers = {name: float(text.replace(",", "")) for name, text in figures.items()}
    scale = (_WIDTH - _LABELS - 70) / max(numbers.values())
    parts = [f'<text x="{left}" y="26" font-weight="600">{title}</text>']
    for row, (name, number) in enumerate(numbers.items()):
        top, colour = 42 + row * (_BAR + 8), "#4f46e5" if name == "Valetkey" else "#b4b8c5"
        parts += [
            f'<text x="{left}" y="{top + 16}">{name}</text>',
            f'<rect x="{left + _LABELS}" y="{top}" width="{number * scale:.0f}" height="{_BAR}" fill="{colour}"/>',
            f'<text x="{left + _LABELS + number * scale + 6:.0f}" y="{top + 16}">{figures[name]}</text>',
        ]
    return parts


if __name__ == "__main__":
    header, *rows = table_after("A send beside the Python peers")
    times = next(dict(zip(header[1:4], row[1:4], strict=True)) for row in rows if row[0] == "ms at 50 ms latency")
    gas = {row[0]: row[2] for row in table_after("Gas beside other accounts")[2:]}
    parts = panel("Milliseconds to a receipt, at 50 ms latency", times, 16)
    parts += panel("Gas over a plain transfer", gas, _WIDTH + 32)
    frame = f'viewBox="0 0 {2 * _WIDTH + 40} 172" font-family="sans-serif" font-size="14"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {frame}>'
    lines = [opening, '<rect width="100%" height="100%" fill="white"/>', *parts, "</svg>"]
    (DOCS / "images" / "peers.svg").write_text("\n".join(lines) + "\n")
