"""Turn a hub's BERT model from safetensors into ONNX, without torch: python -m bench.export_model NAME FOLDER"""

import argparse
import json
import shutil
from pathlib import Path

import numpy as np
import onnx
from huggingface_hub import hf_hub_download, snapshot_download
from onnx import TensorProto, helper, numpy_helper
from onnxruntime.quantization import QuantType, quantize_dynamic
from onnxruntime.quantization.quant_utils import add_pre_process_metadata
from safetensors.numpy import load_file

ARCHITECTURES = ("BertModel", "BertForSequenceClassification")
INPUTS = ("input_ids", "attention_mask", "token_type_ids")
SETTINGS = (
    "config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "1_Pooling/config.json",
    "modules.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
)
# onnxruntime's fused operators, which its optimiser would find only in a graph shaped like torch's.
FUSED = dict.fromkeys(("Attention", "BiasGelu", "SkipLayerNormalization"), "com.microsoft")


class UnsupportedModel(ValueError):
    pass


class Bert:
    def __init__(self, config, weights):
        self.config, self.nodes, self.constants = config, [], []
        self.weights = {name.removeprefix("bert."): array for name, array in weights.items()}

    def op(self, kind, *inputs, output=None, **attributes):
        """Add a node and return its output's name. An input is a name, or an array to store in the graph."""
        output = output or f"{kind}{len(self.nodes)}"
        names = [given if isinstance(given, str) else f"{output}.{place}" for place, given in enumerate(inputs)]
        for name, given in zip(names, inputs, strict=True):
            if not isinstance(given, str):
                self.constants.append(numpy_helper.from_array(np.asarray(given), name))
        self.nodes.append(helper.make_node(kind, names, [output], output, domain=FUSED.get(kind), **attributes))
        return output

    def weight(self, name):
        return self.weights[f"{name}.weight"].astype(np.float32, copy=False)

    def bias(self, name):
        return self.weights[f"{name}.bias"].astype(np.float32, copy=False)

    def add_and_norm(self, x, skip, name, *bias):
        scale, shift, epsilon = self.weight(name), self.bias(name), self.config["layer_norm_eps"]
        return self.op("SkipLayerNormalization", x, skip, scale, shift, *bias, epsilon=epsilon)

    def project(self, x, skip, name):
        x = self.op("MatMul", x, self.weight(f"{name}.dense").T)
        return self.add_and_norm(x, skip, f"{name}.LayerNorm", self.bias(f"{name}.dense"))

    def embed(self):
        def look_up(table, ids):
            return self.op("Gather", self.weight(f"embeddings.{table}_embeddings"), ids)

        length = self.op("Squeeze", self.op("Shape", "input_ids", start=1))
        positions = look_up("position", self.op("Range", np.int64(0), length, np.int64(1)))
        placed = self.op("Add", look_up("word", "input_ids"), positions)
        return self.add_and_norm(placed, look_up("token_type", "token_type_ids"), "embeddings.LayerNorm")

    def layer(self, x, mask, name, *, first_token_only):
        parts = [f"{name}.attention.self.{part}" for part in ("query", "key", "value")]
        weight, bias = np.vstack([*map(self.weight, parts)]).T, np.hstack([*map(self.bias, parts)])
        attended = self.op("Attention", x, weight, bias, mask, num_heads=self.config["num_attention_heads"])
        if first_token_only:
            x, attended = (self.op("Gather", tokens, np.int64([0]), axis=1) for tokens in (x, attended))
        x = self.project(attended, x, f"{name}.attention.output")
        dense = f"{name}.intermediate.dense"
        wide = self.op("BiasGelu", self.op("MatMul", x, self.weight(dense).T), self.bias(dense))
        return self.project(wide, x, f"{name}.output")

    def model(self):
        classifies, layers = self.config["architectures"] != ["BertModel"], self.config["num_hidden_layers"]
        x, mask = self.embed(), self.op("Cast", "attention_mask", to=TensorProto.INT32)
        for number in range(layers):
            # A classifier reads only the first token, so most of its last layer can skip the others.
            x = self.layer(x, mask, f"encoder.layer.{number}", first_token_only=classifies and number == layers - 1)
        if classifies:
            x = self.op("Gemm", self.op("Flatten", x), self.weight("pooler.dense"), self.bias("pooler.dense"), transB=1)
            x = self.op("Gemm", self.op("Tanh", x), self.weight("classifier"), self.bias("classifier"), transB=1)
            name, shape = "logits", ["batch", len(self.bias("classifier"))]
        else:
            name, shape = "last_hidden_state", ["batch", "tokens", self.config["hidden_size"]]
        output = helper.make_tensor_value_info(self.op("Identity", x, output=name), TensorProto.FLOAT, shape)
        inputs = [helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", "tokens"]) for name in INPUTS]
        graph = helper.make_graph(self.nodes, "bert", inputs, [output], self.constants)
        # Old versions, so that every onnxruntime Cairn accepts can load the file.
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=8)


def check(name, config):
    needs = {
        "architecture": ("+".join(config.get("architectures") or ["unknown"]), ARCHITECTURES),
        "activation": (config.get("hidden_act", "gelu"), ["gelu"]),
        "position embedding": (config.get("position_embedding_type", "absolute"), ["absolute"]),
    }
    for what, (found, supported) in needs.items():
        if found not in supported:
            raise UnsupportedModel(f"The {what} of {name} is {found}; only {' or '.join(supported)} can be exported.")


def export(name, folder, quantise=True):
    """Lay `folder` out like a hub repository, and return the path of its ONNX file."""
    config = json.loads(Path(hf_hub_download(name, "config.json")).read_bytes())
    check(name, config)
    source, folder = Path(snapshot_download(name, allow_patterns=[*SETTINGS, "model.safetensors"])), Path(folder)
    model = Bert(config, load_file(source / "model.safetensors")).model()
    for file in SETTINGS:
        if (source / file).exists():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source / file, folder / file)
    target = folder / "onnx" / ("model_quantized.onnx" if quantise else "model.onnx")
    target.parent.mkdir(exist_ok=True)
    if quantise:
        # The graph is already fused, so the quantiser need not advise that.
        add_pre_process_metadata(model)
        # The quantiser cannot infer the types that fused operators give.
        options = {"DefaultTensorType": TensorProto.FLOAT}
        # Seven-bit weights, because AVX2 without VNNI overflows on eight. A scale per channel wins the precision back.
        quantize_dynamic(
            model, target, weight_type=QuantType.QInt8, reduce_range=True, per_channel=True, extra_options=options
        )
    else:
        onnx.save(model, target)
    return target


def main():
    parser = argparse.ArgumentParser(prog="python -m bench.export_model", description=__doc__.partition(":")[0])
    parser.add_argument("name", help="a hub name, such as cross-encoder/ms-marco-MiniLM-L6-v2")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--float", action="store_true", help="keep 32-bit weights, in onnx/model.onnx")
    arguments = parser.parse_args()
    try:
        print(export(arguments.name, arguments.folder, quantise=not arguments.float))
    except UnsupportedModel as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
