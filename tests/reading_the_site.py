"""What the tests of the site share."""

from playwright.sync_api import expect

expect.set_options(timeout=30_000)  # as long as Playwright waits for anything else

PHONE = {"width": 360, "height": 740}
LAPTOP = {"width": 1280, "height": 800}


def listen_to_console(page):
    """A list that gathers the console's errors and warnings."""
    complaints = []

    def note(message):
        if message.type in ("error", "warning"):
            complaints.append(f"{message.text} ({message.location['url']})")

    page.on("console", note)
    return complaints


def next_frames(page):
    """Wait until the page has answered a change in its layout."""
    for _ in range(3):
        page.evaluate("() => new Promise(requestAnimationFrame)")
