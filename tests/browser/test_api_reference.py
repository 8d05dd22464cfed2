from playwright.sync_api import expect


def test_the_reference_page_draws_itself_from_this_server_alone(visit, live_server):
    page, fetched = visit(None, "/healthz"), []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto("/api/v1/docs")
    page.get_by_text("Submit Application").click()
    expect(page.get_by_text("WEB-1001").first).to_be_visible()
    assert fetched
    assert all(url.startswith((live_server.url, "data:")) for url in fetched)
