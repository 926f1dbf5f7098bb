"""The pool's handler for a sequence classifier. It runs in the user's interpreter, which has torch.

An item is a batch of inputs, and an input is a list of chat messages or a finished text. The model is
loaded in the worker and not at the start, so that a long download has no deadline and no fork follows it.
"""

from __future__ import annotations

import hashlib
import os
import sys
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from ...workers.runtime.errors import SetupError, describe

# A tokenizer with no limit of its own states one of 1e30.
_NO_LIMIT = 10**9
_NAMED_WEIGHTS = 3


def start(request: dict[str, Any]) -> ModelHandler:
    missing = [package for package in ("torch", "transformers") if find_spec(package) is None]
    if missing:
        raise SetupError(
            f"{request['location']} is a model, which needs torch and transformers, and {sys.executable} "
            f"lacks {' and '.join(missing)}. Install them there, or name an interpreter that has them with "
            "--python."
        )
    return ModelHandler(request)


class ModelHandler:
    def __init__(self, request: dict[str, Any]) -> None:
        self.request = request

    @cached_property
    def classifier(self) -> SequenceClassifier:
        return SequenceClassifier(self.request)

    def load(self, _: None) -> dict[str, Any]:
        try:
            return self.classifier.about()
        except SetupError as error:
            return {"problem": str(error)}
        except Exception as error:
            return {"problem": f"{self.request['location']} could not be loaded: {describe(error)}"}

    def __call__(self, batch: list[Any]) -> list[tuple[float, str]]:
        """Each input's score and, if it was cut, a hash of the tokens that were left."""
        return self.classifier.score(batch)


