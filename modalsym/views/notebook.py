"""Models in a notebook."""

from html import escape
from typing import Any

from modalsym.views.text import export_text


def model_html(model: Any) -> str:
    return f"<pre>{escape(export_text(model, max_depth=6))}</pre>"
