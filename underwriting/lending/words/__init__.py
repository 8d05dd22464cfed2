"""Telling an ordinary word from one that could be somebody's name.

No list has every name, nickname and misspelling, so this lists what is not one: English words from
SCOWL (see `scowl-copyright.txt`), and lenders' jargon.
"""

import gzip
from functools import cache
from importlib.resources import files

_JARGON = """
    acct ach adj affordability amt approx apr aprs atm autopay avg backtest bal bankruptcies bk cc
    cdl chargeoff chargeoffs cltv coapp coapplicant cosign cosigned cosigner counteroffer
    counteroffered counteroffers cpa creditworthiness creditworthy delinq derog derogatories derogs
    dmv dob dr dti ecoa eg ein emp eob eoy equifax etc experian fcra fha fico fyi garnishment
    garnishments heloc hoa hr hrs hud id ids ie inc ira irs itin ll llc loe lox ltv medicaid
    medicare mitigant mitigants mla mo mos mr mrs mtg na nd nsf ofac ok ot overlimit paydown paystub
    paystubs pct pdf piti pmt pmts poa poi preapproved prequalified pti qc rd re reassessment recalc
    refi reorder reprice repriced repull repulled rescore rescored reverification reverified
    reverify ssa ssdi ssi ssn st th tradeline tradelines transunion txn uncollectible undisclosed
    unfreeze unfrozen unverifiable usda uw va vantagescore ve voa vod voe voi vor yr yrs ytd
    january february march april may june july august september october november december
    jan feb mar jun jul aug sep sept oct nov dec
    monday tuesday wednesday thursday friday saturday sunday
"""
# English words that, in a loan's file, are more likely to be a person.
_MOSTLY_NAMES = """
    abbey amber angel archer baker barb barker barney basil bates beau beck belle berg beryl billy
    bishop bob bobby bonnie bowman brad brandy brewer brook brooks bud buddy butch butler cal candy
    carol carpenter chad chandler cherry chuck clay cliff colleen collier colt cooper crystal curt
    daisy dale davenport dawn dean deb derrick destiny dick dickie dirk dolly drake duke dyer earl
    ebony ed eddy emery eve fanny felicity fern fisher flora freeman gabby gage gale garner garrison
    gene ginger glen griffin hale hank harry hart hays hazel heath heather hector herb hogan holly
    homer hunter iris ivy jack jade jasmine jasper jay jimmy john johns josh ken khan kit kitty lacy
    lance laurel lee lily madden maria marina marsh martin mason matt mayo meg melody mickey mike
    miller misty moody morrow myrtle newton nick noel olive opal pat patsy patty pearl peg penny
    peter peters phoebe pierce piper porter randy ray reed reeves rick rob robin rod roger rogers
    rosemary ruby rusty sally sanders sandy savannah sawyer shah sherry sierra sims smith sol sonny
    stein sue tad tanner terry tom tony troy tucker turner viola violet wade walker warren weaver
    welch wheeler willow woody wright
"""
# Everyday words, which are taken for names only with a capital letter.
_ALSO_NAMES = """
    art autumn ball banks bell berry bill bird black bond booth bridges brown buck burns bush chance
    charity chase chip cook cox crane cross curry don dot drew faith farmer fields flowers ford
    foster fox frank frost fuller gates gay gill grace grant graves gray green guy hall hardy hicks
    hill hood hope hunt joy junior king knight lamb lane love manning mark marks max meadows miles
    mills moon moss page park parks parsons pope potter powers rice rich rivers rocky rose sparks
    stone summer summers sunny van victor wall ward waters watts wells west white will wolf wood
    woods young
"""


def is_ordinary_word(word: str) -> bool:
    """A single letter counts as one, as in "W-2"."""
    ordinary, also_names = _vocabulary()
    lower = word.lower()
    is_known = lower in ordinary or (len(word) == 1 and word.isascii())
    return is_known and (word == lower or lower not in also_names)


@cache
def _vocabulary() -> tuple[set[str], set[str]]:
    english = gzip.decompress((files(__name__) / "scowl.txt.gz").read_bytes()).decode()
    words = set(f"{english} {_JARGON}".replace("'", " ").split())
    return words - set(_MOSTLY_NAMES.split()), set(_ALSO_NAMES.split())