class SequenceClassifier:
    def __init__(self, request: dict[str, Any]) -> None:
        self.torch, self.transformers = import_module("torch"), import_module("transformers")
        self.name, options = request["location"], request["options"]
        self.where = {"revision": request["revision"]}
        found_by = {**self.where, "trust_remote_code": options["trust_remote_code"]}
        self.device = options["device"] or self._best_device()
        # Half precision is slow on a CPU. A GPU runs the model as it was saved.
        dtype = options["dtype"] or ("float32" if self.device == "cpu" else "auto")
        classifiers = self.transformers.AutoModelForSequenceClassification
        self.model, loading = classifiers.from_pretrained(
            self.name, output_loading_info=True, **self._precision(dtype), **found_by
        )
        self._require_trained(sorted(loading["missing_keys"]))
        self.model.to(self.device).eval()
        self.tokenizer = self.transformers.AutoTokenizer.from_pretrained(self.name, **found_by)
        self._require_vocabulary()
        self.own_padding = self._text_config.pad_token_id
        self.label = self._label(options["label"])
        self.max_length = options["max_length"] or self._longest_input()

    def about(self) -> dict[str, Any]:
        return {
            "commit": self._commit(),
            "device": self.device,
            "dtype": str(self.model.dtype).removeprefix("torch."),
            "form": self.form,
            "label": None if self.label is None else self.model.config.id2label[self.label],
            "max_length": self.max_length,
            "versions": [str(self.torch.__version__), self.transformers.__version__],
        }

    @cached_property
    def form(self) -> str:
        if self.tokenizer.chat_template:
            return "chat"
        return "pair" if self.tokenizer.sep_token else "joined"

    def score(self, batch: list[Any]) -> list[tuple[float, str]]:
        encoded = [self._encode(given) for given in batch]
        with self.torch.inference_mode():
            logits = self.model(**self._padded([encoding for encoding, _ in encoded])).logits.float()
        scores = self._scores(logits).tolist()
        return [(scores[place], digest) for place, (_, digest) in enumerate(encoded)]

    def _scores(self, logits: Any) -> Any:
        if self.label is None:
            return logits[:, 0]
        # The log-odds of the label. A probability would tie all the texts that the model is sure of.
        others = logits[:, [place for place in range(logits.shape[1]) if place != self.label]]
        return logits[:, self.label] - others.logsumexp(dim=1)

    def _encode(self, given: Any) -> tuple[Any, str]:
        texts = self._texts(given)
        # A chat template writes the special tokens itself.
        special = isinstance(given, str) or self.form != "chat"
        if isinstance(given, str) and self.tokenizer.bos_token:
            special = not given.startswith(self.tokenizer.bos_token)
        # As a batch of one, since an empty second text is otherwise taken for none.
        columns = [[text] for text in texts]
        encoding = self.tokenizer(*columns, add_special_tokens=special, verbose=False)
        digest = ""
        if self.max_length and len(encoding["input_ids"][0]) > self.max_length:
            encoding = self.tokenizer(
                *columns, add_special_tokens=special, truncation=True, max_length=self.max_length
            )
            digest = hashlib.sha256(repr(encoding["input_ids"]).encode()).hexdigest()[:16]
        return {name: rows[0] for name, rows in encoding.items()}, digest

    def _texts(self, given: Any) -> list[str]:
        if isinstance(given, str):
            return [given]
        if self.form == "chat":
            return [self.tokenizer.apply_chat_template(given, tokenize=False)]
        *turns, reply = (message["content"] for message in given)
        prompt = "\n".join(turns)
        if not prompt:
            return [reply]
        return [prompt, reply] if self.form == "pair" else [prompt + reply]

    def _padded(self, encodings: list[Any]) -> dict[str, Any]:
        """Padded on the right, which moves no token's position."""
        padding = self.own_padding
        if padding is None:
            # A decoder scores at its last token that is not padding, so the padding must be in no input.
            used = {token for encoding in encodings for token in encoding["input_ids"]}
            padding = self._text_config.pad_token_id = min(set(range(len(used) + 1)) - used)
        longest = max(len(encoding["input_ids"]) for encoding in encodings)
        tensors = {}
        for name in encodings[0]:
            filler = padding if name == "input_ids" else 0
            rows = [encoding[name] + [filler] * (longest - len(encoding[name])) for encoding in encodings]
            tensors[name] = self.torch.tensor(rows, device=self.device)
        return tensors

    @property
    def _text_config(self) -> Any:
        return self.model.config.get_text_config()

    def _best_device(self) -> str:
        if self.torch.cuda.is_available():
            return "cuda"
        return "mps" if self.torch.backends.mps.is_available() else "cpu"

    def _precision(self, dtype: str) -> dict[str, Any]:
        release = tuple(int(part) for part in self.transformers.__version__.split(".")[:2])
        keyword = "dtype" if release >= (4, 56) else "torch_dtype"
        return {keyword: dtype if dtype == "auto" else getattr(self.torch, dtype)}

    def _require_trained(self, missing: list[str]) -> None:
        """Transformers fills what a checkpoint lacks with random numbers, and only logs it."""
        if missing:
            raise SetupError(
                f"{self.name} is not a trained sequence classifier: it has no weights for "
                f"{', '.join(missing[:_NAMED_WEIGHTS])}, so its scores would be random. Name a reward "
                "model, or wrap a model with a head of its own in a function."
            )

    def _require_vocabulary(self) -> None:
        """For a checkpoint that was saved without its tokenizer, Transformers makes an empty one."""
        if len(self.tokenizer) <= len(self.tokenizer.all_special_tokens):
            raise SetupError(
                f"{self.name} has no tokenizer files. Save the model's tokenizer there with save_pretrained."
            )

    def _label(self, given: str | int | None) -> int | None:
        """The output whose odds are the score. None for a model with one output, which is the score."""
        names = self.model.config.id2label
        if len(names) == 1:
            return None
        if given is None and len(names) == 2:
            return 1
        for place, name in names.items():
            if given is not None and str(given).lower() in (str(place), name.lower()):
                return int(place)
        raise SetupError(
            f"{self.name} has {len(names)} outputs. Say which is the reward with --option label=NAME, "
            f"from {', '.join(list(names.values())[:20])}."
        )

    def _longest_input(self) -> int | None:
        limits = [
            self.tokenizer.model_max_length,
            getattr(self._text_config, "max_position_embeddings", None),
        ]
        return min((limit for limit in limits if limit and 0 < limit < _NO_LIMIT), default=None)

    def _commit(self) -> str | None:
        """The Hub's cache keeps each commit in a folder of that name."""
        if os.path.isdir(self.name):
            return None
        config = self.transformers.utils.cached_file(self.name, "config.json", **self.where)
        return str(os.path.basename(os.path.dirname(config)))
