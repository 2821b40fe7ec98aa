"""YAMNet as a batched TensorFlow graph, built from the weights in Google's TFLite file.

The TFLite interpreter takes one frame at a time and gives 8-bit scores, which are exactly 0 for most
crowd classes. The same weights in floating point give logits and embeddings.
"""

import os
import sys
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from matchreel.core.series import Floats
from matchreel.models.catalog import yamnet_file
from matchreel.settings import get_settings

FRAME_HOP = 7680
FRAME_LENGTH = 15600
_BATCH_FRAMES = 25


@cache
def load_yamnet() -> Callable[[Floats], tuple[Floats, Floats]]:
    """A function from 16 kHz samples to logits [frames, 521] and embeddings [frames, 1024]."""
    network = _build(yamnet_file().read_bytes())

    def run(samples: Floats) -> tuple[Floats, Floats]:
        frames = 1 + -(-max(0, len(samples) - FRAME_LENGTH) // FRAME_HOP)
        length = FRAME_LENGTH + (_BATCH_FRAMES - 1) * FRAME_HOP
        padded = np.pad(samples.astype(np.float32), (0, length))
        starts = range(0, frames * FRAME_HOP, _BATCH_FRAMES * FRAME_HOP)
        logits, embeddings = zip(*(network(padded[start : start + length]) for start in starts), strict=True)
        return np.concatenate(logits)[:frames], np.concatenate(embeddings)[:frames]

    return run


@cache
def import_tensorflow() -> Any:
    # It would import Keras, which we never call and which takes 40% of the time.
    sys.modules.setdefault("keras", None)  # type: ignore[arg-type]
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
    # Its announcement of oneDNN heeds no log level.
    with os.fdopen(os.dup(2)) as stderr, Path(os.devnull).open("w") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            return import_module("tensorflow")
        finally:
            os.dup2(stderr.fileno(), 2)


def _build(tflite: bytes) -> Any:
    tf = import_tensorflow()
    from tensorflow.lite.python import schema_py_generated as schema

    tf.config.set_visible_devices([], "GPU")
    tf.config.threading.set_intra_op_parallelism_threads(get_settings().threads)
    tf.config.threading.set_inter_op_parallelism_threads(1)
    model = schema.ModelT.InitFromPackedBuf(tflite, 0)
    kinds = schema.BuiltinOperator

    def operators(*wanted: int) -> list[Any]:
        codes = [max(code.builtinCode, code.deprecatedBuiltinCode) for code in model.operatorCodes]
        return [op for op in model.subgraphs[0].operators if codes[op.opcodeIndex] in wanted]

    def weights(operator: Any) -> tuple[Floats, Floats]:
        kernel, bias = (_dequantised(model, index) for index in operator.inputs[1:3])
        return kernel, bias

    (mel, mel_offset), (classes, class_bias) = map(weights, operators(kinds.FULLY_CONNECTED))
    depthwise = operators(kinds.DEPTHWISE_CONV_2D)

    @tf.function(autograph=False)
    def network(samples: Any) -> tuple[Any, Any]:
        spectrum = tf.signal.stft(samples, frame_length=400, frame_step=160, fft_length=512)
        magnitude = tf.sqrt(tf.math.real(spectrum) ** 2 + tf.math.imag(spectrum) ** 2)
        patches = tf.signal.frame(tf.math.log(magnitude @ mel.T + mel_offset), 96, 48, axis=0)
        maps = patches[..., None]
        for layer in operators(kinds.CONV_2D, kinds.DEPTHWISE_CONV_2D):
            kernel, bias = weights(layer)
            strides = [1, layer.builtinOptions.strideH, layer.builtinOptions.strideW, 1]
            convolve = tf.nn.depthwise_conv2d if layer in depthwise else tf.nn.conv2d
            maps = tf.nn.relu6(
                tf.nn.bias_add(convolve(maps, kernel.transpose(1, 2, 3, 0), strides, "SAME"), bias)
            )
        embeddings = tf.reduce_mean(maps, axis=(1, 2))
        return embeddings @ classes.T + class_bias, embeddings

    return network


def _dequantised(model: Any, index: int) -> Floats:
    tensor = model.subgraphs[0].tensors[index]
    stored_as = {0: np.float32, 2: np.int32, 9: np.int8}[tensor.type]
    values: Any = np.frombuffer(bytes(model.buffers[tensor.buffer].data), stored_as).reshape(tensor.shape)
    if stored_as is np.float32:
        return values
    quantization = tensor.quantization
    shape = [1] * values.ndim
    shape[min(quantization.quantizedDimension, values.ndim - 1)] = -1
    return ((values - quantization.zeroPoint.reshape(shape)) * quantization.scale.reshape(shape)).astype(
        np.float32
    )
