"""Run by the interpreter that has torch. Saves tiny models, and prints plain Transformers' scores of them."""

import json
import sys
from pathlib import Path

import torch
import transformers

folder, ranker, calls = Path(sys.argv[1]), sys.argv[2], json.loads(sys.argv[3])
torch.manual_seed(0)
tokenizer = transformers.AutoTokenizer.from_pretrained(ranker)
encoder = transformers.AutoModelForSequenceClassification.from_pretrained(ranker).eval()
encoder.base_model.save_pretrained(folder / "headless")
tokenizer.save_pretrained(folder / "headless")
with torch.no_grad():
    inputs = [tokenizer([prompt], [reply], truncation=True, return_tensors="pt") for prompt, reply in calls]
    scores = {"ranker": [encoder(**each).logits.item() for each in inputs]}

    # Like many reward models that are built on a decoder, it has a chat template and no padding token.
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    config = transformers.LlamaConfig(vocab_size=len(tokenizer), num_labels=2, initializer_range=0.5, **sizes)
    decoder = transformers.LlamaForSequenceClassification(config).eval()
    tokenizer.chat_template = "{% for m in messages %}[CLS]{{ m.role }}: {{ m.content }}[SEP]{% endfor %}"
    decoder.save_pretrained(folder / "decoder")
    tokenizer.save_pretrained(folder / "decoder")
    scores["decoder"] = []
    for prompt, reply in calls:
        text = f"[CLS]user: {prompt}[SEP][CLS]assistant: {reply}[SEP]"
        ids = tokenizer(text, add_special_tokens=False, truncation=True, return_tensors="pt").input_ids
        no, yes = decoder(ids).logits[0].tolist()
        scores["decoder"].append(yes - no)
print(json.dumps(scores))
