"""Where an applicant may live, by postal code: states, territories and military post offices."""

from enum import StrEnum

_NAMES = """
AL alabama, AK alaska, AZ arizona, AR arkansas, CA california, CO colorado, CT connecticut,
DE delaware, DC districtofcolumbia, FL florida, GA georgia, HI hawaii, ID idaho, IL illinois,
IN indiana, IA iowa, KS kansas, KY kentucky, LA louisiana, ME maine, MD maryland, MA massachusetts,
MI michigan, MN minnesota, MS mississippi, MO missouri, MT montana, NE nebraska, NV nevada,
NH newhampshire, NJ newjersey, NM newmexico, NY newyork, NC northcarolina, ND northdakota, OH ohio,
OK oklahoma, OR oregon, PA pennsylvania, RI rhodeisland, SC southcarolina, SD southdakota,
TN tennessee, TX texas, UT utah, VT vermont, VA virginia, WA washington, WV westvirginia,
WI wisconsin, WY wyoming, AS americansamoa, GU guam, MP northernmarianaislands, PR puertorico,
VI virginislands, AA armedforcesamericas, AE armedforceseurope, AP armedforcespacific
"""
STATE_SPELLINGS = dict(sorted(entry.split() for entry in _NAMES.split(",")))
State = StrEnum("State", {code: code for code in STATE_SPELLINGS})  # type: ignore[misc]
