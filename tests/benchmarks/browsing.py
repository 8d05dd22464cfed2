"""Timing pages through gunicorn."""

import html
import re
import time

import httpx2


def signed_in(stack, username):
    browser = httpx2.Client(base_url=stack.web.url, timeout=300)
    browser.get("/accounts/login/")
    post(browser, "/accounts/login/", username=username, password=stack.passwords[username])
    assert "sessionid" in browser.cookies
    return browser


def post(browser, path, files=None, **fields):
    fields["csrfmiddlewaretoken"] = browser.cookies["csrftoken"]
    return browser.post(path, data=fields, files=files)


def milliseconds(browser, path):
    began = time.perf_counter()
    reply = browser.get(path)
    assert reply.status_code == 200, f"{path} answered {reply.status_code}"
    return (time.perf_counter() - began) * 1000


def attribute(page, element_id, name):
    found = re.search(rf'id="{element_id}"[^>]* {name}="([^"]*)"', page)
    return found and html.unescape(found[1])
