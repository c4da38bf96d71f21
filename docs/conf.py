"""Sphinx configuration of the documentation site, which `make docs` builds."""

import sys
from enum import Enum

from sphinx.pycode import ModuleAnalyzer

import bayesfloor

project = "bayesfloor"
release = bayesfloor.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.napoleon"]

html_theme = "furo"
html_show_copyright = False

# Generate the same heading anchors as a git host, so that one link works in both.
myst_heading_anchors = 3

# In a docstring, `name` links to the public object of that name if there is one.
default_role = "py:obj"
add_module_names = False
autodoc_member_order = "groupwise"
autodoc_typehints = "none"  # the docstrings give the types
toc_object_entries_show_parents = "hide"
napoleon_google_docstring = False
# Format attributes like parameters, so that "lower, upper : float" can describe two at once.
napoleon_custom_sections = [("Attributes", "params_style")]
napoleon_use_rtype = False


def include_enum_members(app, scope, name, member, skip, options):
    """Include the members of an enum, which autodoc would skip as undocumented."""
    return False if isinstance(member, Enum) else None


def find_constant_docstring(name):
    """Return the docstring lines of the exported constant `name`, from the module defining it."""
    for module_name, module in list(sys.modules.items()):
        if (
            module_name.startswith("bayesfloor.")
            and vars(module).get(name) is vars(bayesfloor)[name]
        ):
            docstrings = ModuleAnalyzer.for_module(module_name).find_attr_docs()
            if ("", name) in docstrings:
                return docstrings["", name]
    raise LookupError(f"bayesfloor.{name} has no docstring")


def append_constants(app, page_name, source):
    """Append the exported constants to the reference, since autodoc omits imported data."""
    if page_name != "reference":
        return
    for name in bayesfloor.__all__:
        if not callable(getattr(bayesfloor, name)):
            body = "\n   ".join(find_constant_docstring(name))
            source[0] += f"\n```{{eval-rst}}\n.. py:data:: {name}\n\n   {body}\n```\n"


def setup(app):
    """Register the hooks."""
    app.connect("autodoc-skip-member", include_enum_members)
    app.connect("source-read", append_constants)
