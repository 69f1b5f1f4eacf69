from pathlib import Path

import pytest

from pitsight.items import Dataset

HOSTILE = "</script><script>window.hacked=1</script>"


@pytest.mark.system
def test_the_report_works_offline_in_a_browser(mine, page):
    dataset = mine.catalog.get(Dataset, "varied")
    mine.catalog.add(dataset.model_copy(update={"name": "odd", "classes": [*dataset.classes, HOSTILE]}))
    evaluation = mine.evaluate("mine-lidar", "odd", split="all")
    page.goto(Path(evaluation.report).as_uri())
    first = page.locator("tbody tr").first.locator("td").all_inner_texts()
    row = evaluation.rows[0]
    assert first[:4] == ["excavator", "easy", str(row["objects"]), f"{row['bev_ap']:.1f}"]
    assert page.locator("tbody tr").last.locator("td").first.inner_text() == HOSTILE
    assert page.evaluate("window.hacked") is None
    for chart in ("#curve-0", "#losses", "#heading"):
        page.locator(f"{chart} .trace").first.wait_for(state="attached")

    typical = page.locator("#caption").inner_text()
    page.get_by_role("button", name="Worst 1").click()
    assert page.locator("#caption").inner_text() != typical
    camera = "JSON.stringify(document.getElementById('frame')._fullLayout.scene._scene.getCamera().eye)"
    before = page.evaluate(camera)
    page.locator("#frame").hover()
    page.mouse.down()
    page.mouse.move(300, 300, steps=5)
    page.mouse.up()
    page.wait_for_function(f"before => {camera} != before", arg=before)


@pytest.mark.system
def test_a_camera_report_shows_its_curves_and_misses(harbour, page):
    evaluation = harbour.evaluate("harbour-camera", "port", split="all")
    page.goto(Path(evaluation.report).as_uri())
    whole = evaluation.rows[0]
    assert page.locator("tbody tr").first.locator("td").all_inner_texts()[2:6:3] == [
        str(whole["objects"]),
        f"{whole['ap50']:.1f}",
    ]
    assert {"clear", "afternoon", "small"} <= {row["subset"] for row in evaluation.rows}
    for chart in range(3):
        page.locator(f"#chart-{chart} .trace").first.wait_for(state="attached")
    missed = sum(round(row["objects"] * (1 - row["recall"] / 100)) for row in evaluation.rows[1:3])
    assert page.get_by_role("heading", name="Misses").inner_text() == f"Misses: {missed}"
    assert page.locator(".gallery").first.locator("rect.mistake").count() == min(missed, 24)
