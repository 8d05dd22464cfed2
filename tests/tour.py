"""Follows docs/tour.md in Chromium, on a demo that has just been started on a new home.

python -m tests.tour HOME [--pictures docs/images]
"""

import argparse
import json
import re
import tempfile
import zipfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.support.browser import find_chromium

TOUR = (Path(__file__).parents[1] / "docs" / "tour.md").read_text("utf-8")


class Visitor:
    def __init__(self, page, passwords, pictures):
        self.page, self.passwords, self.pictures = page, passwords, pictures

    def sign_in(self, username):
        self.page.get_by_label("Username").fill(username)
        self.page.get_by_label("Password").fill(self.passwords[username])
        self.page.get_by_role("button", name="Sign in").click()

    def become(self, username):
        self.press("Sign out")
        self.sign_in(username)

    def press(self, words, role="button"):
        assert f"**{words}**" in TOUR, f"The tour does not mention {words}"
        self.page.get_by_role(role, name=re.compile(f"^{re.escape(words)}")).first.click()

    def open_case(self, reference):
        self.page.get_by_role("searchbox").fill(reference)
        with self.page.expect_navigation():
            self.page.keyboard.press("Enter")
        self.page.get_by_role("link", name=reference, exact=True).click()

    def sees(self, words):
        expect(self.page.get_by_text(words).locator("visible=true").first).to_be_visible()

    def picture(self, name):
        self.page.wait_for_load_state("networkidle")
        self.page.screenshot(path=self.pictures / f"{name}.png")

    def downloads(self, words):
        with self.page.expect_download() as download:
            self.press(words)
        return download.value.path()


def enter_the_application(you):
    you.sign_in("underwriter2")
    you.press("New application", "link")
    for label, value in re.findall(r"^\| (.+) \| (.+) \|$", TOUR, re.MULTILINE)[1:]:
        field = you.page.get_by_label(label, exact=True).first
        if field.evaluate("field => field.tagName") == "SELECT":
            field.select_option(label=value)
        else:
            field.fill(value)
    you.press("Enter the application")
    you.sees("Recommendation")


def make_a_counteroffer(you):
    you.become("underwriter")
    you.page.get_by_role("link", name="All open").click()
    you.picture("queue")
    you.open_case("TOUR-1")
    you.sees("47.19%")
    you.picture("case")
    you.press("Fill in a counteroffer on these terms")
    you.page.get_by_label("Rationale", exact=True).fill("The payment is too high for this income.")
    you.press("Make the counteroffer")
    you.sees("Issue and download")
    assert you.downloads("Issue and download").read_bytes().startswith(b"%PDF")
    you.press("Mark sent")
    you.sees("marked sent")
    you.picture("notice")


def record_the_answer(you):
    you.press("Back to the case", "link")
    you.page.get_by_text("Offer accepted", exact=True).click()
    you.page.get_by_label("Rationale", exact=True).fill("Robin signed the offer at the branch.")
    you.press("Record the acceptance")
    expect(you.page.locator(".headline")).to_contain_text("Lent")


def check_a_pay_stub(you):
    you.press("Queue", "link")
    you.open_case("SAMPLE-PAY-STUBS")
    you.press("Confirm the income", "link")
    you.picture("worksheet")
    you.press("Confirm the income")
    expect(you.page.locator("#memo-title")).to_contain_text("Approve")


def work_in_batches(you):
    you.press("Queue", "link")
    you.press("Clean approvals", "link")
    you.page.get_by_label("Tick all on this page").check()
    you.press("Approve the ticked loans")
    you.sees("Approved")
    you.press("Mail", "link")
    assert you.downloads("Issue all that are ready").read_bytes().startswith(b"%PDF")
    you.press("Mark the batch sent")
    expect(you.page.get_by_role("button", name="Mark the batch sent")).to_be_hidden()


def see_the_team(you):
    you.become("supervisor")
    you.press("Team", "link")
    you.sees("Exception rate")
    you.picture("team")


def answer_an_examiner(you):
    you.become("compliance")
    you.press("Compliance", "link")
    you.press("Cases", "link")
    you.page.get_by_role("link", name="TOUR-1", exact=True).click()
    with tempfile.TemporaryDirectory() as folder:
        zipfile.ZipFile(you.downloads("Download examiner file")).extractall(folder)
        you.page.goto(next(Path(folder).rglob("examiner-file.html")).as_uri())
        you.sees("Robin signed the offer at the branch.")
        you.picture("examiner")


STEPS = (
    enter_the_application,
    make_a_counteroffer,
    record_the_answer,
    check_a_pay_stub,
    work_in_batches,
    see_the_team,
    answer_an_examiner,
)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path)
    parser.add_argument("--pictures", type=Path, help="where to keep the manual's pictures")
    options = parser.parse_args()
    demo = json.loads((options.home / "demo.json").read_text())
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as scratch:
        browser = playwright.chromium.launch(executable_path=find_chromium())
        page = browser.new_page(viewport={"width": 1280, "height": 800})
        page.goto(demo["url"])
        you = Visitor(page, demo["users"], options.pictures or Path(scratch))
        for step in STEPS:
            step(you)
            print(f"Done: {step.__name__.replace('_', ' ')}")


if __name__ == "__main__":
    main()
