"""Any causal model that Transformers knows, one request at a time."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

from fermi_mcts._errors import InputError
from fermi_mcts._models.engine import hardware
from fermi_mcts._models.engine.checkpoint import Checkpoint, weights_fingerprint
from fermi_mcts._models.engine.decoder import before_stop
from fermi_mcts._models.engine.encoder import PromptEncoder
from fermi_mcts._models.engine.torch_network import DTYPES
from fermi_mcts._models.grammar import checked
from fermi_mcts._models.protocol import Cost, Reply, Request, Traits


class TransformersModel:
    adapter = None

    def __init__(self, name: str, folder: Path, precision: str | None, device: str) -> None:
        weights = Checkpoint(folder).size
        hardware.prepare_torch(device)
        precision = precision or hardware.float_precision(device)
        hardware.check_memory(name, weights, precision, device)
        self.name, self.traits = name, Traits(device=device)
        self.fingerprint = f"embedded {weights_fingerprint(folder)} {precision} plain"
        try:
            self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(
                folder, trust_remote_code=False
            )
            self._model: Any = transformers.AutoModelForCausalLM.from_pretrained(
                folder, dtype=DTYPES[precision], use_safetensors=True, trust_remote_code=False
            )
        except (ValueError, OSError, ImportError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"{name} cannot be loaded as a causal model: {cause}") from error
        self._model.to(device)
        vocabulary = self._model.config.get_text_config().vocab_size
        self._encoder = (
            PromptEncoder(folder, vocabulary) if (folder / "tokenizer.json").exists() else None
        )
        # The model's own sampler defaults, such as a repetition penalty, would bend the samples.
        end = self._tokenizer.eos_token_id
        self._model.generation_config = transformers.GenerationConfig(
            eos_token_id=end, pad_token_id=end
        )

    def generate(self, requests: Sequence[Request]) -> list[Reply]:
        return [checked(request, self._reply(request)) for request in requests]

    def most_tokens(self, request: Request) -> int:
        return request.samples * (len(self._tokens(request)) + request.limit)

    def reset(self) -> None:
        """Nothing is kept between requests."""

    def _tokens(self, request: Request) -> list[int]:
        if request.chat and self._encoder:
            return list(self._encoder.tokens(request.prompt, chat=True))
        return list(self._tokenizer.encode(request.prompt.text))

    def _reply(self, request: Request) -> Reply:
        prompt = self._tokens(request)
        needed = len(prompt) + request.limit
        if needed > getattr(self._model.config, "max_position_embeddings", needed):
            raise InputError(f"A request of {needed:,} tokens is more than {self.name} can read.")
        inputs = torch.tensor([prompt] * request.samples, device=self._model.device)
        sampling = {"do_sample": True, "temperature": request.temperature, "top_k": 0}
        with torch.random.fork_rng():
            torch.manual_seed(request.seed)
            outputs = self._model.generate(
                inputs,
                attention_mask=torch.ones_like(inputs),
                max_new_tokens=request.limit,
                stopping_criteria=[lambda ids, *_, **__: self._stopped(ids, len(prompt), request)],
                **(sampling if request.temperature else {}),
            )[:, len(prompt) :]
        texts = tuple(self._finished(tokens, request) or "" for tokens in outputs.tolist())
        generated = int((outputs != self._tokenizer.eos_token_id).sum())
        return Reply(texts, Cost(inputs.numel(), generated, inputs.numel() + outputs.numel()))

    def _stopped(self, ids: torch.Tensor, start: int, request: Request) -> torch.Tensor:
        ended = [self._finished(tokens, request) is not None for tokens in ids[:, start:].tolist()]
        return torch.tensor(ended, device=ids.device)

    def _finished(self, tokens: list[int], request: Request) -> str | None:
        text: str = self._tokenizer.decode(tokens, skip_special_tokens=True)
        cut = before_stop(text, request.stop)
        return text if cut is None and self._tokenizer.eos_token_id in tokens else cut
