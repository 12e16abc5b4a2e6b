"""Stage 5: a write adapter that gets no help from the critic.

python train/5_attachment.py EARLIER_RUN NEW_RUN
"""

import sys

import ciir

ciir.configure()
ciir.rerun(sys.argv[1], sys.argv[2], {"write_adapter.critic_weight": 0})
