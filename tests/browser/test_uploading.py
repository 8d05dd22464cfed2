import os

from playwright.sync_api import expect

from tests.browser.steps import sign_in
from tests.intake.files import ANN, BEN, HEADER, as_csv
from underwriting.intake.limits import MAX_FILE_BYTES
from underwriting.models import Case


def test_a_file_past_the_limit_is_never_sent(visit, underwriter, tmp_path):
    with (huge := tmp_path / "huge.csv").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    (small := tmp_path / "small.csv").write_bytes(as_csv(HEADER, ANN))
    page, posts = visit(underwriter, "/cases/upload/"), []
    page.on("request", lambda sent: sent.method == "POST" and posts.append(sent))
    chooser, check = page.locator("#id_file"), page.get_by_role("button", name="Check the file")

    chooser.set_input_files(huge)
    check.click()
    expect(chooser).to_have_js_property(
        "validationMessage", "This file is over the limit of 100 MB."
    )

    chooser.set_input_files(small)
    check.click()
    expect(page.locator("#preview")).to_contain_text("1 new")
    assert len(posts) == 1


def test_a_file_mended_in_place_is_asked_for_again(visit, underwriter, tmp_path):
    (path := tmp_path / "loans.csv").write_bytes(as_csv(HEADER, ANN, ["002"]))
    page = visit(underwriter, "/cases/upload/")
    chooser, check = page.locator("#id_file"), page.get_by_role("button", name="Check the file")
    chooser.set_input_files(path)
    check.click()
    expect(page.locator("#preview")).to_contain_text("1 with errors")

    path.write_bytes(as_csv(HEADER, ANN, BEN))
    os.utime(path, (0, path.stat().st_mtime + 60))
    check.click()
    expect(page.locator("#trouble")).to_contain_text("Choose it again")

    chooser.set_input_files(path)
    check.click()
    expect(page.locator("#preview")).to_contain_text("2 new")
    expect(page.locator("#trouble")).to_be_hidden()


def checked(page, path):
    """Returns the button that imports the file."""
    page.locator("#id_file").set_input_files(path)
    page.get_by_role("button", name="Check the file").click()
    button = page.get_by_role("button", name="Import 2 applications")
    button.wait_for()
    return button


def test_a_file_is_imported_once_after_a_lapsed_session_a_double_click_and_a_second_tab(
    visit, underwriter, tmp_path
):
    (path := tmp_path / "loans.csv").write_bytes(as_csv(HEADER, ANN, BEN))
    page, other_tab = (visit(underwriter, "/cases/upload/") for _ in range(2))
    too_late, in_other_tab = checked(page, path), checked(other_tab, path)
    page.context.clear_cookies(name="sessionid")
    too_late.click()
    expect(page.locator("main")).to_contain_text("signed out, so that was not carried out")
    assert not Case.objects.exists()

    sign_in(page, underwriter)
    checked(page, path).dblclick()
    expect(page.locator("main")).to_contain_text("Imported 2 applications.")
    in_other_tab.click()
    expect(other_tab.locator("main")).to_contain_text("Imported 0 applications. 2 were already")
    assert Case.objects.count() == 2
