"""Remakes the README's pictures from `airside demo`: python -m tests.web.screenshots"""

import tempfile
from pathlib import Path

from tests.support.stack import Terminal, plain_path
from tests.web.chromium import DESKTOP, PHONE, chromium, new_context, sign_in
from tests.web.demo import running_demo, screens

FOLDER = Path(__file__).parents[2] / "docs/screenshots"
SETTLING_MS = 3000
PICTURES = {
    "board.png": ("board", "light", DESKTOP),
    "issue-dark.png": ("issue", "dark", DESKTOP),
    "needs-you.png": ("needs-you", "light", DESKTOP),
    "phone-dark.png": ("needs-you", "dark", PHONE),
}


def main():
    with (
        tempfile.TemporaryDirectory() as scratch,
        running_demo(Terminal(Path(scratch), plain_path(Path(scratch, "bin")))) as client,
        chromium() as browser,
    ):
        for name, (screen, scheme, size) in PICTURES.items():
            path, text = screens(client)[screen]
            with new_context(browser, color_scheme=scheme, device_scale_factor=1.5, **size) as context:
                sign_in(context, client)
                page = context.new_page()
                page.goto(f"{client.url}/main{path}")
                page.get_by_text(text).first.wait_for()
                page.wait_for_timeout(SETTLING_MS)
                page.screenshot(path=FOLDER / name)
            print(FOLDER / name)


if __name__ == "__main__":
    main()
