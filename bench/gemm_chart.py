"""Draws the GEMM chart, and prints its table as Markdown, from the benchmark's JSON.

build/bin/polyfat-bench --json gemm > docs/gemm-results.json
python3 bench/gemm_chart.py docs/gemm-results.json docs/gemm-speedup.svg
"""

import json
import sys
from html import escape
from pathlib import Path
from typing import Any

Result = dict[str, Any]

WIDTH, LEFT, TOP, ROW = 790, 225, 70, 26
FONT = 'font-family="sans-serif" font-size="13"'
PIXELS_PER_UNIT = 320
LONGEST_BAR = 1.6  # Longer ones are cut short, and keep their figure.
COLOURS = {
    "square": "#1f6fb2",
    "prefill": "#2a9d8f",
    "decode": "#c9741a",
    "deep": "#b5475b",
    "ragged": "#7b5ea7",
}


def label(result: Result) -> str:
    sizes = result["shape"].split("x")
    return f"{sizes[0]}³" if len(set(sizes)) == 1 else " x ".join(sizes)


def text(x: float, y: float, words: str, anchor: str = "start", colour: str = "#222") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{escape(words)}</text>'


def bar(result: Result, y: int) -> list[str]:
    colour = COLOURS.get(result["class"], "#666")
    names = [
        text(12, y + 14, result["class"], colour=colour),
        text(LEFT - 8, y + 14, label(result), "end"),
    ]
    tops = f"{result['tops']:.0f} TOPS"
    if "speedup" not in result:
        return [*names, text(LEFT + 6, y + 14, f"{tops}; the peer has no result")]
    length = min(result["layer_speedup"], LONGEST_BAR) * PIXELS_PER_UNIT
    arrow = " →" if result["layer_speedup"] > LONGEST_BAR else ""
    return [
        *names,
        f'<rect x="{LEFT}" y="{y}" width="{length:.0f}" height="{ROW - 7}" fill="{colour}"/>',
        text(LEFT + 6, y + 14, tops, colour="#fff"),
        text(LEFT + length - 4, y + 14, arrow, "end", "#fff"),
        text(
            LEFT + max(length, PIXELS_PER_UNIT) + 6,
            y + 14,
            f"{result['layer_speedup']:.2f}x",
        ),
    ]


def chart(suite: Result) -> str:
    bottom = TOP + ROW * len(suite["shapes"])
    parity = LEFT + PIXELS_PER_UNIT
    peer = suite["peer"] or "no peer"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {WIDTH} {bottom + 12}" {FONT}>',
        '<rect width="100%" height="100%" fill="#fff"/>',
        text(
            12,
            24,
            f"INT8 GEMM in a layer: polyfat's speed over {peer}, on an {suite['device']['name']}",
        ),
        text(parity, TOP - 14, "the best of its first 8 heuristics", "middle"),
    ]
    for index, result in enumerate(suite["shapes"]):
        parts += bar(result, TOP + ROW * index)
    parts.append(f'<path d="M{parity} {TOP - 8}V{bottom}" stroke="#222" stroke-dasharray="4 3"/>')
    return "\n".join([*parts, "</svg>", ""])


def times(result: Result, prefix: str) -> list[str]:
    ours = f"{result[prefix + 'us']['median']:.1f}"
    if "speedup" not in result:
        return [ours, "refused", ""]
    return [
        ours,
        f"{result[prefix + 'peer_us']['median']:.1f}",
        f"**{result[prefix + 'speedup']:.2f}x**",
    ]


def table_row(result: Result) -> list[str]:
    columns = [*times(result, "layer_"), *times(result, "")]
    return [result["class"], label(result), *columns, f"{result['tops']:.0f}"]


def table(suite: Result) -> str:
    columns = ["In a layer", "cuBLASLt", "Speed", "Chained", "cuBLASLt", "Speed"]
    headings = ["Class", "M x N x K", *columns, "TOPS"]
    rows = [headings, ["---"] * 2 + ["---:"] * 7, *map(table_row, suite["shapes"])]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def main() -> None:
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    suite = json.loads(Path(sys.argv[1]).read_text(encoding="utf-8"))["gemm"]
    Path(sys.argv[2]).write_text(chart(suite), encoding="utf-8")
    print(table(suite))


if __name__ == "__main__":
    main()
