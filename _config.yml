title: shapehappens
author: the shapehappens maintainers
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [".*", _build, _runs, _student, results, tests, "**/.ipynb_checkpoints"]

execute:
  execute_notebooks: "off" # papermill has done it

html:
  home_page_in_navbar: true
  extra_footer: An independent companion. It is not written or endorsed by the authors of the paper or the poster.

parse:
  myst_enable_extensions: [colon_fence, dollarmath, amsmath]

sphinx:
  recursive_update: true
  extra_extensions: [sphinx-mathjax-offline, sphinx.ext.autodoc, sphinx.ext.napoleon]
  local_extensions:
    offline_charts: book/_ext
    get_the_code: book/_ext
  config:
    repository_address: "" # optional: every page then links to it
    html_static_path: [book/_static]
    html_css_files: [book.css]
    html_js_files: [book.js]
    html_theme_options:
      navbar_persistent: []
    default_role: code
    autodoc_typehints: none
    autodoc_inherit_docstrings: false # or every shape repeats the methods of `Shape`
    autodoc_member_order: bysource
    napoleon_use_ivar: true
    strip_signature_backslash: true # or `components_` loses its underscore
    nitpick_ignore_regex: [["py:.*", ".*"]] # types in docstrings are prose
    myst_heading_anchors: 3
    nb_render_markdown_format: myst
    nb_code_prompt_show: Show the plotting code
    nb_code_prompt_hide: Hide the plotting code
