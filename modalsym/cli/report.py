"""Write one self-contained web page about a saved model or selector.

modalsym report model.json NATOPS_TEST.ts -o page.html
"""

import argparse
from pathlib import Path

from modalsym.cli import inputs, spellings
from modalsym.cli.output import announcing_compilation, note
from modalsym.io.atomic import write_text


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a saved model or selector")
    parser.add_argument(
        "data", metavar="DATA", nargs="?", help="the data to score on and to take examples from"
    )
    parser.add_argument("-o", "--output", metavar="PAGE", required=True, help="the HTML file to write")
    parser.add_argument("--title", metavar="TEXT", help="the heading (the names of the files)")
    parser.add_argument(
        "--max-rules", type=spellings.count, metavar="N", help="how many rules to show (50; 12 of a forest)"
    )
    inputs.add_reading_options(parser)


def run(args: argparse.Namespace) -> None:
    inputs.check_files(args, {"-o": args.output}, args.model)
    _write_page(args)


@announcing_compilation()
def _write_page(args: argparse.Namespace) -> None:
    import modalsym as ms

    model = ms.load(args.model)
    record = inputs.read_for_model(args, model) if args.data else None
    X, y = (record.data, record.labels) if record else (None, None)
    if record and y is None and hasattr(model, "predict"):
        note(f"{args.data} has no labels, so the page has no scores.")
    title = args.title or " on ".join(Path(path).name for path in (args.model, args.data) if path)
    write_text(args.output, ms.export_html(model, X, y, title=title, max_rules=args.max_rules))
    note(f"Wrote {args.output}")
