"""Policies for tests: the starter policy, with more written as it would be in its file."""

import io
from importlib.resources import files

from underwriting.policy.versions import publish, read_policy

STARTER = (files("underwriting.policy") / "starter.toml").read_text("utf-8")

# TOML that takes gigabytes to parse. Newer Pythons refuse a key of over 1,000 parts by themselves.
LONG_DOTTED_KEYS = "".join(f"k{number}{'.a' * 900} = 1\n" for number in range(500))

INQUIRIES = """
[fields.inquiries_6m]
kind = "count"
label = "Inquiries in 6 months"

[rules.recent_inquiries]
figure = "inquiries_6m"
at_most = 3
otherwise = "refer"
reason = "recent_inquiries"
when = { amount = { at_least = 10000 } }
"""
GRID = """
[[prices]]
min_credit_score = 740
max_term_months = 36
annual_rate = 8.99
fee = 0.02

[[prices]]
min_credit_score = 660
max_term_months = 60
annual_rate = 13.94
fee = 0.05
"""


def policy_with(tables="", settings=""):
    return read_policy(io.BytesIO(f"{settings}\n{STARTER}\n{tables}".encode()))


def publish_with(tables="", settings=""):
    return publish(policy_with(tables, settings), source="test", author="a", published_by="b")
