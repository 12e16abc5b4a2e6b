"""Stage 3: receivers of your own design, here a perceptron.

python train/3_receivers.py EARLIER_RUN NEW_RUN
"""

import math
import sys

from flax import nnx

import ciir


class PerceptronReceiver(nnx.Module):
    def __init__(self, blueprint, rngs):
        self.shape = blueprint.shape
        self.hidden = nnx.Linear(blueprint.dim, 512, rngs=rngs)
        self.output = nnx.Linear(512, math.prod(blueprint.shape), rngs=rngs)

    def __call__(self, z):
        return self.output(nnx.gelu(self.hidden(z))).reshape(len(z), *self.shape)


ciir.configure()
ciir.rerun(sys.argv[1], sys.argv[2], {"receiver.network": PerceptronReceiver})
# A space never imports code, so loading it takes the class.
print(ciir.load(sys.argv[2], modules={"PerceptronReceiver": PerceptronReceiver}))
