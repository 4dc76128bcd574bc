"""Parts of the screens, found as a screen reader would find them."""

from playwright.sync_api import expect


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def field(within, name):
    return within.get_by_role("textbox", name=name, exact=True)


def column(page, name):
    return page.get_by_role("region", name=name, exact=True)


def tile(within, issue):
    return within.locator(f"[data-issue='{issue['key']}']")


def titles(within):
    return within.locator("[data-issue] a")


def session(page):
    return page.get_by_role("complementary", name="Session")


def pick(page, keys, text):
    """Open a picker by its shortcut, and choose the first match."""
    page.keyboard.press(keys)
    expect(page.get_by_role("dialog").get_by_role("combobox")).to_be_focused()
    page.keyboard.type(text)
    expect(page.get_by_role("option", selected=True)).to_contain_text(text, ignore_case=True)
    page.keyboard.press("Enter")
