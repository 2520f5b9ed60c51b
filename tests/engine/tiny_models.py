"""Small random-weight models that need no download, and ways to get logits from both sides."""

from functools import cache

import numpy as np
import pytest
import torch
import transformers
from tokenizers import ByteLevelBPETokenizer, Tokenizer

from fermi_mcts._models.engine.adapter import save_adapter
from fermi_mcts._models.engine.cache import SPECIMEN
from fermi_mcts._models.engine.checkpoint import Checkpoint
from fermi_mcts._models.engine.trie import Trie

CUDA = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
DEVICES = ["cpu", pytest.param("cuda", marks=CUDA)]
BACKENDS = [
    *((precision, "cpu") for precision in ("int8", "bf16", "fp32")),
    *(pytest.param(precision, "cuda", marks=CUDA) for precision in ("bf16", "fp32")),
]
TRUNK = list(range(300, 340))
BRANCHES = [[*TRUNK, 7, 8, 9], [*TRUNK, 7, 11], [*TRUNK[:5], 900, 901], [42, 43]]
SIZES = {
    "vocab_size": 1024,
    "hidden_size": 96,
    "intermediate_size": 160,
    "num_hidden_layers": 3,
    "num_attention_heads": 6,
    "num_key_value_heads": 2,
    "initializer_range": 0.1,
    "eos_token_id": 2,
}
LLAMA3_ROPE = {
    "rope_type": "llama3",
    "rope_theta": 500.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 32,
}
CONFIGS = {
    "llama": lambda: transformers.LlamaConfig(**SIZES, tie_word_embeddings=True),
    "llama3": lambda: transformers.LlamaConfig(**SIZES, rope_parameters=LLAMA3_ROPE),
    "biased": lambda: transformers.LlamaConfig(**SIZES, attention_bias=True, mlp_bias=True),
    "qwen2": lambda: transformers.Qwen2Config(**SIZES),
    "qwen3": lambda: transformers.Qwen3Config(**SIZES, head_dim=32),
    "smollm3": lambda: transformers.SmolLM3Config(
        **SIZES, no_rope_layer_interval=2, pad_token_id=0, bos_token_id=1
    ),
    "granite": lambda: transformers.GraniteConfig(
        **SIZES | {"vocab_size": 1031},
        embedding_multiplier=3.0,
        attention_multiplier=0.1,
        residual_multiplier=0.5,
        logits_scaling=0.7,
    ),
    "gpt2": lambda: transformers.GPT2Config(
        vocab_size=1024, n_embd=32, n_layer=2, n_head=2, bos_token_id=1, eos_token_id=2
    ),
}


def build(kind, folder):
    torch.manual_seed(0)
    model = transformers.AutoModelForCausalLM.from_config(CONFIGS[kind]()).eval()
    with torch.no_grad():
        for weight in model.parameters():
            if weight.ndim == 1:  # Gains of one and biases of zero would hide a folding fault.
                weight += 0.3 * torch.randn_like(weight)
    model.save_pretrained(folder)
    _tokenizer().save_pretrained(folder)
    return model


@cache
def _tokenizer():
    tokenizer = ByteLevelBPETokenizer()
    tokenizer.train([str(SPECIMEN)], 1000, 1, False, ["<|pad|>", "<|start|>", "<|end|>"])
    plain = Tokenizer.from_str(tokenizer.to_str())
    return transformers.PreTrainedTokenizerFast(tokenizer_object=plain, eos_token="<|end|>")


def save_lora(file, folder, weights):
    save_adapter(file, str(folder), Checkpoint(folder).digest, weights, 2)


def our_logits(engine, sequences, adapted=None, rows_per_pass=17):
    """After every token of each sequence, all computed in the same passes."""
    network = engine.batcher.network
    trie = Trie(engine.pool, network.new_page)
    pairs = list(zip(sequences, adapted or [False] * len(sequences), strict=True))
    tips = [trie.node(tokens, flag) for tokens, flag in pairs]
    while any(tip.slot is None for tip in tips):
        network.compute([row for rows in trie.plan(tips, rows_per_pass) for row in rows])
    return [
        network.logits([trie.node(tokens[: i + 1], flag) for i in range(len(tokens))])
        for tokens, flag in pairs
    ]


@torch.no_grad()
def their_logits(model, tokens):
    return model(torch.tensor([tokens])).logits[0].float().numpy()


def mean_kl(reference, other):
    p, q = (torch.from_numpy(np.asarray(x)).log_softmax(-1) for x in (reference, other))
    return float((p.exp() * (p - q)).sum(-1).mean())
