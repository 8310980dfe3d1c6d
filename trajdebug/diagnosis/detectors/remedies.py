"""What usually mends a failed call, by the sort of error."""

import re

_REMEDIES = {
    r"NoneType|undefined is not|properties of (?:undefined|null)|NullPointer": (
        "A lookup can come back empty: test its result before using it, and have another source ready."
    ),
    r"NameError|is not defined": "Import or define every name in the same block of code that uses it.",
    r"ModuleNotFound|No module named|command not found|: \w+: not found": (
        "Test that the program or package is installed first; if not, install it or do without."
    ),
    r"FileNotFound|No such file": "List the folder first, and use a path that the listing shows.",
    r"JSONDecodeError|cannot identify image|BadZipFile|not a (?:zip|gzipped) file|ParserError": (
        "Check the status and the type of what was fetched before parsing it: it may be an error page."
    ),
    r"KeyError|IndexError|no such column": "Print the keys or the length of the data before indexing it.",
    r"(?i)permission denied|unauthori[sz]ed|forbidden|权限": "Ask for access; a retry will not get it.",
    r"(?i)not enough|insufficient|exceeds|不足|超出": (
        "Read the current balance, stock or limit first, and keep within it or choose another source."
    ),
    r"(?i)not available|sold out|out of stock|售罄|无票": (
        "Look up what is available just before the call, and choose only from that result."
    ),
    r"(?i)not found|does not exist|不存在|未找到": (
        "Copy the id from a lookup's result or from the user's words; never put one together yourself."
    ),
    r"(?i)already|duplicate|已存在|重复": "Look up the current state first: the change may have been made.",
    r"(?i)(?:should|must|not) (?:match|add up)|mismatch|不一致": (
        "Work out each figure and count from the tool results, and compare them before the call."
    ),
}


def usual_remedy(error: str) -> str:
    return next((remedy for pattern, remedy in _REMEDIES.items() if re.search(pattern, error)), "")
