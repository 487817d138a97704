title: Rules and Exemplars
author: The Rules and Exemplars authors
copyright: "2027"
only_build_toc_files: true
exclude_patterns: [_build, ".*", assignments, build, "**.ipynb_checkpoints"]

execute:
  execute_notebooks: force
  timeout: 300

parse:
  myst_enable_extensions: [amsmath, colon_fence, dollarmath]

# _ext/book_site.py adds the Binder and repository buttons when BOOK_REPOSITORY_URL is set.
launch_buttons:
  binderhub_url: ""

sphinx:
  recursive_update: true
  local_extensions:
    book_chapters: _ext
    book_search: _ext
    book_site: _ext
    figure_anchors: _ext
    fold_outs: _ext
    glossary_links: _ext
    play_pages: _ext
  config:
    # These chapters download data that are not ours to ship. Offline, they keep their stored outputs.
    book_needs_raw_data:
      - alcove
      - patterns
      - do-people-shift
      - individuals
      - populations
      - two-systems
      - next-response
    # In full, to leave out sphinx_thebe, whose script throws an error on every page.
    extensions:
      - sphinx_togglebutton
      - sphinx_copybutton
      - myst_nb
      - jupyter_book
      - sphinx_comments
      - sphinx_external_toc
      - sphinx_book_theme
      - sphinx.ext.autodoc
      - sphinx-mathjax-offline
      - book_chapters
      - book_search
      - book_site
      - figure_anchors
      - fold_outs
      - glossary_links
      - play_pages
    autodoc_member_order: bysource
    autodoc_preserve_defaults: true
    autodoc_typehints: none
    default_role: code
    # Phrases and names in capitals link to the glossary wherever they are first used. Of its single
    # words only these do, since others, such as "run" and "fit", have everyday meanings too.
    glossary_technical_words:
      - annealing
      - bootstrap
      - condensation
      - counterbalancing
      - decisiveness
      - diagnosticity
      - dopamine
      - exemplar
      - extrapolation
      - filtration
      - handover
      - landmark
      - lapse
      - likelihood
      - overfitting
      - overgeneralization
      - posterior
      - prototype
      - reallocation
      - residual
      - softmax
      - specificity
    html_context:
      default_mode: auto
    html_title: Rules and Exemplars
    html_theme_options:
      navbar_persistent: []
    myst_heading_anchors: 3
    # The site has no kernel and loads nothing from another host: show each widget's HTML instead.
    nb_ipywidgets_js: {}
    nb_mime_priority_overrides: [[html, application/vnd.jupyter.widget-view+json, null]]
    nb_merge_streams: true
    nb_execution_show_tb: true
