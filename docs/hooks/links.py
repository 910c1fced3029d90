"""A link that leaves docs/ works only in the repository, so on the site it becomes the file's path."""

import posixpath
import re
from pathlib import Path

LINK = re.compile(r"\[([^\]]+)\]\((\.\./[^)#]*)[^)]*\)")


def on_page_markdown(markdown, page, config, files):
    def rewritten(link):
        path = posixpath.normpath(posixpath.join("docs", posixpath.dirname(page.file.src_uri), link[2]))
        # A link to nothing stays, for MkDocs to refuse.
        if path.startswith("docs/") or not Path(config.docs_dir).parent.joinpath(path).exists():
            return link[0]
        return f"`{path}`" if link[1] == path else f"{link[1]} (`{path}`)"

    return LINK.sub(rewritten, markdown)
