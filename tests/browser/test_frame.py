from trajdebug.ingest import Run, Step


def test_a_page_without_runs_leads_to_the_runs_page(app):
    page = app.open("timeline")
    page.get_by_text("No runs yet").wait_for()
    page.get_by_role("link", name="Go to Runs").click()
    page.get_by_role("heading", name="Runs", exact=True).wait_for()


def test_a_run_deleted_elsewhere_is_explained(app):
    run_id = app.add(Run(id="abc", file="a.json", task="Add up", steps=[Step(step=1, actor="a", text="5")]))
    page = app.open("timeline", run=run_id)
    app.store.delete(run_id)
    page.reload()
    page.get_by_text("This run is not here").wait_for()
