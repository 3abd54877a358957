"""Prints pyfixest's CPU seconds and estimates as JSON: `python pyfixest_absorb.py PANEL.npy RUN_COUNT`."""

import json
import sys
import time
import timeit
from functools import partial

import numpy as np
import pandas as pd
import pyfixest

if __name__ == "__main__":
    frame = pd.DataFrame(np.load(sys.argv[1]))
    predictors = " + ".join(frame.filter(like="x").columns)
    fit_model = partial(pyfixest.feols, f"y ~ {predictors} | unit + period", frame, vcov="iid")
    seconds = min(timeit.repeat(fit_model, timer=time.process_time, repeat=int(sys.argv[2]), number=1))
    print(json.dumps([seconds, fit_model().coef().tolist()]))
