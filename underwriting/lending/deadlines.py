"""The clocks of Regulation B (12 CFR 1002.9 and 1002.12), in the lender's calendar days."""

from datetime import date, datetime, time, timedelta, tzinfo

from dateutil.relativedelta import relativedelta

NOTICE_DAYS = 30
COUNTEROFFER_DAYS = 90
MINIMUM_RETENTION_MONTHS = 25

# The longest that an applicant may be given to answer. It leaves 30 of a counteroffer's 90 days
# for the adverse action notice that follows a lapse.
LONGEST_WAIT_DAYS = COUNTEROFFER_DAYS - NOTICE_DAYS
USUAL_WAIT = timedelta(days=14)


def start_of_day(day: date, zone: tzinfo) -> datetime:
    return datetime.combine(day, time.min, zone)


def end_of_day(day: date, zone: tzinfo) -> datetime:
    return start_of_day(day + timedelta(days=1), zone)


def notice_due(complete_on: date) -> date:
    return complete_on + timedelta(days=NOTICE_DAYS)


def notice_due_after_counteroffer(notified_on: date) -> date:
    return notified_on + timedelta(days=COUNTEROFFER_DAYS)


def keep_through(notified_on: date, months: int) -> date:
    return notified_on + relativedelta(months=months)
