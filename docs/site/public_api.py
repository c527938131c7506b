"""Read the list of public names in docs/reference.md, for the site and for the tests."""

import pkgutil
import re
from typing import NamedTuple

# A list item such as "- `package.Class`: `method`, `other`", which may run over several lines.
ITEM = re.compile(r"^- `(jb_[\w.]+)`(.*(?:\n  .*)*)", re.MULTILINE)


class PublicName(NamedTuple):
    path: str
    members: list[str]

    @classmethod
    def of(cls, item):
        return cls(item[1], re.findall(r"`(\w+)`", item[2]))

    @property
    def value(self):
        return pkgutil.resolve_name(self.path)


def public_names(text):
    return [PublicName.of(item) for item in ITEM.finditer(text)]
