"""Makes the members of structs and unions volatile, for a compiler with the quirk `drops_copied_stores`.

Only a struct or a union is ever copied whole, so this covers every store that such a compiler could lose. The
members themselves need the qualifier: Clang initialises a volatile struct with ordinary stores.
"""

import re

# Directives, comments and strings.
_NOT_CODE = r'\#.*|//.*|/\*(?s:.*?)\*/|"(?:\\.|[^"\\\n])*"'
_HEAD = r"\b(?:struct|union)\b(?:\s*__attribute__\(\(\w+\)\))?\s*\w*\s*\{"
# Where definitions nest, this finds the inner ones.
_DEFINITION = re.compile(rf"{_NOT_CODE}|(?P<head>{_HEAD})(?P<members>(?:{_NOT_CODE}|[^{{}}])*+)\}}")
# The qualifier goes first, or after a pointer's star.
_MEMBER = re.compile(rf"{_NOT_CODE}|(?P<pointer>\w[\w\s*]*\*\s*)?(?P<rest>\w(?:{_NOT_CODE}|[^;])*+;)")


def with_volatile_members(source: str) -> str:
    """The same OpenCL C on the same lines, with `volatile` on each member."""
    return _DEFINITION.sub(_qualify_definition, source)


def _qualify_definition(found: re.Match[str]) -> str:
    if not found["head"]:
        return found[0]
    return f"{found['head']}{_MEMBER.sub(_qualify_member, found['members'])}}}"


def _qualify_member(found: re.Match[str]) -> str:
    if not found["rest"]:
        return found[0]
    return f"{found['pointer'] or ''}volatile {found['rest']}"
