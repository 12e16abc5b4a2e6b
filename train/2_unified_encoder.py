"""Stage 2: a unified encoder that weighs cross reconstruction twice as much.

python train/2_unified_encoder.py EARLIER_RUN NEW_RUN
"""

import sys

import ciir

ciir.configure()
ciir.rerun(sys.argv[1], sys.argv[2], {"unified.cross_weight": 1.0})
