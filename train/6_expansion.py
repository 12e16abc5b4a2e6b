"""Stage 6: an expansion encoder with a narrower embedding of the class.

python train/6_expansion.py EARLIER_RUN NEW_RUN
"""

import sys

import ciir

ciir.configure()
ciir.rerun(sys.argv[1], sys.argv[2], {"expansion.embedding": 8})
