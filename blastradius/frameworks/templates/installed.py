"""What comes with Django, Jinja and other installed packages, whose files we do not see."""

import re

from blastradius.frameworks.web.django import setting
from blastradius.semantic.memo import memoized
from blastradius.semantic.program import Program
from blastradius.semantic.sources import elements
from blastradius.syntax.nodes import string_of

DJANGO_BUILT_IN = frozenset(
    "autoescape block comment csp_nonce_attr csrf_token cycle debug elif else empty extends filter firstof "
    "for if ifchanged ifequal ifnotequal include load lorem now partial partialdef querystring regroup "
    "resetcycle spaceless templatetag url verbatim widthratio with "
    "add addslashes capfirst center cut date default default_if_none dictsort dictsortreversed divisibleby "
    "escape escapejs escapeseq filesizeformat first floatformat force_escape get_digit iriencode join "
    "json_script last length length_is linebreaks linebreaksbr linenumbers ljust lower make_list "
    "phone2numeric pluralize pprint random rjust safe safeseq slice slugify stringformat striptags time "
    "timesince timeuntil title truncatechars truncatechars_html truncatewords truncatewords_html "
    "unordered_list upper urlencode urlize urlizetrunc wordcount wordwrap yesno".split()
)
DJANGO_LIBRARIES = {
    "cache": "cache",
    "humanize": "apnumber intcomma intword naturalday naturaltime ordinal",
    "i18n": "blocktrans blocktranslate get_available_languages get_current_language "
    "get_current_language_bidi "
    "get_language_info get_language_info_list language language_bidi language_name language_name_local "
    "language_name_translated plural trans translate",
    "l10n": "localize unlocalize",
    "static": "get_media_prefix get_static_prefix static",
    "staticfiles": "static",
    "tz": "get_current_timezone localtime timezone utc",
}
DJANGO_OTHER_LIBRARIES = (
    "admin_list",
    "admin_modify",
    "admin_urls",
    "admin_filters",
    "auth",
    "flatpages",
    "log",
)
# The attributes of common library objects, which a template may read on a value whose class we do not know.
LIBRARY_ATTRIBUTES = frozenset(
    "all count first last exists items keys values get pk id name url path size width height label value "
    "errors field fields data title text type user username email first_name last_name is_active is_staff "
    "is_superuser is_authenticated is_anonymous date_joined last_login get_full_name get_username groups "
    "year month day days hour minute second seconds date time number paginator num_pages page_range "
    "object_list has_next has_previous has_other_pages next_page_number previous_page_number start_index "
    "end_index counter counter0 revcounter parentloop index index0 length super help_text id_for_label "
    "html_name auto_id label_tag non_field_errors hidden_fields visible_fields management_form instance "
    "initial choices widget required media tags level message status code method headers session host "
    "scheme grouper list lower upper strip split format page pages total description content body".split()
)
_DJANGO_FOLDERS = ("admin", "admin_doc", "auth", "django", "gis", "postgres", "registration")
_DJANGO_PAGES = ("sitemap.xml", "sitemap_index.xml")
# Folders that are not named after their package.
_FOLDERS_OF = {
    "allauth": ("account", "socialaccount", "mfa", "openid", "usersessions"),
    "crispy": ("bootstrap", "bootstrap3", "bootstrap4", "bootstrap5", "uni_form", "tailwind"),
    "wagtail": ("wagtailadmin", "wagtailcore", "wagtailimages", "wagtaildocs", "wagtailsnippets"),
    "appbuilder": ("appbuilder",),
}


def may_be_installed(program: Program, name: str, user: str) -> bool:
    """Whether the name of a template or static file starts with the folder of an installed package."""
    folder, slash, _ = name.partition("/")
    if not slash or (folder in _DJANGO_FOLDERS and program.files.containing("django")):
        return bool(slash) or name in _DJANGO_PAGES
    return folder.lower().replace("-", "_") in _package_folders(program, user)


@memoized
def outside_apps(program: Program, user: str) -> list[str] | None:
    """The installed applications that are neither the project's nor Django's; None without such settings."""
    values = setting(program, "INSTALLED_APPS", user)
    names = [string_of(node) or "?" for value in values for node in elements(program, value)]
    outside = [
        name
        for name in names
        if not name.startswith("django.") and not program.layout.is_first_party(name, user)
    ]
    return outside if values else None


@memoized
def _package_folders(program: Program, user: str) -> frozenset[str]:
    from blastradius.semantic.packages.requirements import requirements  # its parser is slow to import

    apps = outside_apps(program, user) or []
    required = [pin.package.replace("-", "_") for pin in requirements(program)]
    extensions = [name for name in required if name.startswith(("django", "flask", "drf", "quart"))]
    found = {"rest_framework"} if program.files.containing("rest_framework") else set()
    for name in (*apps, *extensions):
        short = re.sub(r"^(?:django|flask|quart)_|_too$", "", name)
        found |= {*name.split("."), short, re.sub(r"_?\d+$|_(?:too|flask)$", "", short)}
        found.update(folder for word, folders in _FOLDERS_OF.items() if word in name for folder in folders)
    return frozenset(found)
