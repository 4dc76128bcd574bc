import json
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.stack import wait_for
from tests.web.finding import button, column, field, pick

pytestmark = pytest.mark.xdist_group("web")

SOURCE = Path(__file__).parents[2] / "apps/web/src"


def test_every_text_has_one_translation_with_the_same_placeholders():
    calls = re.compile(r"""\bt\(\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)')""")
    texts = {a or b for path in SOURCE.rglob("*.ts*") for a, b in calls.findall(path.read_text())}
    pairs = {pair for path in SOURCE.rglob("zh.json") for pair in json.loads(path.read_text()).items()}
    translated = [english for english, _ in pairs]

    assert texts - set(translated) == set(), "not translated"
    assert set(translated) - texts == set(), "not used"
    assert {english for english in translated if translated.count(english) > 1} == set(), "translated in two ways"
    placeholders = re.compile(r"{{\w+}}").findall
    assert [pair for pair in pairs if set(placeholders(pair[0])) != set(placeholders(pair[1]))] == []


def test_chinese_follows_the_browser_and_an_input_method_never_submits_early(visit, client, hire):
    hire("小助手", "say 你好，我在。")
    page = visit(client, "/issues", locale="zh-CN")
    expect(page.locator("html")).to_have_attribute("lang", "zh-CN")
    button(page, "新建任务单").first.click()
    field(page, "标题").fill("修复登录页面")
    button(page, "创建任务单").click()
    expect(column(page, "待办")).to_contain_text("修复登录页面")

    page.get_by_role("link", name="对话", exact=True).click()
    box, input_method = field(page, "给智能体留言"), page.context.new_cdp_session(page)
    box.focus()
    input_method.send("Input.imeSetComposition", {"text": "nihao", "selectionStart": 5, "selectionEnd": 5})
    input_method.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 13})
    input_method.send("Input.insertText", {"text": "你好"})
    # Safari sends the confirming Enter after the composition has ended.
    input_method.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": "Enter", "windowsVirtualKeyCode": 229})
    expect(box).to_have_value("你好")
    box.press("Enter")
    expect(page.get_by_role("log")).to_contain_text("你好，我在。")
    assert [chat["title"] for chat in wait_for(lambda: client.all("chats"))] == ["你好"]

    pick(page, "Control+k", "English")
    expect(page.get_by_role("link", name="Needs you")).to_be_visible()
