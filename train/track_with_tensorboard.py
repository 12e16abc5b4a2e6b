"""Send every stage's loss to TensorBoard: python train/track_with_tensorboard.py runs/tracked

It needs `pip install tensorboardx`. Then: tensorboard --logdir runs/tracked-events
"""

import sys

from tensorboardX import SummaryWriter

import ciir

ciir.configure()
with SummaryWriter(f"{sys.argv[1]}-events") as writer:
    ciir.demo(sys.argv[1], callback=lambda stage, step, loss: writer.add_scalar(stage, loss, step))
