import json
from pathlib import Path

from samples.warehouse.world import ACTIONS_FILE
from tests.browser.looking import expect
from tests.model.scripted import ModelServer, says

LOGS = Path(__file__).parents[2] / "samples/logs"


def upload(app, position, file):
    with app.page.expect_response("**/_stcore/upload_file/**"):
        app.page.locator("input[type=file]").nth(position).set_input_files(file)
    expect(app.page.get_by_test_id("stFileUploader").nth(position)).to_contain_text(Path(file).stem[:5])
    expect(app.page.get_by_test_id("stFileChipIconSpinner")).to_have_count(0)


def test_from_guidance_to_a_linked_retry(app):
    page = app.open("repair", run=app.add(LOGS / "boot-refund.json"))
    expect(page.get_by_text("Undo first: 10")).to_be_visible()
    expect(page.get_by_test_id("stCode").first).to_contain_text("gift_card_2290")
    expect(page.get_by_test_id("stVegaLiteChart")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Resume file for Anthropic").click()
    assert json.loads(download.value.path().read_text())["repair"]["undo"] == [10]
    upload(app, 0, LOGS / "boot-refund-passed.json")
    page.get_by_role("button", name="Diagnose and link the retry").click()
    expect(page.get_by_text("Fixed. The new run passed.")).to_be_visible()


def test_a_way_out_and_a_models_advice_join_the_guidance(app, tmp_path):
    (tmp_path / "world.json").write_text('{"dock": [], "orders": {}, "packed": ["order_7"]}')
    with ModelServer() as server:
        server.script = [says('{"advice": "Send the refund to visa_8834."}')]
        (app.home / "model.json").write_text(json.dumps({"model": "openai/x", "api_base": server.url}))
        page = app.open("repair", run=app.add(LOGS / "boot-refund.json"))
        page.get_by_role("button", name="for sharper advice").click()
        expect(page.get_by_test_id("stCode").first).to_contain_text(
            "This time: Send the refund to visa_8834."
        )
    app.settle()
    page.get_by_text("A way out of the broken state").click()
    upload(app, 1, ACTIONS_FILE)
    upload(app, 3, tmp_path / "world.json")
    page.get_by_role("button", name="Find a way out").click()
    expect(page.get_by_test_id("stCode").first).to_contain_text('ship(order="order_7")')
