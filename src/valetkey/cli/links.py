"""A pairing link, with its QR code."""

from io import StringIO

from valetkey.cli.layout import BLANK, COMMAND, View, line


def link_view(purpose: str, link: str) -> View:
    import segno

    drawn = StringIO()
    segno.make_qr(link).terminal(drawn, compact=True, border=2)
    code = [[(row, "bright_white on black")] for row in drawn.getvalue().splitlines()]
    return line(f"{purpose} It works once, for 15 minutes.") + line(link, COMMAND) + BLANK + code + BLANK
