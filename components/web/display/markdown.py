"""A model's Markdown as HTML that runs nothing and fetches nothing."""

import nh3
from django.utils.safestring import SafeString
from markdown_it import MarkdownIt
from pygments.lexers import get_lexer_by_name
from pygments.util import ClassNotFound

from components.sdk.platforms.chinese_markdown import marks_without_spaces
from components.web.display.exact import highlighted
from components.web.display.links import LinkFinder
from components.web.display.quick_markdown import quickly_rendered

_INLINE = "a br code em mark s span strong"
_BLOCKS = "blockquote h1 h2 h3 h4 h5 h6 hr li ol p pre table tbody td th thead tr ul"


def _highlight(code: str, language: str, attributes: str) -> str:
    try:
        return highlighted(code, get_lexer_by_name(language))
    except ClassNotFound:
        return ""


# With images off, ![alt](url) is left as a link that a person may choose to follow.
_PARSER = MarkdownIt("js-default", {"linkify": True, "breaks": True, "highlight": _highlight})
_PARSER.disable("image").use(marks_without_spaces)
_PARSER.linkify = _LINKS = LinkFinder()
_CLEANER = nh3.Cleaner(
    tags={*_INLINE.split(), *_BLOCKS.split()},
    attributes={"a": {"href"}, "ol": {"start"}, "span": {"class"}, "mark": {"class"}},
    set_tag_attribute_values={"a": {"target": "_blank"}},
    url_schemes={"http", "https", "mailto"},
    link_rel="noopener noreferrer nofollow",
)


def to_html(text: str) -> SafeString:
    html = quickly_rendered(text, _LINKS.pretest)
    return parsed_to_html(text) if html is None else SafeString(_CLEANER.clean(html))


def parsed_to_html(text: str) -> SafeString:
    return SafeString(_CLEANER.clean(_PARSER.render(text)))
