"""What people call a policy's settings, limits and kinds of field."""

from underwriting.lending.money import Rounding
from underwriting.lending.policy import JointScore

SETTING_LABELS = {
    "annual_rate": "Default rate",
    "term_months": "Default term",
    "other_terms_months": "Other terms to try",
    "rounding": "Payment rounding",
    "min_amount": "Smallest amount",
    "max_amount": "Largest amount",
    "min_open_trade_lines": "Fewest open trade lines",
    "income_tolerance": "Income tolerance",
    "max_term_months": "Longest term",
    "max_apr": "Highest APR",
    "max_evidence_age_days": "Oldest evidence",
    "recent_loan_days": "A loan is recent for",
    "payoff_purposes": "Purposes that pay off debts",
    "joint_score": "Score that decides for two applicants",
    "skip_income_if_credit_declines": "Income check if credit alone declines",
    "max_batch_amount": "Largest approval in a batch",
}
LIMIT_LABELS = {
    "min_credit_score": "Approve from score",
    "max_dti": "Approve up to DTI",
    "decline_below_credit_score": "Decline below score",
    "decline_above_dti": "Decline above DTI",
}
ROUNDINGS = {Rounding.HALF_UP: "To the nearest cent", Rounding.UP: "Up to the next cent"}
JOINT_SCORES = {
    JointScore.LOWER: "The lower",
    JointScore.HIGHER: "The higher",
    JointScore.FIRST: "The first applicant's",
}
FIELD_KINDS = {
    "count": "Whole number",
    "number": "Number",
    "money": "Dollars",
    "yes_no": "Yes or no",
    "text": "Text",
    "date": "Date",
}
