import os

from playwright.sync_api import expect

from tests.intake.files import ANN, BEN, HEADER, as_csv
from underwriting.intake.limits import MAX_FILE_BYTES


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
