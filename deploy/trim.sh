#!/bin/sh
# Deletes what seamwatch never imports from the site-packages folder that it is given.
set -eu
cd "$1"
find numpy scipy -type d -name tests -prune -exec rm -r {} +
find . -type f \( -name '*.pyi' -o -name '*.pyx' -o -name '*.pxd' -o -name '*.h' -o -name '*.a' \) -delete
find river/datasets -type f ! -name '*.py' ! -name '*.pyc' -delete
# The other back end is for PyPy. config/expressions.py loads three of CEL's extensions.
rm zstandard/_cffi.*.so cel_expr_python/ext/ext_bindings.*.so cel_expr_python/ext/ext_encoders.*.so \
  cel_expr_python/ext/ext_lists.*.so cel_expr_python/ext/ext_proto.*.so
