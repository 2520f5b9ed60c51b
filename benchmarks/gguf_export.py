"""Convert SmolLM2, SmolLM3 or a Llama model like them to GGUF, with Q8_0 or Q4_0 matrices.

python -m benchmarks.gguf_export HuggingFaceTB/SmolLM2-135M-Instruct smollm2.gguf
"""

import argparse
import json
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from safetensors import safe_open

from fermi_mcts._errors import FermiError, InputError
from fermi_mcts._files import replacing
from fermi_mcts._models.engine.hub import locate

_PRE_TOKENIZERS = {
    ("Digits", "ByteLevel"): "smollm",
    ("Split", "ByteLevel"): "smaug-bpe",
    ("ByteLevel",): "gpt-2",
}
"""llama.cpp's name for each way of splitting text into words."""


def export_gguf(folder: Path, out: Path, kind: str = "Q8_0") -> None:
    config = _read(folder / "config.json")
    if config.get("model_type") not in ("llama", "smollm3") or config.get("rope_scaling"):
        raise InputError(f"{folder} is no Llama or SmolLM3 model with unscaled rotary positions.")
    with replacing(out) as scratch:
        writer = gguf.GGUFWriter(scratch, config["model_type"])
        writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{kind}"])
        _add_shape(writer, config)
        _add_tokenizer(writer, folder, config)
        _add_weights(writer, folder, config, gguf.GGMLQuantizationType[kind])
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()


def _add_shape(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_quantization_version(gguf.GGML_QUANT_VERSION)
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config.get("rope_parameters", config)["rope_theta"])


def _add_tokenizer(writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any]) -> None:
    tokenizer = _read(folder / "tokenizer.json")
    splitter = tokenizer["pre_tokenizer"] or {"type": "none"}
    stages = tuple(stage["type"] for stage in splitter.get("pretokenizers", [splitter]))
    if stages not in _PRE_TOKENIZERS:
        raise InputError(f"{folder} splits words by {' and '.join(stages)}, which is unsupported.")

    tokens = [f"[PAD{number}]" for number in range(config["vocab_size"])]
    kinds = [gguf.TokenType.UNUSED] * len(tokens)
    for text, number in tokenizer["model"]["vocab"].items():
        tokens[number], kinds[number] = text, gguf.TokenType.NORMAL
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        tokens[added["id"]], kinds[added["id"]] = added["content"], kind

    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(_PRE_TOKENIZERS[stages])
    writer.add_token_list(tokens)
    writer.add_token_types(kinds)
    # Merges, special tokens and the chat template.
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(writer, quiet=True)


def _add_weights(
    writer: gguf.GGUFWriter, folder: Path, config: dict[str, Any], kind: gguf.GGMLQuantizationType
) -> None:
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    if not (shards := sorted(folder.glob("model*.safetensors"))):
        raise InputError(f"{folder} holds no model*.safetensors.")
    for shard in shards:
        with safe_open(shard, "pt") as tensors:  # NumPy has no bfloat16.
            for name in tensors.offset_keys():
                weights = tensors.get_tensor(name).float().numpy()
                if heads := rotated.get(name.split(".")[-2]):
                    weights = _interleaved(weights, heads)
                known_as = names.get_name(name, try_suffixes=(".weight", ".bias"))
                if weights.ndim == 2:
                    writer.add_tensor(known_as, gguf.quants.quantize(weights, kind), raw_dtype=kind)
                else:
                    writer.add_tensor(known_as, weights)


def _interleaved(weights: np.ndarray, heads: int) -> np.ndarray:
    """Transformers rotates a head's first half against its second; llama.cpp, adjacent rows."""
    halves = weights.reshape(heads, 2, -1, *weights.shape[1:])
    return halves.swapaxes(1, 2).reshape(weights.shape)


def _read(path: Path) -> Any:
    return json.loads(path.read_text(encoding="utf-8"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("model", help="A Hugging Face name, or a folder.")
    parser.add_argument("out", type=Path)
    parser.add_argument("--kind", choices=["Q8_0", "Q4_0"], default="Q8_0")
    arguments = parser.parse_args()
    try:
        export_gguf(locate(arguments.model), arguments.out, arguments.kind)
    except (FermiError, OSError) as error:
        raise SystemExit(str(error)) from None
    print(f"Wrote {arguments.out}: {arguments.out.stat().st_size / 1e6:,.0f} MB")
