import gzip
import re

import pytest
import urllib3

pytestmark = pytest.mark.xdist_group("web")


def get(stack, path, **headers):
    return urllib3.request("GET", stack.url + path, headers=headers, decode_content=False)


def test_any_page_is_the_app_under_a_strict_policy(stack):
    page = get(stack, "/main/issues/AIR-1")
    assert page.data == get(stack, "/").data
    assert page.headers["Cache-Control"] == "no-cache"
    sources = set(re.findall(r"(?<=\w )[^;]+", page.headers["Content-Security-Policy"]))
    assert sources == {"'none'", "'self'"}


@pytest.mark.parametrize("path", ["/api/v1/nothing", "/assets/gone.js"])
def test_the_api_and_assets_have_no_fallback(stack, path):
    assert get(stack, path).status == 404


def test_assets_are_compressed_and_immutable(stack):
    script = re.search(r'src="(/assets/[^"]+)"', get(stack, "/").data.decode())[1]
    plain, packed = get(stack, script), get(stack, script, **{"Accept-Encoding": "gzip"})
    assert gzip.decompress(packed.data) == plain.data
    assert packed.headers["Content-Type"] == plain.headers["Content-Type"]
    assert "immutable" in packed.headers["Cache-Control"]


def test_the_first_screen_is_small_and_installable(visit, client, stack):
    page = visit(client)
    page.get_by_role("region", name="Get started").wait_for()
    loaded = page.evaluate("performance.getEntriesByType('resource').map((entry) => new URL(entry.name).pathname)")
    sizes = [len(get(stack, path, **{"Accept-Encoding": "gzip"}).data) for path in loaded if path.endswith(".js")]
    assert 0 < sum(sizes) < 300_000

    page.evaluate("navigator.serviceWorker.ready.then(() => null)")
    problems = page.context.new_cdp_session(page).send("Page.getInstallabilityErrors")["installabilityErrors"]
    assert {problem["errorId"] for problem in problems} <= {"in-incognito"}
