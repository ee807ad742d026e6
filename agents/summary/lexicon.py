"""The closed classes of English words, and the named-entity lists."""


def words(text: str) -> frozenset[str]:
    return frozenset(text.split())


ARTICLES = words("the a an")
DETERMINERS = ARTICLES | words("my your our his their its some any every each another these those")
PREPOSITIONS = words(
    """about across after against along around at before behind beside between by during for from in inside into near
    of off on onto outside over past per regarding since through till til to toward towards under until via with within
    without"""
)
CONJUNCTIONS = words("and but or so because cause cuz although though which whereas plus otherwise")
SUBORDINATORS = words("that who when where while what how why whenever once as than like if unless whether")
SUBJECTS = words(
    """i we you he she they it there i'm we're you're he's she's they're it's there's that's i've we've you've they've
    i'll we'll you'll he'll she'll they'll it'll i'd we'd you'd he'd she'd they'd somebody someone everyone everybody"""
)
AUXILIARIES = words(
    "am is are was were be been being has have had do does did will would can could shall should may might must gonna"
)
NEGATORS = words(
    """not no never cannot nobody nothing none neither nor without hardly barely ain't can't don't doesn't didn't won't
    isn't aren't wasn't weren't haven't hasn't hadn't couldn't shouldn't wouldn't mustn't needn't shan't cant dont
    doesnt didnt wont isnt arent wasnt havent hasnt couldnt shouldnt wouldnt"""
)
CONDITIONS = words("if unless provided assuming")
HEDGES = words("might maybe perhaps possibly almost nearly supposed wish refuse refused refuses unable forgot")
EDITING_TERMS = words("no not sorry mean meant wait oh well actually rather hang hold okay yeah")
FUNCTION_WORDS = DETERMINERS | PREPOSITIONS | CONJUNCTIONS | SUBORDINATORS | SUBJECTS | AUXILIARIES

WEEKDAYS = words("monday tuesday wednesday thursday friday saturday sunday")
DAYS = WEEKDAYS | {f"{day}s" for day in WEEKDAYS} | words("today tomorrow tonight yesterday")
MONTHS = words("january february march april may june july august september october november december")
TIME_LEADS = words("at by till til until before after around from between")
DAY_PARTS = words("morning afternoon evening night weekend week month lunchtime")
MEASURES = words(
    """second seconds minute minutes hour hours day days week weeks month months year years inch inches foot feet yard
    yards mile miles metre metres meter meters pound pounds kilos grams milligrams litres liters gallons cents pence"""
)
STREETS = words("street st road avenue ave lane drive boulevard way court place close crescent terrace")
NUMBERED_PLACES = words(
    """room suite gate terminal floor level building bay dock door unit apartment flat platform ward exit route highway
    lot"""
)
REFERENCE_NOUNS = words(
    """order tracking confirmation case ticket reference ref account policy claim invoice serial flight po code pin
    passcode password booking reservation prescription rx member membership id license licence part model job batch card
    routing isbn permit vin plate docket waybill shipment container quote requisition authorization authorisation rma
    sku item file record badge employee customer patient loan check cheque transaction receipt contract incident asset
    tag combination barcode meter registration application passport ending sort zip postcode lading pro build quoting"""
)
EXTENSIONS = words("extension extension's ext ext. extn x")
LINES = words("cell mobile office home house desk work landline direct pager fax")
