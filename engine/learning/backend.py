"""The only place that imports TensorFlow and Keras, so that they always start quiet."""

import gc
import os

os.environ["KERAS_BACKEND"] = "tensorflow"
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
# oneDNN may reorder sums from run to run, and training must be repeatable.
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
# So do threads, by their number. A model would then depend on the worker that trained it.
for pool in ("INTRAOP", "INTEROP"):
    os.environ.setdefault(f"TF_NUM_{pool}_THREADS", "1")

# These make a million objects that last, and the collector would walk them again and again.
gc.disable()
try:
    import keras
    import tensorflow as tf
finally:
    gc.freeze()
    gc.enable()

tf.get_logger().setLevel("ERROR")

__all__ = ["keras", "tf"]
