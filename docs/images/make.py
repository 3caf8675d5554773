"""Draw the pictures that the README and the docs show."""

from dataclasses import replace
from pathlib import Path

from PIL import Image

from babaisai import families, generate, load_results, parse_plan, render, report
from babaisai.levels import Level, draw
from babaisai.plans.search.missteps import first_misstep
from babaisai.views import save_gif

HERE = Path(__file__).parent
GAP = 12


def save_sheet(name: str, *rows: list[Level]) -> None:
    pictures = [[render(level.board, renaming=level.renaming) for level in row] for row in rows]
    width = max(sum(picture.width + GAP for picture in row) for row in pictures) - GAP
    heights = [max(picture.height for picture in row) + GAP for row in pictures]
    sheet = Image.new("RGB", (width, sum(heights) - GAP), "white")
    for i, row in enumerate(pictures):
        for j, picture in enumerate(row):
            sheet.paste(picture, (sum(left.width + GAP for left in row[:j]), sum(heights[:i])))
    sheet.quantize(256).save(HERE / f"{name}.png", optimize=True)


def save_ladder() -> None:
    level = generate("ladder-4", 0)
    trap = parse_plan(level.choices[0].wrong)
    misstep = trap and first_misstep(level.board, trap)
    assert misstep
    save_sheet("ladder-trap", [level, replace(level, board=level.board.play(misstep.moves))])
    for family in "ladder-8", "ladder-16":
        save_sheet(family, [level := generate(family, 0)])
        print(family, level.plan, sep=" | ")
    chart = report.horizon_chart(load_results(HERE.parents[1] / "results" / "ladder"))
    (HERE / "horizon.png").write_bytes(chart.as_bytes("png", dpi=150))


def save_knots() -> None:
    level = generate("knot-24", 0)
    save_gif(level.board, level.moves, HERE / "knot.gif", 40)
    save_sheet("knots", [generate(f"knot-{rung}", 0) for rung in (8, 32, 64)])
    save_sheet("knot-top", [generate(families()[-1], 0)])


def main() -> None:
    level = generate("two_room-break_stop-make_win-distr_obj_rule", 0)
    save_gif(level.board, level.moves, HERE / "solved.gif")
    save_sheet("tutorial", [generate("two_room-break_stop-make_win", 0)])
    rows = (
        ["goto_win-distr_win_rule", "make_win-distr_obj_rule", "you_win"],
        ["two_room-make_win-distr_win_rule", "two_room-break_stop-make_win"],
        ["two_room-make_wall_win", "two_room-make_you-make_win"],
    )
    save_sheet("families", *([generate(family, 0) for family in row] for row in rows))
    for family in "depth-2", "depth-4", "depth-6", "depth-8", "twins", "impossible", "renamed":
        levels = list(draw(family, 0))
        save_sheet(family, levels)
        print(family, *(level.plan for level in levels), levels[0].renaming or "", sep=" | ")
    print(level.plan)
    save_ladder()
    save_knots()


if __name__ == "__main__":
    main()
