site_name: pycompute
site_dir: build/site
use_directory_urls: false
theme:
  name: readthedocs
  navigation_depth: 2
hooks:
  - docs/hooks/links.py
  - docs/hooks/reference.py
exclude_docs: |
  hooks/
  __pycache__/
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

nav:
  - index.md
  - Start:
      - install.md
      - tutorial.md
      - numpy-and-pandas.md
      - boost-and-thrust.md
  - Computing:
      - arrays.md
      - ranges.md
      - algorithms.md
      - functions.md
      - random.md
  - Running:
      - execution.md
      - graphs.md
      - scaling.md
      - errors.md
      - limits.md
  - Your own kernels:
      - opencl.md
      - pyopencl.md
      - extending.md
  - Speed:
      - when.md
      - performance.md
      - cache.md
  # hooks/reference.py writes the pages under reference/ from the docstrings.
  - Reference:
      - How to read it: reference.md
      - reference/algorithms.md
      - reference/arrays.md
      - reference/ranges.md
      - reference/functions.md
      - reference/containers.md
      - reference/random.md
      - reference/execution.md
      - reference/opencl.md
      - reference/errors.md
      - reference/dask.md
      - compatibility.md
  - Contributing:
      - architecture.md
      - primitives.md
      - testing.md
