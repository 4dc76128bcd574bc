"""axe, run on whatever a page shows."""

from pathlib import Path

AXE = Path(__file__).parents[2] / "apps/web/node_modules/axe-core/axe.min.js"

_RUN = """async (options) => {
    const { violations } = await axe.run({ resultTypes: ["violations"], preload: false, ...options });
    return violations
        .filter(({ impact }) => impact === "serious" || impact === "critical")
        .flatMap(({ id, nodes }) => nodes.map((node) => `${id}: ${node.html.slice(0, 200)} ${node.failureSummary}`));
}"""


def serious_findings(page):
    """Every rule in the light scheme, and in the dark one the rules that colour bears on."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE.read_text())
    page.emulate_media(color_scheme="dark")
    findings = page.evaluate(_RUN, {"runOnly": ["color-contrast", "link-in-text-block"]})
    page.emulate_media(color_scheme="light")
    return findings + page.evaluate(_RUN, {})
